// A robot's next move under timed motion. It may go any way, and pays for the stop and the turn.
#pragma once

#include "abi/fleet_timed.h"
#include "fleet/planning/extension.cuh"
#include "fleet/planning/options.cuh"
#include "fleet/planning/progress.cuh"

// In turns: the most that a robot will pay not to wait, and how many steps of delay add one.
constexpr i32 MAX_DETOUR_TURNS = 6, STEPS_PER_DETOUR_TURN = 3;
// In seconds. No robot looks further into how long another will be in its way.
constexpr f64 MAX_FORESEEN_WAIT = 60;

// A robot that is leaving a dead end comes first, and one that has come to wait comes last.
SF_FN u32 timed_priority(const Planner& planner, const Robot& robot, const Drive& drive, u32 number,
                         const Steering& steering) {
  const bool idles = is_lost(robot.course) || (drive.is_resting && robot.job.served);
  const bool leaving = !idles && is_leaving(planner.grid, steering, robot.motion.place);
  return priority_from(leaving, idles ? 1 : smaller(robot.job.age + 2, MAX_URGENCY), number);
}

// What waiting for a step costs a robot whose best move is to `wanted`.
SF_FN i32 timed_wait_cost(const RankTimed& args, const Robot& robot, u32 wanted) {
  const Planner& planner = args.planner;
  if (is_lost(robot.course) || robot.motion.place == robot.job.goal_place) return 0;
  const u32 holder = RunCells(planner, robot.motion.run).at(wanted)[0];
  if (wanted == robot.job.goal_place || holder == NOBODY) return STEP;
  const i32 turn = i32(args.turn_cost);
  const i32 impatience = robot.course.delay * (IMPATIENCE + turn / STEPS_PER_DETOUR_TURN);
  // One that is being served will not be on its way soon.
  const Drive& other = args.drives[holder - 1];
  const f64 foreseen = other.is_charging            ? MAX_FORESEEN_WAIT
                       : other.activity == DWELLING ? smaller(other.backlog, MAX_FORESEEN_WAIT)
                                                    : 0;
  return STEP + smaller(impatience + i32(product(foreseen, args.second_cost)),
                        MAX_IMPATIENCE + MAX_DETOUR_TURNS * turn);
}

// Writes a robot's options, best first.
SF_FN void list_timed_options(const RankTimed& args, u32 id, const Robot& robot,
                              const Steering& steering, u32* options) {
  const Planner& planner = args.planner;
  const FleetGrid& grid = planner.grid;
  const u32 place = robot.motion.place, heading = robot.motion.heading, step = *planner.state.clock;
  const Run& run = planner.state.runs[robot.motion.run];
  const RunCells cells(planner, robot.motion.run);
  const u32 salt = scramble(scramble(step + u32(run.seed)) + (id - run.first_robot));
  const auto turning = [&](u32 at, u32 facing) {
    return i32(steering.field.exact_turning(planner.heuristic, at, facing) / (STEP_COST / STEP));
  };
  const i32 turning_here = turning(place, heading);
  const GridCell& cell = cell_at(grid, place);
  u32 count = 0, wanted = place;
  i32 least = MAX_COST;
  for (u32 ways = ways_of(cell.flags); ways != 0; ways &= ways - 1) {
    const u32 way = trailing_zeros(ways), next = neighbour(grid, place, way);
    if (is_barred(grid, robot.job, place, way)) continue;
    const u32 entry = steering.field.at(next);
    const bool has_route = entry != NO_ROUTE && steering.entry != NO_ROUTE;
    const i32 gain = PART * (i32(distance_of(steering.entry)) - i32(distance_of(entry)));
    const i32 ahead = has_route ? turning(next, way) - turning_here - gain : MAX_LOSS;
    i32 cost = cell.costs[way] / i32(STEP_COST / STEP) + ahead +
               i32(args.turn_cost * quarter_turns(heading, way));
    if (cost < least) least = cost, wanted = next;
    if (cost >= OFF_ROUTE) {
      if (is_dead_end(flags_of(grid, next), way)) cost += DEAD_END_COST + 4 * args.turn_cost;
      if (step - robot.course.advanced_at > STEPS_BEFORE_CHANCE)
        cost += scramble(salt + next) & CHANCE_COSTS;
    }
    if (cells.at(next)[0] != NOBODY) cost += RESERVED_COST;
    if (way != heading) cost += VEERING_COST;
    insert_option(options, count, option_of(cost, salt, way + 1));
  }
  // Tables are rounded, so the best move is measured against itself and not against nothing.
  const i32 waiting = timed_wait_cost(args, robot, wanted);
  insert_option(options, count, option_of(waiting ? waiting + least : -COST_OFFSET, salt, 0));
  for (; count < planner.rule.options; ++count) options[count] = NO_OPTION;
}

SF_FN void rank_timed(const RankTimed& args, u32 id) {
  const Planner& planner = args.planner;
  Robot robot = robot_of(planner.state, id);
  const Drive& drive = args.drives[id];
  const u32 place = robot.motion.place;
  const Steering steering =
      steer(planner.heuristic, planner.grid, robot.job, place, robot.course.level);
  measure_progress(planner, steering, robot);
  planner.state.courses[id] = robot.course;
  const Run& run = planner.state.runs[robot.motion.run];
  if (robot.motion.hold != 0 || robot.course.pinned != 0 || run.is_frozen || drive.is_charging) {
    planner.intents[id] = {place, ~0u, 0, u32(robot.course.plan)};
    planner.proposals[id] = SETTLED;
    planner.bearings[id] = {};
    return;
  }
  u32* options = options_of(planner, id);
  list_timed_options(args, id, robot, steering, options);
  const u32 number = id - run.first_robot, move = options[0] & PLAN_BITS;
  const u32 priority = timed_priority(planner, robot, drive, number, steering);
  if (move != 0) {
    const RunCells cells(planner, robot.motion.run);
    atomic_max(cells.claims + cells.cell(after_move(planner.grid, place, move)),
               bid_of(planner, priority, number, EXTENSION_ROUND));
  }
  planner.bearings[id] = {0, u8(move), u8(move), 0};
  planner.intents[id] = {place, move == 0 ? priority : 0, priority, 0};
  planner.proposals[id] = move == 0 ? SETTLED : UNSETTLED;
}
