// Plans, and the reservation table that keeps them apart (Silver 2005).
#pragma once

#include "fleet/grid.cuh"

SF_FN u32 move_at(u32 plan, u32 step) { return plan >> 3 * step & 7; }
SF_FN u32 after_move(u32 place, u32 move) { return move ? neighbour(place, move - 1) : place; }

// An option is its cost, then four bits that break ties, then its plan.
constexpr u32 PLAN_BITS = 0xFFF, NO_OPTION = ~0u;
SF_FN u32 cost_of(u32 option) { return option >> 16; }

// What `proposals` holds when it is not the length of a chain.
constexpr u32 UNSETTLED = 0, GAVE_UP = 0xFE, SETTLED = 0xFF;

// A holder is a robot plus one, or this.
constexpr u32 NOBODY = 0;

// One run's part of the grid-sized arrays.
struct RunCells {
  u32* reservations;
  u64* claims;
  u32 width;

  SF_FN RunCells(const Planner& planner, u32 run)
      : reservations(planner.reservations + u64(run) * planner.grid.count * 4),
        claims(planner.claims + u64(run) * planner.grid.count),
        width(planner.grid.width) {}

  SF_FN u32 cell(u32 place) const { return row_of(place) * width + column_of(place); }
  SF_FN u32* at(u32 place) const { return reservations + u64(cell(place)) * 4; }

  // Reserves the steps ahead, or for NOBODY frees them.
  SF_FN void reserve(u32 place, u32 plan, u32 horizon, u32 holder) const {
    for (u32 step = 0; step < horizon; ++step) {
      place = after_move(place, move_at(plan, step));
      at(place)[step + 1] = holder;
    }
  }
};

// Later steps and rounds outbid earlier ones, so claims need no clearing between them.
SF_FN u64 bid_of(const Planner& planner, u32 priority, u32 number, u32 round) {
  const u64 epoch = (*planner.state.clock & ((1u << CLAIM_STEP_BITS) - 1)) << 6 | round;
  return epoch << 44 | u64(priority >> 9) << ROBOT_BITS | number;
}
