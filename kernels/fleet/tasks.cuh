// Where robots are sent. A robot's tasks depend on its seed and number, never on other robots.
#pragma once

#include "common/random.cuh"
#include "fleet/places.cuh"

SF_FN u32 dwell_of(const FleetTasks& tasks, const Robot& robot) {
  return tasks.source != TASKS_FROM_STATIONS ? 0 : robot.errand ? tasks.dwell[1] : tasks.dwell[0];
}

SF_FN Span32 listed_task(const FleetTasks& tasks, const Run& run, u32 id, const Robot& robot) {
  return tasks.lists[(u64(robot.tasks_done) * run.robots + (id - run.first_robot)) % tasks.count];
}

SF_FN u32 errands_of(const FleetState& state, const FleetTasks& tasks, u32 id, const Robot& robot) {
  if (tasks.source == TASKS_FROM_STATIONS) return 2;
  return listed_task(tasks, state.runs[robot.run], id, robot).count;
}

// Sets the goal that `tasks_done` and `errand` stand for.
SF_FN void take_goal(const FleetState& state, const FleetTasks& tasks, u32 id, Robot& robot) {
  const Run& run = state.runs[robot.run];
  if (tasks.source == TASKS_FROM_STATIONS) {
    const u32 district = flags_of(state.grid, robot.place) >> DISTRICT_SHIFT;
    const Span32 choices = tasks.lists[2 * district + robot.errand];
    const u64 bits = random_bits(random_bits(run.seed, id - run.first_robot),
                                 2 * u64(robot.tasks_done) + robot.errand);
    const Span32 bays =
        tasks.stations[tasks.items[choices.first + random_below(bits, choices.count)]];
    robot.goal = bays.first + random_below(bits << 32, bays.count);
  } else {
    const Span32 errands = listed_task(tasks, run, id, robot);
    robot.goal = tasks.items[errands.first + smaller(u32(robot.errand), errands.count - 1)];
  }
  robot.goal_place = tasks.goals[robot.goal].place;
  robot.level = 0xFF;
  robot.served = 0;
  robot.setback = 0;
}
