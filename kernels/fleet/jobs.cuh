// A robot's job: the errands of its order, and the one that it is on.
#pragma once

#include "fleet/grid.cuh"

SF_FN u32 goal_of(const FleetTasks& tasks, const Order& order, u32 errand) {
  if (tasks.source == TASKS_FROM_STATIONS) return errand ? order.stops[1] : order.stops[0];
  return tasks.items[order.stops[0] + smaller(errand, order.errands - 1)];
}

SF_FN void set_goal(const FleetState& state, const FleetTasks& tasks, u32 id, Job& job) {
  const Run& run = state.runs[state.motions[id].run];
  const bool is_idle = job.order.errands == 0;
  job.goal = is_idle ? NO_GOAL : goal_of(tasks, job.order, job.errand);
  job.goal_place = is_idle ? NO_GOAL : tasks.goals[job.goal].place;
  job.goal_since = *state.clock;
  job.served = 0;
  job.salt = scramble(scramble(u32(run.seed) + *state.clock) + (id - run.first_robot));
}
