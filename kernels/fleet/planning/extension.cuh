// The common case, settled without a search: a robot wants to keep its plan and drive on at the
// end of it, into a cell that is free by then or that the robot ahead leaves in the same way.
#pragma once

#include "fleet/planning/reservations.cuh"

constexpr u32 MAX_TRAIN = 48;
// Bids for last moves come before those of the rounds, which count from one.
constexpr u32 EXTENSION_ROUND = 0;

// Whether each robot of the train from this one on has won the cell that it asks for. If so, that
// holds for the shorter trains of those ahead too, so they all move.
SF_FN bool can_extend(const Planner& planner, u32 id) {
  const u32 run = planner.state.motions[id].run, horizon = planner.rule.horizon;
  const u32 first_robot = planner.state.runs[run].first_robot;
  const RunCells cells(planner, run);
  u32 place = end_of(planner.intents[id].place, planner.intents[id].plan, horizon);
  for (u32 robot = id, length = 1; length <= MAX_TRAIN; ++length) {
    const u32 move = planner.bearings[robot].extension;
    if (move == 0) return false;
    place = after_move(planner.grid, place, move);
    const u32 winner = u32(cells.claims[cells.cell(place)]) & ((1u << ROBOT_BITS) - 1);
    if (winner != robot - first_robot) return false;
    const u32 holder = cells.at(place)[horizon];
    if (holder == NOBODY) return true;
    // A loop of two is a swap, and on a roadmap no loop can move.
    if (holder == id + 1) return length > 2 && !planner.grid.is_roadmap;
    robot = holder - 1;
  }
  return false;
}

SF_FN void extend_plan(const Planner& planner, u32 id) {
  const RunCells cells(planner, planner.state.motions[id].run);
  const u32 horizon = planner.rule.horizon;
  Intent& intent = planner.intents[id];
  const u32 end = end_of(intent.place, intent.plan, horizon);
  // The robot behind may have taken the cell already.
  atomic_compare_exchange(cells.at(end) + horizon, id + 1, NOBODY);
  atomic_store(cells.at(after_move(planner.grid, end, planner.bearings[id].extension)) + horizon,
               id + 1);
  intent.plan |= u32(planner.bearings[id].extension) << 3 * (horizon - 1);
  intent.lock = intent.priority;
  planner.proposals[id] = SETTLED;
}
