// How fast the swarm goes, and who is stuck.
#pragma once

#include "swarm/floor.cuh"

// Fidgeting across the edge of a cell is no progress: it takes this many cells, and diameters.
constexpr f32 PROGRESS_CELLS = 1.5f, PROGRESS_DIAMETERS = 2;

// The travel time to the goal on an empty floor, in cells.
SF_FN f32 distance_to_goal(const SwarmTally& tally, Float2 at, u32 field) {
  const SwarmFloor& floor = tally.floor;
  const u32 cell = cell_at(floor, at), guide = tally.terrain[cell].guide;
  const u32 open = cell + (guide / 3 - 1) * floor.columns + guide % 3 - 1;
  return read_only(tally.distances + (open * (floor.groups[0] + floor.groups[1]) + field));
}

SF_KERNEL(swarm_stats) {
  const SwarmFloor& floor = args.floor;
  const u32 now = read_only(args.agents.sorts), threads = thread.blocks() * thread.block_size();
  const f32 cells_per_metre = floor.pixels_per_metre * floor.cells_per_pixel;
  const f32 least_progress =
      larger(PROGRESS_CELLS, PROGRESS_DIAMETERS * args.rule.diameter * cells_per_metre);
  SwarmStats own{};
  for (u32 agent = thread.global(); agent < args.agents.count; agent += threads) {
    const Float4 state = read_only(args.agents.states + agent);
    const u32 key = read_only(args.agents.keys + agent), field = field_of(floor, key);
    const Float2 at = {state.x, state.y};
    const f32 top_speed = args.rule.speed * ground_at(floor, at).speed();
    own.speed += u64(i64(dot({state.z, state.w}, heading_of(key)) / top_speed * SAMPLED_SPEED));

    Trip& trip = args.trips[key >> KEY_ID_SHIFT];
    const f32 distance = distance_to_goal(args, at, field);
    if (trip.field != field + 1) {
      // Giving up on one group of stations for another is no progress.
      trip.field = field + 1;
      trip.nearest = distance;
    } else if (distance < trip.nearest - least_progress) {
      trip.nearest = distance;
      trip.progressed = now;
    }
    if (now - trip.progressed >= args.stuck_after) {
      own.stuck += 1;
      own.longest_stuck =
          larger(own.longest_stuck, u64(now - trip.progressed) << 32 | pixel_at(floor, at));
    }
  }
  if (own.speed != 0) atomic_add(&args.stats->speed, own.speed);
  if (own.stuck == 0) return;
  atomic_add(&args.stats->stuck, own.stuck);
  atomic_max(&args.stats->longest_stuck, own.longest_stuck);
}
