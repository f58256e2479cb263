// Places, directions, plans and reservations; src/abi/fleet.rs describes their bits.
#pragma once

#include "abi/fleet.h"

SF_FN u32 column_of(u32 place) { return place & 0xFFFF; }
SF_FN u32 row_of(u32 place) { return place >> 16; }
SF_FN u32 cell_of(const FleetGrid& grid, u32 place) {
  return row_of(place) * grid.width + column_of(place);
}
SF_FN u32 flags_of(const FleetGrid& grid, u32 place) {
  return read_only(grid.cell_flags + cell_of(grid, place));
}
SF_FN u32 delay_of(u32 cell_flags) { return cell_flags >> DELAY_SHIFT & 0xFF; }

SF_FN u32 neighbour(u32 place, u32 direction) {
  const u32 stride = 1u << (direction & 1) * 16;
  return direction & 2 ? place - stride : place + stride;
}

SF_FN u32 steps_apart(u32 a, u32 b) {
  const i32 across = i32(column_of(a)) - i32(column_of(b)), down = i32(row_of(a)) - i32(row_of(b));
  return u32(larger(across, -across) + larger(down, -down));
}

SF_FN u32 quarter_turns(u32 from, u32 to) { return 0x1210 >> ((from - to) & 3) * 4 & 3; }

SF_FN u32 move_at(u32 plan, u32 step) { return plan >> 3 * step & 7; }
SF_FN u32 after_move(u32 place, u32 move) { return move ? neighbour(place, move - 1) : place; }

// An option is its cost, then four bits that break ties, then its plan.
constexpr u32 PLAN_BITS = 0xFFF, NO_OPTION = ~0u;
SF_FN u32 cost_of(u32 option) { return option >> 16; }

// What `proposals` holds when it is not the length of a chain.
constexpr u32 UNSETTLED = 0, GAVE_UP = 0xFE, SETTLED = 0xFF;

// One run's part of the grid-sized arrays.
struct RunCells {
  u32* reservations;
  u64* claims;
  u32 width;

  SF_FN RunCells(const FleetState& state, u32 run)
      : reservations(state.reservations + u64(run) * state.grid.cells * 4),
        claims(state.claims + u64(run) * state.grid.cells),
        width(state.grid.width) {}

  SF_FN u32 cell(u32 place) const { return row_of(place) * width + column_of(place); }
  SF_FN u32* at(u32 place) const { return reservations + u64(cell(place)) * 4; }

  // Books the steps ahead for a robot, or with `holder` 0 frees them.
  SF_FN void book(u32 place, u32 plan, u32 horizon, u32 holder) const {
    for (u32 step = 0; step < horizon; ++step) {
      place = after_move(place, move_at(plan, step));
      at(place)[step + 1] = holder;
    }
  }
};

SF_FN u32 scramble(u32 bits) {
  bits = (bits ^ bits >> 16) * 0x7FEB352Du;
  bits = (bits ^ bits >> 15) * 0x846CA68Bu;
  return bits ^ bits >> 16;
}
