// The end of a step's planning under timed motion: moves become legs.
#pragma once

#include "fleet/planning/actions.cuh"
#include "fleet/timed/kinematics.cuh"
#include "fleet/timed/passages.cuh"

// What `proposals` holds for a robot whose move is dropped.
constexpr u32 IN_A_LOOP = 0xFD;
// A queue moves in the end, so standing in one counts for less on the way to an escort.
constexpr u32 QUEUEING_STEPS_PER_STALL = 16;

// Robots that fill a loop could move only all at once, corners included, for which there is no
// room. The search closes none on purpose, but two of its chains can.
SF_FN void find_loop(const Planner& planner, u32 id) {
  const RunCells cells(planner, planner.state.motions[id].run);
  u32 ahead = id + 1;
  do {
    const Intent& intent = planner.intents[ahead - 1];
    ahead = intent.plan ? cells.at(after_move(planner.grid, intent.place, intent.plan))[0] : NOBODY;
  } while (ahead != NOBODY && ahead != id + 1);
  planner.proposals[id] = ahead == NOBODY ? SETTLED : IN_A_LOOP;
}

// A robot drives forward, but backs out of where it cannot turn, and on to the next corner.
SF_FN void queue_leg(const Timed& timed, u32 id, Drive& drive, Leg leg, bool can_turn) {
  const bool keeps_facing = !can_turn || leg.way == drive.last_way;
  leg.facing = keeps_facing ? drive.last_facing : leg.way;
  leg_of(timed, id, drive.end_leg++) = leg;
  shift_point(drive.last_corner, leg.way, leg.length);
  drive.last_facing = leg.facing, drive.last_way = leg.way;
}

SF_FN void queue_move(const Timed& timed, u32 id, const Robot& robot, u32 way, u32 activity) {
  const Motion& motion = robot.motion;
  Drive& drive = timed.drives[id];
  const u32 next = neighbour(timed.grid, motion.place, way);
  const Road &here = timed.roads[cell_of(timed.grid, motion.place)],
             &there = timed.roads[cell_of(timed.grid, next)];
  Leg leg{};
  leg.activity = u8(activity), leg.is_loaded = robot.job.is_loaded;
  leg.percents[0] = leg.percents[1] = here.percents[way][0];
  for (u32 axis = 0; axis < 2; ++axis) {
    const f64 offset = here.ports[way][axis] - drive.last_corner[axis];
    leg.kind = LEG_JOG, leg.length = fabs(offset), leg.way = u8(axis + 2 * ((offset < 0) != axis));
    if (leg.length > 1e-6) queue_leg(timed, id, drive, leg, true);
  }
  leg.kind = LEG_MOVE, leg.way = u8(way), leg.place = next;
  leg.length = fabs(there.ports[way ^ 2][way & 1] - here.ports[way][way & 1]);
  leg.split = here.splits[way], leg.percents[1] = here.percents[way][1];
  leg.ticket = visits_of(timed, motion.run, next).planned++;
  queue_leg(timed, id, drive, leg, here.can_turn);
}

SF_FN void issue(const Issue& args, u32 id) {
  const Planner& planner = args.queues.planner;
  const Robot robot = robot_of(planner.state, id);
  Motion motion = robot.motion;
  Course course = robot.course;
  const u32 plan = planner.intents[id].plan, wish = planner.bearings[id].first_move;
  free_reservations(planner, id, robot, plan);
  withdraw_requests(args.queues, motion.run, args.queues.aims[id]);

  motion.previous_place = motion.place;
  const u32 move = planner.proposals[id] == IN_A_LOOP ? 0 : plan;
  if (move != 0) {
    const bool is_pushed = move != wish && course.escorted_since == 0;
    const u32 driving = robot.job.is_loaded ? DRIVING_LOADED : DRIVING_EMPTY;
    queue_move(args.timed, id, robot, move - 1, is_pushed ? WAITING : driving);
    motion.place = after_move(planner.grid, motion.place, move), motion.heading = u8(move - 1);
  }
  const bool is_content = motion.place == robot.job.goal_place || is_lost(course);
  if (motion.hold == 0) {
    course.delay = u8(is_content || (move != 0 && move == wish) ? course.delay / 2
                                                                : smaller(course.delay + 1, 0xFF));
  }
  const u32 step = *planner.state.clock;
  const Aim& aim = args.queues.aims[id];
  args.timed.drives[id].patience = u8(aim.patience);
  if (aim.is_queueing && move == 0 && course.advanced_at < step &&
      step % QUEUEING_STEPS_PER_STALL != 0 && course.escorted_since == 0)
    ++course.advanced_at;
  motion.may_stay = may_settle(planner, id, robot);
  course.plan = course.pinned = course.guarded = 0;
  planner.state.motions[id] = motion;
  planner.state.courses[id] = course;
}
