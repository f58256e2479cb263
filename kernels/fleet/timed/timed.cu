// A step under timed motion: one move is planned for each robot that is running out of them, and
// then all robots drive for a few ticks.
#include "abi/fleet_timed.h"
#include "fleet/timed/execution.cuh"
#include "fleet/timed/issuing.cuh"
#include "fleet/timed/ranking.cuh"

SF_KERNEL(timed_aim) {
  if (thread.global() < args.queues.planner.state.count) take_aim(args.queues, thread.global());
}

SF_KERNEL(timed_rank) {
  if (thread.global() < args.queues.planner.state.count) rank_timed(args.queues, thread.global());
}

SF_KERNEL(timed_find_loops) {
  if (thread.global() < args.planner.state.count) find_loop(args.planner, thread.global());
}

SF_KERNEL(timed_issue) {
  if (thread.global() < args.timed.state.count) issue(args, thread.global());
}

SF_KERNEL(timed_look) {
  const Timed& timed = args.timed;
  if (thread.global() == 0 && args.tick == 0) ++*timed.state.clock, *timed.now += timed.step_time;
  if (thread.global() < timed.state.count) look_ahead(timed, thread.global());
}

SF_KERNEL(timed_sample) {
  if (thread.global() < args.timed.state.count) sample_pose(args, thread.global());
}

SF_KERNEL(timed_drive) {
  if (thread.global() < args.timed.state.count) drive_on(args, thread.global());
}

SF_KERNEL(timed_draw) {
  const Drawing& drawing = args.drawing;
  if (thread.global() >= drawing.count) return;
  const u32 id = drawing.first + thread.global();
  const Drive& drive = args.drives[id];
  const u32 tick = smaller(u32(drawing.blend * TICKS), TICKS - 1);
  const f32 *from = drive.trail[tick], *to = drive.trail[tick + 1];
  const f32 share = drawing.blend * TICKS - f32(tick), full_turn = f32(4 * QUARTER_TURN);
  const f32 turn = to[2] - from[2] - full_turn * floorf((to[2] - from[2]) / full_turn + 0.5f);
  const f32 heading = from[2] + share * turn;
  const f32 shade = drawing.colouring == FLEET_BY_ACTIVITY ? f32(drive.activity)
                    : drawing.colouring == FLEET_BY_TASK_AGE
                        ? f32(args.state.jobs[id].age) / args.oldest
                    : drawing.colouring == FLEET_BY_BATTERY ? f32(drive.battery)
                                                            : 0.0f;
  // Whole turns pick the robot's outline.
  const f32 turns = f32(2 * drive.kind) - floorf(heading / full_turn);
  drawing.out[thread.global()] = {from[0] + share * (to[0] - from[0]),
                                  from[1] + share * (to[1] - from[1]), heading + turns * full_turn,
                                  shade};
}
