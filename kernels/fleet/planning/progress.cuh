// How each robot is getting on, and which need an escort.
#pragma once

#include "fleet/heuristic.cuh"
#include "fleet/planning/reservations.cuh"

constexpr u32 DISTANCE_BITS = 32 - HEADING_BITS;
// Where the floor is too full to pass, other robots may yet happen to make room.
constexpr u32 STEPS_BEFORE_RETRY = 100;

// Progress is being nearer to the goal than ever before, so a robot that circles makes none.
SF_FN void measure_progress(const Planner& planner, const Steering& steering, Robot& robot) {
  Course& course = robot.course;
  course.level = u8(steering.entry == NO_ROUTE ? LOST : steering.level);
  const u32 distance = steering.level << DISTANCE_BITS | distance_of(steering.entry);
  const bool has_arrived =
      robot.motion.place == robot.job.goal_place && (robot.job.served || planner.rule.one_shot);
  // Left alone in a one-lane passage, it would be pushed back out of it.
  const bool is_in_passage = bridges_of(flags_of(planner.grid, robot.motion.place)) != 0;
  const bool is_let_go = distance < course.nearest && !is_in_passage &&
                         !planner.state.runs[robot.motion.run].habits.escorts_to_goal;
  if (has_arrived || is_let_go || is_lost(course)) course.escorted_since = course.bypassed = 0;
  if (distance < course.nearest || has_arrived || is_lost(course)) {
    course.nearest = distance, course.advanced_at = *planner.state.clock, course.swept = 0;
  }
}

// Robots that have stalled bid for an escort, and those that have needed one for longest win.
SF_FN void nominate(const Planner& planner, u32 id, const Motion& motion, const Course& course) {
  const u32 step = *planner.state.clock;
  const Run& run = planner.state.runs[motion.run];
  if (course.escorted_since == 0) {
    if (!planner.rule.is_fair && run.habits.escorts_only_if_fair) return;
    const u32 stalled_for = step - course.advanced_at;
    if (stalled_for < run.habits.stall_before_escort[0]) return;
    if (course.failed_at > course.advanced_at && step - course.failed_at < STEPS_BEFORE_RETRY)
      return;
    const bool is_in_passage = bridges_of(flags_of(planner.grid, motion.place)) != 0;
    if (stalled_for < run.habits.stall_before_escort[1] && !is_in_passage) return;
  }
  const u32 since = course.escorted_since ? course.escorted_since - 1
                                          : larger(course.advanced_at, course.failed_at);
  const u32 number = id - run.first_robot;
  atomic_max(planner.nominees + (u64(motion.run) * MAX_ESCORTS + number % MAX_ESCORTS),
             u64(~since) << 32 | number);
}

SF_FN void begin_step(const Planner& planner, u32 id) {
  const Motion motion = planner.state.motions[id];
  Course course = planner.state.courses[id];
  const RunCells cells(planner, motion.run);
  cells.at(motion.place)[0] = id + 1;
  cells.reserve(motion.place, course.plan, planner.rule.horizon, id + 1);
  if (planner.state.jobs[id].goal_since == *planner.state.clock) {
    course.level = 0xFF, course.nearest = ~0u, course.advanced_at = *planner.state.clock;
    course.escorted_since = course.bypassed = 0;
    planner.state.courses[id] = course;
  }
  nominate(planner, id, motion, course);
}
