// A step runs the layers in turn: planning, execution, dispatch and demand.
//
// Every robot always holds a plan that collides with no other: last step's, with a wait added.
// Planning only swaps such plans for others, so any number of rounds gives a legal step.
#include "abi/fleet.h"
#include "fleet/dispatch.cuh"
#include "fleet/execution.cuh"
#include "fleet/fields.cuh"
#include "fleet/inspect.cuh"
#include "fleet/planning/actions.cuh"
#include "fleet/planning/escort.cuh"
#include "fleet/planning/pibt.cuh"
#include "fleet/planning/ranking.cuh"

#define FOR_THE_HORIZON(function, ...)         \
  if (args.planner.rule.horizon == 3) {        \
    function<3>(__VA_ARGS__);                  \
  } else if (args.planner.rule.horizon == 2) { \
    function<2>(__VA_ARGS__);                  \
  } else {                                     \
    function<1>(__VA_ARGS__);                  \
  }

SF_KERNEL(fleet_fields_serial) {
  u32 counts[3];
  solve_fields(args.work, thread, SerialGroup{}, counts);
}

SF_KERNEL(fleet_fields) {
  SF_SHARED u32 counts[3];
  solve_fields(args.work, thread, BlockGroup{thread}, counts);
}

SF_KERNEL(fleet_fields_wide) {
  SF_SHARED u32 counts[3];
  solve_fields(args.work, thread, BlockGroup{thread}, counts);
}

SF_KERNEL(fleet_release) {
  if (thread.global() < args.state.count) release_order(args, thread.global());
}

SF_KERNEL(fleet_employ) {
  if (thread.global() < args.state.count) employ(args, thread.global());
}

SF_KERNEL(fleet_assign) {
  if (thread.global() < args.state.count) assign(args, thread.global());
}

SF_KERNEL(fleet_book) {
  if (thread.global() < args.planner.state.count) begin_step(args.planner, thread.global());
}

SF_KERNEL(fleet_escort) { escort_run(args, thread.global()); }

SF_KERNEL(fleet_rank) {
  if (thread.global() >= args.planner.state.count) return;
  FOR_THE_HORIZON(rank_options, args, thread.global())
}

SF_KERNEL(fleet_follow) {
  const u32 id = thread.global();
  if (id >= args.planner.state.count || args.planner.bearings[id].extension == 0) return;
  args.planner.bearings[id].is_extended = can_extend(args.planner, id);
}

SF_KERNEL(fleet_extend) {
  const u32 id = thread.global();
  if (id >= args.planner.state.count || !args.planner.bearings[id].is_extended) return;
  extend_plan(args.planner, id);
}

SF_KERNEL(fleet_propose_serial) {
  if (!has_to_search(args.planner, thread.global())) return;
  FOR_THE_HORIZON(propose_serial, args.planner, thread.global(), args.round)
}

SF_KERNEL(fleet_propose) {
  SF_SHARED Link<3> room[fleet_propose_block];
  FOR_THE_HORIZON(propose_by_warp, args, thread, room)
}

SF_KERNEL(fleet_commit) {
  if (thread.global() >= args.planner.state.count) return;
  const u32 links = args.planner.proposals[thread.global()];
  if (links == SETTLED || links == UNSETTLED) return;
  if (links == GAVE_UP) return stand_firm(args.planner, thread.global());
  FOR_THE_HORIZON(commit, args.planner, thread.global(), links, args.round)
}

SF_KERNEL(fleet_decide) {
  if (thread.global() < args.planner.state.count) decide(args, thread.global());
}

SF_KERNEL(fleet_move) {
  if (thread.global() == 0) ++*args.state.clock;
  if (thread.global() < args.state.count) execute(args, thread.global());
}

SF_KERNEL(fleet_census) {
  if (thread.global() >= args.threads) return;
  const u32 step = *args.state.clock;
  FleetStats own{};
  for (u32 id = thread.global(); id < args.state.count; id += args.threads) {
    const Job& job = args.state.jobs[id];
    const Course& course = args.state.courses[id];
    const Motion& motion = args.state.motions[id];
    SF_UNROLL
    for (u32 kind = 0; kind < ACTIVITIES; ++kind) own.by_activity[kind] += motion.activity == kind;
    own.oldest_open = larger(own.oldest_open, job.age);
    own.oldest_ever = larger(own.oldest_ever, job.oldest);
    own.away += motion.place != job.goal_place;
    const u32 stuck_for = step - larger(course.advanced_at, job.goal_since);
    if (job.goal == NO_GOAL) continue;
    if (is_lost(course) && job.goal_since != step) {
      ++own.lost;
      own.lost_place = larger(own.lost_place, job.goal_place);
    } else if (stuck_for >= args.patience) {
      ++own.stuck;
      own.most_stuck = larger(own.most_stuck, u64(stuck_for) << 32 | motion.place);
    }
  }
  FleetStats& all = *args.stats;
  if (thread.global() == 0) {
    all.step = step;
    all.tasks_finished = args.state.runs[0].tasks_finished;
  }
  SF_UNROLL
  for (u32 kind = 0; kind < ACTIVITIES; ++kind) {
    atomic_add(all.by_activity + kind, own.by_activity[kind]);
  }
  atomic_max(&all.oldest_open, own.oldest_open);
  atomic_max(&all.oldest_ever, own.oldest_ever);
  atomic_add(&all.away, own.away);
  if (own.lost + own.stuck == 0) return;
  atomic_add(&all.lost, own.lost);
  atomic_max(&all.lost_place, own.lost_place);
  atomic_add(&all.stuck, own.stuck);
  atomic_max(&all.most_stuck, own.most_stuck);
}

SF_KERNEL(fleet_locate) {
  const u32 id = thread.global();
  if (id < args.state.count) args.occupants[cell_of(args.grid, args.state.motions[id].place)] = id;
}

SF_KERNEL(fleet_inspect) { inspect(args); }

SF_KERNEL(fleet_draw) {
  const Drawing& drawing = args.drawing;
  if (thread.global() >= drawing.count) return;
  const u32 id = drawing.first + thread.global();
  const Motion& robot = args.motions[id];
  const f32 back = 1 - drawing.blend;
  const f32 column = f32(column_of(robot.place)), row = f32(row_of(robot.place));
  const f32 x = column + back * (f32(column_of(robot.previous_place)) - column);
  const f32 y = row + back * (f32(row_of(robot.previous_place)) - row);
  const i32 turned = ((robot.heading - robot.previous_heading + 1) & 3) - 1;
  const f32 shade = drawing.colouring == FLEET_BY_ACTIVITY   ? f32(robot.activity)
                    : drawing.colouring == FLEET_BY_TASK_AGE ? f32(args.jobs[id].age) / args.oldest
                                                             : 0.0f;
  drawing.out[thread.global()] = {args.left + (x + 0.5f) * args.cell_size,
                                  args.top - (y + 0.5f) * args.cell_size,
                                  (back * f32(turned) - f32(robot.heading)) * 1.57079633f, shade};
}
