// Plans, and the reservation table that keeps them apart (Silver 2005).
#pragma once

#include "fleet/grid.cuh"

template <class Plan>
SF_FN u32 move_at(Plan plan, u32 step) {
  return u32(plan >> 3 * step) & 7;
}
SF_FN u32 after_move(u32 place, u32 move) { return move ? neighbour(place, move - 1) : place; }

SF_FN u32 after_move(const FleetGrid& grid, u32 place, u32 move) {
  return move ? neighbour(grid, place, move - 1) : place;
}

SF_FN u32 end_of(u32 place, u64 plan, u32 horizon) {
  for (u32 step = 0; step < horizon; ++step) place = after_move(place, move_at(plan, step));
  return place;
}

// An option is its cost, then four bits that break ties, then its plan.
constexpr u32 PLAN_BITS = 0xFFF, NO_OPTION = ~0u;
SF_FN u32 cost_of(u32 option) { return option >> 16; }

// Keeps the first `count` of `options` in order.
SF_FN void insert_option(u32* options, u32& count, u32 option) {
  u32 slot = count++;
  for (; slot > 0 && options[slot - 1] > option; --slot) options[slot] = options[slot - 1];
  options[slot] = option;
}

// What `proposals` holds when it is not the length of a chain.
constexpr u32 UNSETTLED = 0, GAVE_UP = 0xFE, SETTLED = 0xFF;

// A holder is a robot plus one, or this.
constexpr u32 NOBODY = 0;

// One run's part of the grid-sized arrays.
struct RunCells {
  u32* reservations;
  u64* claims;
  FleetGrid grid;
  u32 steps;

  SF_FN RunCells(const Planner& planner, u32 run)
      : reservations(planner.reservations +
                     u64(run) * planner.grid.count * planner.rule.reservation_steps +
                     planner.rule.first_step),
        claims(planner.claims + u64(run) * planner.grid.count),
        grid(planner.grid),
        steps(planner.rule.reservation_steps) {}

  SF_FN u32 cell(u32 place) const { return cell_of(grid, place); }
  SF_FN u32* at(u32 place) const { return reservations + u64(cell(place)) * steps; }

  // Reserves the steps ahead, or for NOBODY frees them.
  SF_FN void reserve(u32 place, u64 plan, u32 horizon, u32 holder) const {
    for (u32 step = 0; step < horizon; ++step) {
      place = after_move(grid, place, move_at(plan, step));
      at(place)[step + 1] = holder;
    }
  }
};

constexpr u32 URGENCY_BITS = 18, MAX_URGENCY = (1u << URGENCY_BITS) - 1;

// Equals are told apart by a number that stays the same, so that neither wins by turns.
SF_FN u32 priority_from(bool is_leaving, u32 urgency, u32 number) {
  return (u32(is_leaving) << URGENCY_BITS | urgency) << 12 | (scramble(number) & 0xFFF);
}

// Later steps and rounds outbid earlier ones, so claims need no clearing between them.
SF_FN u64 bid_of(const Planner& planner, u32 priority, u32 number, u32 round) {
  const u64 epoch = (*planner.state.clock & ((1u << CLAIM_STEP_BITS) - 1)) << 6 | round;
  return epoch << 44 | u64(priority >> 9) << ROBOT_BITS | number;
}
