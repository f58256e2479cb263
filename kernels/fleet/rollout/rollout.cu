// Planning for a crowd by rollouts: a cheap policy is played some steps ahead many times over, with
// its priorities and ties drawn differently, and the best future gives the next move.
//
// Every rollout is legal, so any number of them gives a legal step.
#include "abi/fleet_rollout.h"
#include "fleet/rollout/playing.cuh"
#include "fleet/teams.cuh"

SF_FN void* room_of(const Rollouts& rollouts, Thread thread) {
  return rollouts.rooms + u64(thread.block()) * rollouts.room_bytes / sizeof(u64);
}

SF_KERNEL(rollout_prepare) {
  if (thread.global() < args.rollouts.planner.state.count) prepare_outset(args, thread.global());
}

SF_KERNEL(rollout_survey) {
  const u32 id = thread.global() / (2 * VIEW_SIDE), row = thread.global() % (2 * VIEW_SIDE);
  if (id < args.rollouts.planner.state.count)
    survey_row(args.rollouts, id, row / VIEW_SIDE, row % VIEW_SIDE);
}

SF_KERNEL(rollout_play_serial) {
  play(args.rollouts, args.generation, thread, SerialGroup{}, room_of(args.rollouts, thread));
}

// Two calls, so that the compiler knows which memory each works in.
SF_KERNEL(rollout_play) {
  if (args.rollouts.has_shared_room) {
    play(args.rollouts, args.generation, thread, BlockGroup{thread}, thread.dynamic_shared<u64>());
  } else {
    play(args.rollouts, args.generation, thread, BlockGroup{thread},
         room_of(args.rollouts, thread));
  }
}

SF_KERNEL(rollout_adopt) {
  if (thread.global() < args.rollouts.planner.state.count)
    adopt_best(args.rollouts, thread.global());
}
