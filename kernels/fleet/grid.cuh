// Places, directions and cells; the fleet's declarations describe their bits.
#pragma once

#include "abi/fleet.h"

SF_FN u32 column_of(u32 place) { return place & 0xFFFF; }
SF_FN u32 row_of(u32 place) { return place >> 16; }
SF_FN u32 cell_of(const FleetGrid& grid, u32 place) {
  return row_of(place) * grid.width + column_of(place);
}
SF_FN const GridCell& cell_at(const FleetGrid& grid, u32 place) {
  return grid.cells[cell_of(grid, place)];
}
SF_FN u32 flags_of(const FleetGrid& grid, u32 place) {
  return read_only(&cell_at(grid, place).flags);
}

SF_FN u32 ways_of(u32 flags) { return flags & 15; }
SF_FN u32 bridges_of(u32 flags) { return flags >> BRIDGE_SHIFT & 15; }
SF_FN u32 exit_of(u32 flags) { return flags >> EXIT_SHIFT & 7; }
SF_FN u32 entrances_of(u32 flags) { return flags >> ENTRANCE_SHIFT & 15; }
SF_FN u32 delay_of(u32 flags) { return flags >> DELAY_SHIFT & 0xFF; }
SF_FN u32 shelves_of(u32 flags) { return flags >> SHELF_SHIFT & 15; }
SF_FN bool is_closed(u32 flags) { return flags >> CLOSED_SHIFT & 1; }
// Of the cell that a move in a direction enters.
SF_FN bool is_dead_end(u32 flags, u32 direction) { return exit_of(flags) == (direction ^ 2) + 1; }
SF_FN bool is_passage(u32 flags) { return count_ones(ways_of(flags)) <= 2; }

// For code that never runs on a roadmap.
SF_FN u32 neighbour(u32 place, u32 direction) {
  const u32 stride = 1u << (direction & 1) * 16;
  return direction & 2 ? place - stride : place + stride;
}

SF_FN u32 neighbour(const FleetGrid& grid, u32 place, u32 direction) {
  if (!grid.is_roadmap) return neighbour(place, direction);
  return read_only(grid.links + (u64(cell_of(grid, place)) * 4 + direction));
}

constexpr u32 NO_WAY = 4;

// NO_WAY unless a robot may drive from the one to the other.
SF_FN u32 direction_between(const FleetGrid& grid, u32 from, u32 to) {
  for (u32 ways = ways_of(flags_of(grid, from)); ways != 0; ways &= ways - 1) {
    if (neighbour(grid, from, trailing_zeros(ways)) == to) return trailing_zeros(ways);
  }
  return NO_WAY;
}

SF_FN u32 difference(u32 a, u32 b) { return a < b ? b - a : a - b; }

SF_FN u32 manhattan(u32 a, u32 b) {
  return difference(column_of(a), column_of(b)) + difference(row_of(a), row_of(b));
}

SF_FN u32 quarter_turns(u32 from, u32 to) { return 0x1210 >> ((from - to) & 3) * 4 & 3; }

SF_FN Robot robot_of(const FleetState& state, u32 id) {
  return {state.jobs[id], state.courses[id], state.motions[id]};
}

SF_FN bool is_lost(const Course& course) { return course.level == LOST; }

SF_FN u32 scramble(u32 bits) {
  bits = (bits ^ bits >> 16) * 0x7FEB352Du;
  bits = (bits ^ bits >> 15) * 0x846CA68Bu;
  return bits ^ bits >> 16;
}
