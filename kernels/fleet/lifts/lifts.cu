// What a step under timed motion has before and after its dispatch, in a building with lifts.
#include "abi/fleet_lifts.h"
#include "fleet/lifts/operating.cuh"

SF_KERNEL(lifts_restore) {
  if (thread.global() < args.lifts.works.timed.state.count)
    restore_aim(args.lifts, thread.global());
}

SF_KERNEL(lifts_steer) {
  if (thread.global() < args.lifts.works.timed.state.count)
    steer_to_lift(args.lifts, thread.global());
}

SF_KERNEL(lifts_operate) {
  const u32 index = thread.global();
  if (index >= args.count) return;
  const Lifts& lifts = args.lifts;
  const Shaft& shaft = lifts.shafts[index % lifts.shaft_count];
  const u32 run = index / lifts.shaft_count;
  Operator{lifts, lifts.works,           shaft, lifts.cabins[index], lifts.tallies[index],
           run,   *lifts.works.timed.now}
      .operate();
}
