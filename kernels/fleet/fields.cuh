// Building the distance tables, by a wavefront over cells and headings: a label-correcting search
// in the manner of delta-stepping (Meyer and Sanders 2003).
//
// Shortest distances are unique, so the order in which they are found does not show.
#pragma once

#include "fleet/heuristic.cuh"
#include "fleet/teams.cuh"

// The least cost that an entry cannot hold. Longer routes count as none.
constexpr u32 FAR = (NO_ROUTE >> HEADING_BITS) * COST_OF_A_PART;
// How far the front advances with each wave. More means fewer waves, and more cells done twice.
constexpr u32 WAVE_COST = 2 * STEP_COST;

// What it costs to reach the target by leaving a cell in each direction.
struct alignas(16) Exits {
  u32 way[4];

  SF_FN u32 best() const { return smaller(smaller(way[0], way[1]), smaller(way[2], way[3])); }
  SF_FN u32 facing(u32 heading, u32 turn_cost) const {
    const u32 side = smaller(way[(heading + 1) & 3], way[(heading + 3) & 3]);
    return smaller(smaller(way[heading], side + turn_cost), way[heading ^ 2] + 2 * turn_cost);
  }
  SF_FN u32 entry(u32 turn_cost) const {
    if (best() >= FAR) return NO_ROUTE;
    const u32 distance = best() / COST_OF_A_PART;
    u32 bits = distance << HEADING_BITS;
    SF_UNROLL
    for (u32 heading = 0; heading < 4; ++heading) {
      bits |= smaller(facing(heading, turn_cost) / COST_OF_A_PART - distance, 7u) << 3 * heading;
    }
    return bits;
  }
  SF_FN u32 turnings(u32 turn_cost, u32 unit) const {
    u32 bytes = 0;
    for (u32 heading = 0; heading < 4; ++heading) {
      bytes |= smaller((facing(heading, turn_cost) - best()) / unit, 0xFFu) << 8 * heading;
    }
    return bytes;
  }
};

// Spreads waves out from the target. Each of a cell's exits is written by one neighbour only, and
// a cell that improves is visited again, so threads need not agree on what they read meanwhile.
template <class Group>
SF_FN void solve_field(const FieldWork& work, const Field& field, Thread thread, Group group,
                       u32* counts) {
  const u32 width = field.width, height = field.height, cells = width * height;
  const u32 corner = u32(field.top) << 16 | field.left;
  u32* scratch = work.scratch + u64(thread.block()) * work.window_cells * 8;
  Exits* exits = reinterpret_cast<Exits*>(scratch);
  u32 *marks = scratch + u64(cells) * 4, *front = marks + cells, *next = front + cells;

  for (u32 cell = thread.index(); cell < cells; cell += thread.block_size()) {
    exits[cell] = {{FAR, FAR, FAR, FAR}};
    marks[cell] = 0;
  }
  group.sync();
  if (thread.index() == 0) {
    const u32 place = field.target - corner;
    // A goal may be under a wall.
    counts[0] = cell_at(work.grid, field.target).rank != ~0u, counts[1] = 0;
    if (counts[0] != 0) exits[row_of(place) * width + column_of(place)] = {};
    front[0] = place;
  }
  group.sync();

  for (u32 wave = 1, count; (count = counts[(wave - 1) % 3]) != 0; ++wave) {
    u32* next_count = counts + wave % 3;
    if (thread.index() == 0) counts[(wave + 1) % 3] = 0;
    for (u32 item = thread.index(); item < count; item += thread.block_size()) {
      const u32 place = front[item], cell = row_of(place) * width + column_of(place);
      const Exits here = exits[cell];
      if (here.best() > wave * WAVE_COST) {
        if (group.is_first_to_mark(marks + cell, wave)) next[group.next(next_count)] = place;
        continue;
      }
      const u32 entrances = entrances_of(flags_of(work.grid, place + corner));
      SF_UNROLL
      for (u32 direction = 0; direction < 4; ++direction) {
        if (!(entrances >> (direction ^ 2) & 1)) continue;
        const u32 from = neighbour(work.grid, place + corner, direction ^ 2) - corner;
        if (column_of(from) >= width || row_of(from) >= height) continue;
        if (field.is_loaded && shelves_of(flags_of(work.grid, from + corner)) >> direction & 1 &&
            place + corner != field.target)
          continue;
        const u32 cost = read_only(cell_at(work.grid, from + corner).costs + direction);
        const u32 from_cell = row_of(from) * width + column_of(from);
        const u32 through = cost + here.facing(direction, work.turn_cost);
        const Exits there = exits[from_cell];
        if (through >= there.way[direction]) continue;
        exits[from_cell].way[direction] = through;
        if (through < there.facing(direction, work.turn_cost) &&
            group.is_first_to_mark(marks + from_cell, wave)) {
          next[group.next(next_count)] = from;
        }
      }
    }
    u32* done = front;
    front = next, next = done;
    group.sync();
  }

  for (u32 cell = thread.index(); cell < cells; cell += thread.block_size()) {
    const u32 index = work.by_rank ? read_only(&work.grid.cells[cell].rank) : cell;
    if (index == ~0u) continue;
    work.entries[field.first_entry + index] = exits[cell].entry(work.turn_cost);
    if (work.turn_unit != 0)
      work.turnings[field.first_entry + index] =
          exits[cell].turnings(work.turn_cost, work.turn_unit);
  }
  group.sync();
}

template <class Group>
SF_FN void solve_fields(const FieldWork& work, Thread thread, Group group, u32* counts) {
  for (u32 index = work.first_field + thread.block(); index < work.end_field;
       index += thread.blocks()) {
    const Field field = work.fields[index];
    solve_field(work, field, thread, group, counts);
  }
}
