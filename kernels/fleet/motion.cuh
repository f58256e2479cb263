// Carrying out the first step of a plan, and counting what came of it.
#pragma once

#include "fleet/fields.cuh"
#include "fleet/tasks.cuh"
#include "fleet/yielding.cuh"

// Where a robot that stands still should face: its plan's first move, or else along its route.
SF_FN u32 wanted_heading(u32 plan, u32 entry, u32 heading) {
  if (plan != 0) return move_at(plan, trailing_zeros(plan) / 3) - 1;
  u32 wanted = heading, least = ~0u;
  SF_UNROLL
  for (u32 turn = 0; turn < 4; ++turn) {
    const u32 direction = (heading + turn) & 3, turns = quarter_turns(heading, direction);
    const u32 cost = (regret_of(entry, direction) + STEP_COST * turns) * 4 + turns;
    if (cost < least) least = cost, wanted = direction;
  }
  return wanted;
}

SF_FN void finish_errand(const Move& args, u32 id, Robot& robot) {
  if (++robot.errand >= errands_of(args.state, args.tasks, id, robot)) {
    atomic_add(&args.state.runs[robot.run].tasks_finished, u64(1));
    const u32 beyond = (robot.age - EXACT_TASK_BINS) / WIDE_TASK_BIN;
    const u32 bin = robot.age < EXACT_TASK_BINS
                        ? robot.age
                        : EXACT_TASK_BINS + smaller(beyond, EXACT_TASK_BINS - 1);
    atomic_add(args.tallies.task_times + (u64(robot.run) * 2 * EXACT_TASK_BINS + bin), 1u);
    ++robot.tasks_done;
    robot.errand = 0;
    robot.age = 0;
  }
  take_goal(args.state, args.tasks, id, robot);
}

// Returns whether the step took the robot along its route.
SF_FN bool drive(const FleetState& state, Robot& robot, u32 plan, u32 entry) {
  if (const u32 move = move_at(plan, 0)) {
    const u32 regret = regret_of(entry, move - 1);
    robot.place = neighbour(robot.place, move - 1);
    robot.heading = u8(move - 1);
    robot.hold = u16(delay_of(flags_of(state.grid, robot.place)));
    // Distances are not stored, so a move along the route is taken to undo one move off it.
    const bool gains = regret < 2 * STEP_COST && robot.yielding == 0;
    if (gains && robot.setback == 0) robot.advanced_at = *state.clock + 1;
    robot.swept = u16(gains && robot.setback == 0 ? 0 : smaller(robot.swept + !gains, 0xFFFF));
    robot.setback = u16(gains ? larger(robot.setback - 1, 0) : smaller(robot.setback + 1, 0xFFFF));
    return regret < 2 * STEP_COST;
  }
  robot.swept = 0;
  if (!state.rule.turns) return false;
  const u32 wanted = wanted_heading(plan, entry, robot.heading);
  if (wanted == robot.heading) return false;
  robot.heading = u8((robot.heading + (((wanted - robot.heading) & 3) == 3 ? 3 : 1)) & 3);
  return regret_of(entry, wanted) < 2 * STEP_COST;
}

// A robot of a one-shot problem stays at its goal, unless it is in the way there again and again.
SF_FN void keep_home(const FleetGrid& grid, Robot& robot, bool was_home, u32 step) {
  if (robot.place != robot.goal_place) {
    robot.home_since = step + 1;
    robot.displaced = u8(smaller(robot.displaced + was_home, 0xFF));
    return;
  }
  robot.age = robot.delay = 0;
  if (was_home) return;
  robot.home_since = step;
  // By chance, or two robots would both make way every time.
  if (robot.displaced >= DISPLACEMENTS_BEFORE_YIELDING && robot.yielding == 0 &&
      is_passage(flags_of(grid, robot.place)) && scramble(step + robot.place) & 1) {
    robot.displaced = 0;
    start_yielding(robot, yield_request_of(~0u >> 1, robot.heading));
  }
}

SF_FN void move_robot(const Move& args, u32 id) {
  const FleetState& state = args.state;
  Robot robot = state.robots[id];
  const u32 step = *state.clock + 1, plan = state.intents[id].choice & PLAN_BITS;
  const RunCells cells(state, robot.run);
  cells.at(robot.place)[0] = 0;
  cells.book(robot.place, plan, state.rule.horizon, 0);

  const u32 entry = FieldView(args.heuristic, state.grid, robot.goal, robot.level).at(robot.place);
  const bool one_shot = args.tasks.source == TASKS_ONE_SHOT;
  const bool was_home = one_shot && robot.place == robot.goal_place;
  const u32 driving = robot.errand ? DRIVING_LOADED : DRIVING_EMPTY;
  robot.previous_place = robot.place;
  robot.previous_heading = robot.heading;
  robot.plan = u16(plan >> 3);
  robot.lost = entry == NO_ROUTE;
  if (robot.hold != 0) {
    --robot.hold;
    robot.activity = u8(robot.served ? DWELLING : driving);
  } else {
    const bool on_route = drive(state, robot, plan, robot.yielding ? yielding_entry(robot) : entry);
    robot.activity = u8(was_home || robot.lost ? PARKED : on_route ? driving : WAITING);
    robot.delay = u16(on_route ? robot.delay / 2 : smaller(robot.delay + 1, 0xFFFF));
  }
  robot.oldest = larger(robot.oldest, ++robot.age);
  const bool at_goal = robot.place == robot.goal_place;
  if (at_goal || robot.lost) robot.advanced_at = step, robot.setback = 0;
  const u32 yield_request = state.yield_requests[id];
  if (yield_request != 0) state.yield_requests[id] = 0;
  if (yield_request != 0 || robot.yielding != 0) update_yielding(state.grid, robot, yield_request);

  const FleetTallies& tallies = args.tallies;
  ++tallies.activity[u64(robot.activity) * state.count + id];
  u32* at_cell = tallies.cells + (u64(robot.run) * state.grid.cells + cells.cell(robot.place)) * 2;
  if (robot.place != robot.previous_place) ++at_cell[0];
  if (robot.activity == WAITING) ++at_cell[1];

  if (one_shot) {
    keep_home(state.grid, robot, was_home, step);
  } else if (at_goal) {
    const u32 dwell = dwell_of(args.tasks, robot);
    const u32 station = args.tasks.goals[robot.goal].station;
    u32* at_station = tallies.stations + (u64(robot.run) * tallies.station_count + station) * 2;
    if (robot.served) {
      atomic_add(at_station + 1, 1u);
    } else if (dwell == 0 || robot.plan == 0) {
      // It stays only where others have not been promised its cell.
      robot.served = 1;
      robot.hold = u16(larger(u32(robot.hold), dwell));
      if (args.tasks.source == TASKS_FROM_STATIONS) atomic_add(at_station, 1u);
    }
    if (robot.served && (dwell == 0 || robot.hold == 0)) finish_errand(args, id, robot);
  }
  state.robots[id] = robot;
}
