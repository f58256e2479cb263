// Keeping far routes out of the row and the column of their pivot, where they would all meet.
//
// A robot stops closing in along an axis a little before its own goal's distance from the pivot,
// and makes its progress along the other. That is no detour, as only moves that bring it nearer
// are favoured. Only on the way to a vast zone, one that has come too near moves back out.
#pragma once

#include "fleet/heuristic.cuh"

// In cells. Smaller zones have too few routes to matter.
constexpr u32 MIN_SPREAD_TILE = 8;
// Robots drift toward the pivot when they dodge, so all keep a margin. And goals lie in rows
// themselves, so each robot adds some more by chance.
constexpr u32 MAX_MARGIN = 32, MAX_SCATTER = 64;
// Any longer, and a robot could earn the bonus by driving to and fro.
constexpr u32 MAX_STALL_WHILE_FAVOURED = 2;
// In cells. A lane through the pivot of such a zone would jam for good, so it is worth a detour.
constexpr u32 VAST_TILE = 256, MAX_STALL_WHILE_RETREATING = 64;
// Robots retreat up to this part of a tile.
constexpr u32 RETREAT_DIVISOR = 16, RETREAT_SHIFT = 4;

// A bit for each direction in which progress earns a bonus, or above those, one for a retreat.
SF_FN u32 favoured_directions(const Planner& planner, const FieldView& field, const Robot& robot) {
  const bool is_vast = field.tile >= VAST_TILE;
  const u32 max_stall = is_vast ? MAX_STALL_WHILE_RETREATING : MAX_STALL_WHILE_FAVOURED;
  if (field.tile < MIN_SPREAD_TILE || *planner.state.clock - robot.course.advanced_at > max_stall)
    return 0;
  const auto from_pivot = [&](u32 place, u32 shift) {
    return difference(place >> shift & 0xFFFF, field.target >> shift & 0xFFFF);
  };
  const auto kept_distance = [&](u32 shift) {
    const u32 scatter =
        (robot.job.salt >> shift & 0xFFFF) * smaller(field.tile / 4, MAX_SCATTER) >> 16;
    return from_pivot(robot.job.goal_place, shift) + smaller(field.tile / 8, MAX_MARGIN) + scatter;
  };
  const u32 across = from_pivot(robot.motion.place, 0), down = from_pivot(robot.motion.place, 16);
  const bool is_level_across = across <= kept_distance(0),
             is_level_down = down <= kept_distance(16);
  if (!is_level_across && !is_level_down) return 0;
  const bool keeps_column = is_level_across && (!is_level_down || across < down);
  const u32 shift = keeps_column ? 0 : 16;
  const u32 least = (robot.job.salt >> 8 & 0xFF) * (field.tile / RETREAT_DIVISOR) >> 8;
  if (!is_vast || (keeps_column ? across : down) >= smaller(least, kept_distance(shift)))
    return keeps_column ? 0b1010 : 0b0101;
  const u32 here = robot.motion.place >> shift & 0xFFFF, pivot = field.target >> shift & 0xFFFF;
  const bool ascends = here == pivot ? robot.job.salt & 1 : here > pivot;
  return 1u << (RETREAT_SHIFT + !keeps_column + (ascends ? 0 : 2));
}
