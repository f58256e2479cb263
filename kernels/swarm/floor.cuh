// Reading the floor: the flow field, the potential field that repels from walls (Khatib, 1986), and
// the configuration space.
#pragma once

#include "abi/swarm.h"
#include "common/vector.cuh"

// The share of the route that leads out of a margin.
constexpr f32 MARGIN_EXIT = 0.25f;

struct Ground {
  u32 word;

  SF_FN u32 kind() const { return word & 7; }
  SF_FN u32 way_out() const { return word >> GROUND_WAY_OUT_SHIFT & 15; }
  SF_FN u32 forbidden() const { return word >> GROUND_FORBIDDEN_SHIFT & 15; }
  SF_FN f32 speed() const { return 1 - 0.01f * f32(word >> GROUND_SLOWING_SHIFT); }
  SF_FN bool is_in_passage() const { return word & GROUND_IN_PASSAGE; }
  SF_FN bool is_near_passage() const { return word & GROUND_NEAR_PASSAGE; }
  SF_FN bool is_at_a_station() const {
    return (word >> GROUND_WAY_IN_SHIFT & 15) == GROUND_ARRIVED;
  }
  // Zero away from the stations of this field.
  SF_FN u32 way_in(u32 field) const {
    return (word >> GROUND_FIELD_SHIFT & 7) == field ? word >> GROUND_WAY_IN_SHIFT & 15 : 0;
  }
};

SF_FN Float2 way_vector(u32 way) {
  return normalized(
      {f32(i32(way & 1) - i32(way >> 2 & 1)), f32(i32(way >> 1 & 1) - i32(way >> 3))});
}

SF_FN u32 pixel_at(const SwarmFloor& floor, Float2 at) {
  const u32 column = i32(clamped(at.x * floor.pixels_per_metre, 0.0f, f32(floor.width - 1)));
  const u32 row = i32(clamped(at.y * floor.pixels_per_metre, 0.0f, f32(floor.height - 1)));
  return row * floor.width + column;
}

// From the pixel's centre, so that the cell is the one that the pixel's kind speaks of.
SF_FN u32 cell_at(const SwarmFloor& floor, Float2 at) {
  const u32 column = i32((floorf(at.x * floor.pixels_per_metre) + 0.5f) * floor.cells_per_pixel);
  const u32 row = i32((floorf(at.y * floor.pixels_per_metre) + 0.5f) * floor.cells_per_pixel);
  return smaller(row, floor.rows - 1) * floor.columns + smaller(column, floor.columns - 1);
}

// A pixel is blocked unless an agent centred anywhere in it clears every wall. So is the rim, which
// stands for everything outside.
SF_FN Ground ground_at(const SwarmFloor& floor, Float2 at) {
  return {read_only(floor.ground + pixel_at(floor, at))};
}

SF_FN u32 mouth_at(const SwarmFloor& floor, Float2 at) {
  return read_only(floor.mouths + pixel_at(floor, at));
}

SF_FN bool can_stand(const SwarmFloor& floor, Float2 at) {
  return ground_at(floor, at).kind() != GROUND_BLOCKED;
}

SF_FN Float2 heading_of(u32 key) {
  return direction_of((key >> KEY_HEADING_SHIFT) % KEY_HEADINGS, KEY_HEADINGS);
}

SF_FN u32 field_of(const SwarmFloor& floor, u32 goal) {
  const u32 group = goal % KEY_TO_DROP_OFF;
  // An edit may have left fewer groups than there were when the goal was picked.
  return goal & KEY_TO_DROP_OFF ? floor.groups[0] + smaller(group, floor.groups[1] - 1)
                                : smaller(group, floor.groups[0] - 1);
}

// The unit vector toward the goal, or zero where there is no way to it.
template <class ReadField>
SF_FN Float2 route_from(const SwarmFloor& floor, ReadField read_field, Float2 at, Ground ground,
                        u32 field, f32 wall_push) {
  const u32 way_in = ground.way_in(field);
  if (way_in != 0) return way_vector(way_in);
  const Float2 way_out = way_vector(ground.way_out());
  if (ground.kind() != GROUND_OPEN && ground.kind() != GROUND_MARGIN) return way_out;

  const u32 cell = cell_at(floor, at) * floor.bytes_per_cell;
  const u32 wall = read_field(cell);
  const u32 flows = read_field(cell + 1 + field / 2);
  const Float2 flow = direction_of(flows >> (field % 2 * 4) & 15, FIELD_DIRECTIONS);
  const Float2 push =
      direction_of(wall & 15, FIELD_DIRECTIONS) * (f32(wall >> 4) * wall_push * (1.0f / 15));
  // Neither push may undo the way that is known to lead on, so that there are no resting points.
  return normalized(not_against(flow + not_against(push, flow), way_out) + way_out * MARGIN_EXIT);
}

// The part of `move` that the ground allows: all of it, or what slides along a wall.
SF_FN Float2 slide(const SwarmFloor& floor, Float2 at, Float2 move) {
  if (can_stand(floor, at + move)) return move;
  const bool mostly_x = fabsf(move.x) > fabsf(move.y);
  const Float2 major = {mostly_x ? move.x : 0, mostly_x ? 0 : move.y};
  return can_stand(floor, at + major) ? major : move - major;
}
