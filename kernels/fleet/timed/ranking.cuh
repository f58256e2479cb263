// Who waits and who pushes. A push costs a real robot two stops and its turns, so robots wait for
// as long as the one at the head of their queue will move. Only where they wait for each other in
// a cycle, or for a robot at rest, does one search for a chain of pushes.
#pragma once

#include "fleet/planning/extension.cuh"
#include "fleet/timed/aiming.cuh"

// A longer cycle is left to impatience and to the escorts.
constexpr u32 MAX_CYCLE = 256;

struct Wait {
  u32 blocker, kind;
};

SF_FN Wait wait_of(const Queues& queues, u32 run, u32 id) {
  const Aim& aim = queues.aims[id];
  if (aim.wait == WAITS_BEHIND) return {aim.blocker, WAITS_BEHIND};
  if (const u32 other = oncoming(queues, run, aim)) return {other, WAITS_FOR_TURN};
  return {aim.blocker, aim.wait};
}

// Whether a robot is the one to end a cycle of waits: by closing a gap if one can, and else by
// pushing. The walk stops at a cycle that it is not in (Brent 1980).
SF_FN bool ends_cycle(const Queues& queues, u32 run, u32 id, Wait wait) {
  const auto rank = [&](u32 robot, u32 kind) {
    return u64(kind) << 56 | u64(queues.aims[robot].priority) << 24 |
           (robot - queues.planner.state.runs[run].first_robot);
  };
  const u64 own = rank(id, wait.kind);
  for (u32 length = 1, mark = NOBODY; length < MAX_CYCLE; ++length) {
    const u32 ahead = wait.blocker;
    if (ahead == id + 1) return true;
    if (ahead == NOBODY || ahead == mark) return false;
    if ((length & (length - 1)) == 0) mark = ahead;
    wait = wait_of(queues, run, ahead - 1);
    if (rank(ahead - 1, wait.kind) > own) return false;
  }
  return false;
}

SF_FN void rank_timed(const Queues& queues, u32 id) {
  const Planner& planner = queues.planner;
  const Robot robot = robot_of(planner.state, id);
  const Run& run = planner.state.runs[robot.motion.run];
  const u32 place = robot.motion.place;
  planner.proposals[id] = SETTLED;
  if (robot.motion.hold != 0 || robot.course.pinned != 0 || run.is_frozen ||
      queues.drives[id].is_charging) {
    planner.intents[id] = {place, ~0u, 0, u32(robot.course.plan)};
    planner.bearings[id] = {};
    return;
  }
  const Aim& aim = queues.aims[id];
  const Wait wait = wait_of(queues, robot.motion.run, id);
  const bool goes = wait.kind == WAITS_NOT ||
                    (wait.kind == WAITS_BEHIND && queues.aims[wait.blocker - 1].is_at_rest) ||
                    ends_cycle(queues, robot.motion.run, id, wait);
  queues.aims[id].is_queueing = !goes;
  const u32 extension = goes && wait.kind != WAITS_BEHIND ? aim.step : 0;
  if (extension != 0) {
    const RunCells cells(planner, robot.motion.run);
    atomic_max(cells.claims + cells.cell(after_move(planner.grid, place, extension)),
               bid_of(planner, aim.priority, id - run.first_robot, EXTENSION_ROUND));
  }
  if (goes && wait.kind == WAITS_BEHIND) planner.proposals[id] = UNSETTLED;
  planner.bearings[id] = {0, aim.step, u8(extension), 0};
  planner.intents[id] = {place, 0, aim.priority, 0};
}
