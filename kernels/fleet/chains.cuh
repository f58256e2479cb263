// Deciding between chains of pushes that were found at the same time.
//
// Each bids its robot's priority for every cell that it touches, and is adopted if it wins them
// all. The strongest bid always does, and the outcome does not depend on the order of the threads.
#pragma once

#include "fleet/places.cuh"

constexpr u32 NOBODY = 0;

// Later steps and rounds outbid earlier ones, so claims need no clearing between them.
SF_FN u64 bid_of(const FleetState& state, u32 id, u32 run, u32 round) {
  const u64 epoch = (*state.clock & ((1u << CLAIM_STEP_BITS) - 1)) << 5 | round;
  const u64 number = id - state.runs[run].first_robot;
  return epoch << 44 | u64(state.intents[id].priority >> 9) << ROBOT_BITS | number;
}

SF_FN u32& chain_link(const FleetState& state, u32 id, u32 link) {
  return state.chains[u64(id) * MAX_CHAIN + link];
}

template <u32 HORIZON>
SF_FN void commit(const FleetState& state, u32 id, u32 links, u32 round) {
  const u32 run = state.robots[id].run, first_robot = state.runs[run].first_robot;
  const RunCells cells(state, run);
  const u64 bid = bid_of(state, id, run, round);
  for (u32 index = 0; index < links; ++index) {
    const u32 link = chain_link(state, id, index), robot = first_robot + (link >> 8);
    const u32 option = state.options[u64(robot) * state.rule.options + (link & 0xFF)];
    u32 place = state.intents[robot].place;
    bool won = cells.claims[cells.cell(place)] == bid;
    SF_UNROLL
    for (u32 step = 0; step < HORIZON; ++step) {
      place = after_move(place, move_at(option, step));
      won &= cells.claims[cells.cell(place)] == bid;
    }
    if (!won) return;
  }

  for (u32 index = 0; index < links; ++index) {
    const Intent& intent = state.intents[first_robot + (chain_link(state, id, index) >> 8)];
    cells.book(intent.place, intent.choice, HORIZON, NOBODY);
  }
  const u32 priority = state.intents[id].priority;
  for (u32 index = 0; index < links; ++index) {
    const u32 link = chain_link(state, id, index), robot = first_robot + (link >> 8);
    Intent& intent = state.intents[robot];
    intent.choice = state.options[u64(robot) * state.rule.options + (link & 0xFF)];
    atomic_max(&intent.lock, priority);
    cells.book(intent.place, intent.choice, HORIZON, robot + 1);
  }
}

// A robot that has found nothing better keeps what it has against weaker robots.
SF_FN void stand_firm(const FleetState& state, u32 id) {
  atomic_max(&state.intents[id].lock, state.intents[id].priority);
  state.proposals[id] = SETTLED;
}
