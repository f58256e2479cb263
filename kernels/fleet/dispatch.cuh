// Dispatch: what each robot does next. It takes the order that waits for it, and works through
// that order's errands. With a pool, pool/matching.cuh gives it its order instead.
#pragma once

#include "fleet/demand.cuh"
#include "fleet/jobs.cuh"

SF_FN void take_order(const FleetState& state, u32 id, Job& job) {
  job.order = state.orders[id];
  state.orders[id] = {job.order.number + 1, 0, {0, 0}};
}

SF_FN void employ(const Employ& args, u32 id) {
  Job& job = args.state.jobs[id];
  if (job.order.errands != 0) return;
  take_order(args.state, id, job);
  set_goal(args.state, args.tasks, id, job);
}

// For a robot that is on its goal. Returns whether the errand is done.
SF_FN bool serve(const Assign& args, Job& job, Motion& motion) {
  if (args.tasks.source != TASKS_FROM_STATIONS) return true;
  const u32 dwell = job.errand ? args.tasks.dwell[1] : args.tasks.dwell[0];
  const u32 station = args.tasks.goals[job.goal].station;
  u32* counts =
      args.tallies.stations + (u64(motion.run) * args.tallies.station_count + station) * 2;
  if (job.served) {
    atomic_add(counts + 1, 1u);
  } else if (dwell == 0 || motion.may_stay) {
    job.served = 1;
    motion.hold = u16(larger(u32(motion.hold), dwell));
    atomic_add(counts, 1u);
  }
  return job.served && (dwell == 0 || motion.hold == 0);
}

SF_FN void assign(const Assign& args, u32 id) {
  const FleetState& state = args.state;
  Job& job = state.jobs[id];
  Motion& motion = state.motions[id];
  if (job.goal == NO_GOAL) return;
  job.oldest = larger(job.oldest, ++job.age);
  const bool at_goal = motion.place == job.goal_place;
  if (args.tasks.source == TASKS_ONE_SHOT) {
    if (at_goal) job.age = 0;
    if (!at_goal || motion.previous_place != motion.place) job.home_since = *state.clock + !at_goal;
    return;
  }
  if (!at_goal || !serve(args, job, motion)) return;
  if (++job.errand >= job.order.errands) {
    count_task(state, args.tallies, motion.run, job.age);
    job.errand = 0, job.age = 0;
    if (args.tasks.source == TASKS_FROM_POOL) {
      job.order = {job.order.number + 1, 0, {0, 0}};
    } else {
      take_order(state, id, job);
    }
  }
  set_goal(state, args.tasks, id, job);
}
