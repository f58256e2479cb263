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

SF_FN void count_task(const FleetState& state, const FleetTallies& tallies, u32 run, u32 age) {
  atomic_add(&state.runs[run].tasks_finished, u64(1));
  const u32 beyond = (age - EXACT_TASK_BINS) / WIDE_TASK_BIN;
  const u32 bin =
      age < EXACT_TASK_BINS ? age : EXACT_TASK_BINS + smaller(beyond, EXACT_TASK_BINS - 1);
  atomic_add(tallies.task_times + (u64(run) * 2 * EXACT_TASK_BINS + bin), 1u);
}
