// The start of a step's search: each robot's trip, and a last move for the plan that it has.
//
// The fast search chooses those moves. Groups are too small to get a jam moving again, and its
// chains of pushes are not.
#pragma once

#include "abi/fleet_lns.h"
#include "fleet/planning/extension.cuh"
#include "fleet/planning/progress.cuh"
#include "fleet/planning/trips.cuh"

// A robot counts one more for each step without progress, so the sum does not sacrifice it for
// long.
constexpr u32 USUAL_WEIGHT = 16, MAX_STALL_WEIGHT = 64, NEAREST_WEIGHT = 64, LEAVING_WEIGHT = 100;
// For the last move. A robot that has had time to turn minds waiting, and more if it is held up.
constexpr i32 IDLING_COST = 3 * STEP_COST, DELAY_COST = STEP_COST / 2,
              MAX_DELAY_COST = 10 * STEP_COST;
constexpr i32 TAKEN_COST = STEP_COST / 8, ENTERING_DEAD_END_COST = 32 * STEP_COST;

SF_FN u32 weight_of(const Lns& lns, const Robot& robot, const Steering& steering) {
  const Planner& planner = lns.planner;
  const u32 leaving = is_leaving(planner.grid, steering, robot.motion.place) ? LEAVING_WEIGHT : 0;
  if (lns.rule.nearness == 0) {
    return leaving + USUAL_WEIGHT +
           smaller(*planner.state.clock - robot.course.advanced_at, MAX_STALL_WEIGHT);
  }
  const u32 far = lns.rule.nearness + distance_of(steering.entry) / PARTS_OF_A_STEP;
  return leaving + 1 + NEAREST_WEIGHT * lns.rule.nearness / far * lns.rule.nearness / far;
}

// The last moves that a robot could make, best first, as options of the fast search.
SF_FN void list_last_moves(const Itinerary& itinerary, const Robot& robot, const Stance& end,
                           u32* options) {
  const Planner& planner = itinerary.planner;
  const RunCells cells(planner, robot.motion.run);
  const i32 before = itinerary.loss(end);
  u32 count = 0;
  for (u32 moves = itinerary.ways(end) << 1 | 1; moves != 0; moves &= moves - 1) {
    const u32 move = trailing_zeros(moves);
    const Stance next = itinerary.after(end, move, true);
    i32 cost = itinerary.loss(next) - before;
    if (move != 0) {
      if (itinerary.is_free(end)) cost += cell_at(planner.grid, end.place).costs[move - 1];
      if (cells.at(next.place)[planner.rule.horizon] != NOBODY) cost += TAKEN_COST;
      const bool is_off_route = cost >= i32(STEP_COST);
      if (is_off_route && is_dead_end(flags_of(planner.grid, next.place), move - 1))
        cost += ENTERING_DEAD_END_COST;
    } else if (end.idle == 2 && !itinerary.is_free(end)) {
      cost += IDLING_COST + smaller(robot.course.delay * DELAY_COST, MAX_DELAY_COST);
    }
    const u32 option = u32(clamped(cost / 4 + 1024, 0, 0xFFF0)) << 16 | move;
    insert_option(options, count, option);
  }
  for (; count < LAST_MOVES; ++count) options[count] = NO_OPTION;
}

SF_FN u32 urgency_of(const Lns& lns, const Job& job, u32 place) {
  if (lns.rule.nearness == 0) return smaller(job.age + 2, MAX_URGENCY);
  return MAX_URGENCY - manhattan(place, job.goal_place);
}

SF_FN void prepare_trip(const PrepareTrips& args, u32 id) {
  const Lns& lns = args.lns;
  const Planner& planner = lns.planner;
  Robot robot = robot_of(planner.state, id);
  const Steering steering =
      steer(planner.heuristic, planner.grid, robot.job, robot.motion.place, robot.course.level);
  measure_progress(planner, steering, robot);
  planner.state.courses[id] = robot.course;
  const Trip trip = lns.trips[id] =
      trip_of(planner, args.tasks, robot, steering, weight_of(lns, robot, steering));

  const Itinerary itinerary(planner, trip, lns.rule.wait_surcharge);
  const Stance end = itinerary.follow(robot.course.plan, planner.rule.horizon - 1);
  u32 options[LAST_MOVES];
  list_last_moves(itinerary, robot, end, options);
  for (u32 index = 0; index < LAST_MOVES; ++index)
    planner.options[u64(id) * LAST_MOVES + index] = options[index];

  const u32 number = id - planner.state.runs[robot.motion.run].first_robot;
  const u32 move = trip.weight != 0 ? options[0] & PLAN_BITS : 0;
  const bool leaves = move != 0 && move == exit_of(flags_of(planner.grid, end.place));
  const u32 priority = priority_from(
      leaves, itinerary.is_free(end) ? 1 : urgency_of(lns, robot.job, end.place), number);
  if (move != 0) {
    const RunCells cells(planner, robot.motion.run);
    atomic_max(cells.claims + cells.cell(after_move(end.place, move)),
               bid_of(planner, priority, number, EXTENSION_ROUND));
  }
  // To the fast search, it is a robot that stands at its plan's end and looks one step ahead.
  planner.intents[id] = {end.place, trip.weight == 0 ? ~0u : move == 0 ? priority : 0, priority, 0};
  planner.bearings[id] = {0, 0, u8(move), 0};
  planner.proposals[id] = move == 0 ? SETTLED : UNSETTLED;
}

SF_FN void extend_trip(const Lns& lns, u32 id) {
  const Planner& planner = lns.planner;
  u64& plan = planner.state.courses[id].plan;
  plan |= u64(planner.intents[id].plan) << 3 * (planner.rule.horizon - 1);
  const Itinerary itinerary(planner, lns.trips[id], lns.rule.wait_surcharge);
  lns.trips[id].loss = itinerary.loss(itinerary.follow(plan, planner.rule.horizon));
}
