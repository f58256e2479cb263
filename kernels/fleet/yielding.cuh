// Making way in one-lane passages, where pushing alone is not enough.
//
// A robot that yields forgets its goal, drives on to the next junction and waits there a moment.
// It does so when it ends a queue that is too long to push as one chain, and when it and another
// keep pushing each other off their goals because they came into a passage in the wrong order.
#pragma once

#include "fleet/places.cuh"

// `yielding` counts down: first the steps left to drive, then those left to stand aside.
constexpr u32 STANDING_ASIDE = 10, DRIVING_ON = 255;
// A robot that has been held up for this many steps stops trying to make way.
constexpr u32 MAX_TRY = 64;
constexpr u32 DISPLACEMENTS_BEFORE_YIELDING = 2;

SF_FN bool is_passage(u32 cell_flags) { return count_ones(cell_flags & 15) <= 2; }

// What stands in for a field's entry: any way but back.
SF_FN u32 yielding_entry(const Robot& robot) {
  return (robot.yielding > STANDING_ASIDE ? 0 : 0x4444) |
         15u << 4 * ((robot.yield_request & 3) ^ 2);
}

// A yield_request is a priority, with a direction in its lowest bits.
SF_FN u32 yield_request_of(u32 priority, u32 direction) { return (priority & ~3u) | direction; }

SF_FN void start_yielding(Robot& robot, u32 yield_request) {
  robot.yield_request = yield_request;
  robot.yielding = DRIVING_ON;
}

// After a robot has moved. `yield_request` is the strongest that it got in this step.
SF_FN void update_yielding(const FleetGrid& grid, Robot& robot, u32 yield_request) {
  if (robot.yielding != 0) --robot.yielding;
  if (robot.yielding > STANDING_ASIDE) {
    const u32 cell_flags = flags_of(grid, robot.place), back = (robot.yield_request & 3) ^ 2;
    const bool moved = robot.place != robot.previous_place;
    const bool is_pushed_back = moved && robot.heading == back;
    if (moved) robot.yield_request = yield_request_of(robot.yield_request, robot.heading);
    const bool is_dead_end = (cell_flags & 15 & ~(1u << ((robot.yield_request & 3) ^ 2))) == 0;
    if (!is_passage(cell_flags)) robot.yielding = STANDING_ASIDE;
    if (is_pushed_back || is_dead_end || robot.delay > MAX_TRY) robot.yielding = 0;
  }
  if (yield_request != 0 &&
      (robot.yielding <= STANDING_ASIDE || yield_request >> 2 > robot.yield_request >> 2)) {
    start_yielding(robot, yield_request);
    robot.delay = smaller(robot.delay, u16(MAX_TRY / 2));
  }
}
