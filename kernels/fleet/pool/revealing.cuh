// Demand from a pool: whenever a task is finished, the next of the list is revealed in its slot.
#pragma once

#include "abi/fleet_pool.h"
#include "fleet/heuristic.cuh"

SF_FN void retire_task(const Pool& pool, u32 id) {
  Holding& holding = pool.holdings[id];
  if (holding.slot == NO_SLOT || pool.state.jobs[id].goal != NO_GOAL) return;
  const u32 run = pool.state.motions[id].run;
  pool.finished[pool.state.runs[run].first_slot + atomic_add(pool.finished_counts + run, 1u)] =
      holding.slot;
  pool.tasks[holding.slot].number = FINISHED;
  holding = {NO_SLOT, *pool.state.clock};
}

SF_FN Span32 errands_of(const Pool& pool, const PoolTask& task) {
  return pool.lists.lists[task.number % pool.lists.count];
}

SF_FN void look_up(const Pool& pool, PoolTask& task) {
  const Span32 errands = errands_of(pool, task);
  const u32* goals = pool.lists.items + errands.first;
  task.goal = goals[0], task.place = pool.lists.goals[task.goal].place, task.length = 0;
  for (u32 errand = 1, from = task.place; errand < errands.count; ++errand) {
    const u32 to = pool.lists.goals[goals[errand]].place;
    const u32 leg = distance_to(pool.heuristic, pool.grid, goals[errand], to, from, 0, 2);
    task.length = smaller(task.length + leg, NO_DISTANCE), from = to;
  }
}

SF_FN void reveal_task(const Pool& pool, u32 slot) {
  PoolTask& task = pool.tasks[slot];
  if (task.number == FINISHED) {
    // Numbers go by slot, since the order of the list is that of threads.
    const Run& run = pool.state.runs[task.run];
    u32 number = run.revealed;
    for (u32 index = 0; index < pool.finished_counts[task.run]; ++index) {
      number += pool.finished[run.first_slot + index] < slot;
    }
    task = {NO_GOAL, 0, 0, *pool.state.clock, number, 0, 0, task.run};
  }
  if (task.goal == NO_GOAL) look_up(pool, task);
}

SF_FN void count_revealed(const Pool& pool, u32 run) {
  pool.state.runs[run].revealed += pool.finished_counts[run];
  pool.finished_counts[run] = 0;
}
