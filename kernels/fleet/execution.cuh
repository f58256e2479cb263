// Execution: when each move happens. All robots act at once, in lockstep.
#pragma once

#include "fleet/grid.cuh"

SF_FN void execute(const Move& args, u32 id) {
  Motion motion = args.state.motions[id];
  const Action action = args.actions[id];
  motion.previous_place = motion.place;
  motion.previous_heading = motion.heading;
  motion.activity = action.activity;
  motion.may_stay = action.may_stay;
  if (motion.hold != 0) {
    --motion.hold;
  } else {
    motion.heading = action.heading;
    if (action.drives) {
      motion.place = neighbour(motion.place, motion.heading);
      motion.hold = u16(delay_of(flags_of(args.grid, motion.place)));
    }
  }
  args.state.motions[id] = motion;

  ++args.tallies.activity[u64(motion.activity) * args.state.count + id];
  u32* counts = args.tallies.cells +
                (u64(motion.run) * args.grid.count + cell_of(args.grid, motion.place)) * 2;
  if (motion.place != motion.previous_place) ++counts[0];
  if (motion.activity == WAITING) ++counts[1];
}
