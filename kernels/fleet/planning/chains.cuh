// Deciding between chains of pushes that were found at the same time.
//
// Each bids its robot's priority for every cell that it touches, and is adopted if it wins them
// all. The strongest bid always does, and the outcome does not depend on the order of the threads.
#pragma once

#include "fleet/planning/reservations.cuh"

SF_FN u32& chain_link(const Planner& planner, u32 id, u32 link) {
  return planner.chains[u64(id) * MAX_CHAIN + link];
}

constexpr u32 LINK_SHIFT = 9, LINK_PLAN = (1u << LINK_SHIFT) - 1;

template <u32 HORIZON>
SF_FN void commit(const Planner& planner, u32 id, u32 links, u32 round) {
  const u32 run = planner.state.motions[id].run, first_robot = planner.state.runs[run].first_robot;
  const RunCells cells(planner, run);
  const u32 priority = planner.intents[id].priority;
  const u64 bid = bid_of(planner, priority, id - first_robot, round);
  for (u32 index = 0; index < links; ++index) {
    const u32 link = chain_link(planner, id, index), robot = first_robot + (link >> LINK_SHIFT);
    u32 place = planner.intents[robot].place;
    bool won = cells.claims[cells.cell(place)] == bid;
    SF_UNROLL
    for (u32 step = 0; step < HORIZON; ++step) {
      place = after_move(planner.grid, place, move_at(link, step));
      won &= cells.claims[cells.cell(place)] == bid;
    }
    if (!won) return;
  }

  for (u32 index = 0; index < links; ++index) {
    const Intent& intent =
        planner.intents[first_robot + (chain_link(planner, id, index) >> LINK_SHIFT)];
    cells.reserve(intent.place, intent.plan, HORIZON, NOBODY);
  }
  for (u32 index = 0; index < links; ++index) {
    const u32 link = chain_link(planner, id, index), robot = first_robot + (link >> LINK_SHIFT);
    Intent& intent = planner.intents[robot];
    intent.plan = link & LINK_PLAN;
    atomic_max(&intent.lock, priority);
    cells.reserve(intent.place, intent.plan, HORIZON, robot + 1);
  }
}

// A robot that has found nothing better keeps what it has against weaker robots.
SF_FN void stand_firm(const Planner& planner, u32 id) {
  atomic_max(&planner.intents[id].lock, planner.intents[id].priority);
  planner.proposals[id] = SETTLED;
}
