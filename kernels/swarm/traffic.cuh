// Measuring traffic, and what it adds to the cost of a route (Hughes, 2002; Treuille et al., 2006).
#pragma once

#include "abi/swarm.h"
#include "common/vector.cuh"

// What a cell that agents covered wholly would add to the 1 of a clear floor: for being there, for
// each unit of speed by which they fall short of going one's own way, and for a jam of late.
constexpr f32 CROWD_COST = 2, CONFLICT_COST = 9, JAM_COST = 5;

// Integer sums, so that the order of the atomics does not show.
SF_FN void sample_traffic(const TrafficGrid& grid, Float2 at, Float2 share_of_speed) {
  const u32 column = smaller(u32(i32(at.x * grid.cells_per_metre)), grid.columns - 1);
  const u32 row = smaller(u32(i32(at.y * grid.cells_per_metre)), grid.rows - 1);
  TrafficSample& sample = grid.samples[row * grid.columns + column];
  atomic_add(&sample.agents, 1u);
  atomic_add(&sample.velocity[0], u32(i32(share_of_speed.x * SAMPLED_SPEED)));
  atomic_add(&sample.velocity[1], u32(i32(share_of_speed.y * SAMPLED_SPEED)));
}

// Following is nearly free, standing or crossing traffic is dear, and oncoming traffic twice so.
SF_FN f32 traffic_cost(f32 density, f32 flux_along, f32 jam) {
  return CROWD_COST * density + CONFLICT_COST * larger(density - flux_along, 0.0f) + JAM_COST * jam;
}
