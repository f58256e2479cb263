// Making way in a one-shot problem.
//
// Robots that came into a one-lane passage in the wrong order keep pushing each other off their
// homes. So one that has come back home may yield: it forgets its goal, drives on to the next
// junction and waits there a moment.
#pragma once

#include "fleet/grid.cuh"

// `yielding` counts down: first the steps left to drive, then those left to stand aside.
constexpr u32 STANDING_ASIDE = 10, DRIVING_ON = 128;

SF_FN bool is_making_way(const Course& course) { return course.yielding > STANDING_ASIDE; }

// Before the robot's progress is measured, so that `nearest` says whether it has been home before.
SF_FN void update_yielding(const Planner& planner, Robot& robot) {
  Course& course = robot.course;
  const Motion& motion = robot.motion;
  const u32 flags = flags_of(planner.grid, motion.place);
  const bool moved = motion.place != motion.previous_place;
  if (course.yielding == 0) {
    const bool is_back_home = moved && motion.place == robot.job.goal_place && course.nearest == 0;
    // By chance, or two robots would both make way every time.
    const bool yields = scramble(*planner.state.clock + motion.place) % 3 == 0;
    if (!is_back_home || !is_passage(flags) || !yields) return;
    course.yielding = DRIVING_ON, course.came_from = motion.heading ^ 2;
  }
  if (--course.yielding <= STANDING_ASIDE) return;
  const bool is_pushed_back = moved && motion.heading == course.came_from;
  if (moved) course.came_from = motion.heading ^ 2;
  if (!is_passage(flags)) course.yielding = STANDING_ASIDE;
  if (is_pushed_back || ways_of(flags) == 1u << course.came_from) course.yielding = 0;
}
