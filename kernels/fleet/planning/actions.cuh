// The end of a step's planning: the first action of each plan goes to execution.
#pragma once

#include "fleet/planning/options.cuh"

struct Heading {
  u32 way;
  bool is_on_route;
};

// Where a robot wants to go next: its plan's first move, or else along its route.
SF_FN Heading wanted_heading(const Planner& planner, u32 id, const Robot& robot, u64 plan) {
  const Bearing bearing = planner.bearings[id];
  if (bearing.is_cruising && move_at(plan, 0) == bearing.first_move) {
    return {bearing.first_move - 1u, true};
  }
  const u32 place = robot.motion.place;
  const FieldView field = field_of(planner, robot);
  const u32 entry = field.at(place);
  if (plan != 0) {
    const u32 way = move_at(plan, trailing_zeros(plan) / 3) - 1;
    return {way, loss_toward(planner.grid, field, place, entry, way) < OFF_ROUTE};
  }
  if (robot.course.facing != 0) return {robot.course.facing - 1u, false};
  Heading wanted{robot.motion.heading, false};
  if (place == robot.job.goal_place || !planner.rule.turns) return wanted;
  i32 least = MAX_LOSS;
  for (u32 ways = ways_of(flags_of(planner.grid, place)); ways != 0; ways &= ways - 1) {
    const u32 way = trailing_zeros(ways);
    const i32 loss = loss_toward(planner.grid, field, place, entry, way);
    const i32 cost = loss + (STEP + 1) * i32(quarter_turns(robot.motion.heading, way));
    if (cost < least) least = cost, wanted = {way, loss < OFF_ROUTE};
  }
  return wanted;
}

SF_FN void free_reservations(const Planner& planner, u32 id, const Robot& robot, u64 plan) {
  const RunCells cells(planner, robot.motion.run);
  cells.at(robot.motion.place)[0] = NOBODY;
  cells.reserve(robot.motion.place, plan, planner.rule.horizon, NOBODY);
  for (u32 step = 1; robot.course.guarded != 0 && step <= planner.rule.horizon; ++step) {
    atomic_compare_exchange(cells.at(robot.course.guarded - 1) + step, id + 1, NOBODY);
  }
}

// A robot that an escort needs out of the way must not settle down where it is.
SF_FN bool may_settle(const Planner& planner, u32 id, const Robot& robot) {
  const Run& run = planner.state.runs[robot.motion.run];
  return run.is_frozen ? run.first_escorted == id - run.first_robot + 1
                       : robot.course.pinned == 0 || robot.course.escorted_since != 0;
}

SF_FN void decide(const Decide& args, u32 id) {
  const Planner& planner = args.planner;
  const Robot robot = robot_of(planner.state, id);
  const Motion& motion = robot.motion;
  Course course = robot.course;
  const u64 plan = args.is_in_course ? course.plan : planner.intents[id].plan;
  free_reservations(planner, id, robot, plan);

  const u32 driving = robot.job.errand ? DRIVING_LOADED : DRIVING_EMPTY;
  Action action{motion.heading, 0, u8(robot.job.served ? DWELLING : driving), 0};
  if (motion.hold == 0) {
    const Heading wanted = wanted_heading(planner, id, robot, plan);
    const u32 turn = (wanted.way - motion.heading) & 3;
    action.drives = move_at(plan, 0) != 0;
    action.heading = u8(action.drives || turn != 2 ? wanted.way : (motion.heading + 1) & 3);
    if (!action.drives && !planner.rule.turns) action.heading = motion.heading;
    const bool gains = wanted.is_on_route && (action.drives || action.heading != motion.heading);
    const bool is_home = planner.rule.one_shot && motion.place == robot.job.goal_place;
    action.activity = u8(is_home || is_lost(course) ? PARKED : gains ? driving : WAITING);
    course.delay = u8(is_home ? 0 : gains ? course.delay / 2 : smaller(course.delay + 1, 0xFF));
    course.swept = u8(action.drives ? smaller(course.swept + !gains, 0xFF) : 0);
  }

  course.plan = plan >> 3, course.facing = 0;
  action.may_stay = course.plan == 0 && may_settle(planner, id, robot);
  if (course.pinned != 0) --course.pinned;
  if (course.pinned == 0) course.guarded = 0;
  args.actions[id] = action;
  planner.state.courses[id] = course;
}
