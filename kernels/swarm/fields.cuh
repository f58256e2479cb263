// The kernels that keep the flow fields up to date.
#pragma once

#include "swarm/eikonal.cuh"
#include "swarm/traffic.cuh"

SF_KERNEL(swarm_traffic) {
  const u32 cell = thread.global();
  if (cell >= args.grid.columns * args.grid.rows) return;
  const TrafficSample sample = args.grid.samples[cell];
  args.grid.samples[cell] = {};
  const Float2 flux =
      Float2{f32(i32(sample.velocity[0])), f32(i32(sample.velocity[1]))} * (1 / SAMPLED_SPEED);
  const f32 agents = f32(sample.agents), jammed = larger(agents - fast_root(dot(flux, flux)), 0.0f);
  const auto blend = [&](f32 mean, f32 sum, f32 weight) {
    // Without the threshold, the mean of a deserted cell would end in denormals, which are slow.
    const f32 blended = mean + (sum * args.cover - mean) * weight;
    return fabsf(blended) < 1e-9f ? 0 : blended;
  };
  const Float4 mean = args.means[cell];
  args.means[cell] = {blend(mean.x, agents, args.weight), blend(mean.y, flux.x, args.weight),
                      blend(mean.z, flux.y, args.weight), blend(mean.w, jammed, args.jam_weight)};
}

SF_KERNEL(swarm_price) {
  const Eikonal& eikonal = args.eikonal;
  const u32 cell = thread.global();
  if (cell >= eikonal.columns * eikonal.rows || *eikonal.unsettled) return;
  const u32 column = cell % eikonal.columns, row = cell / eikonal.columns;
  const Terrain terrain = args.terrain[cell];
  const Float4 traffic =
      args.means[row / args.traffic_side * args.traffic_columns + column / args.traffic_side];
  const auto cost = [&](u32 way, f32 flux_along) {
    if (terrain.crossing == 0) return UNREACHED;
    return terrain.crossing + args.congestion * traffic_cost(traffic.x, flux_along, traffic.w) +
           (terrain.forbidden & way ? AGAINST_A_LANE : 0);
  };
  eikonal.costs[cell] = {cost(1, traffic.y), cost(2, traffic.z), cost(4, -traffic.y),
                         cost(8, -traffic.z)};
  for (u32 field = 0; field < eikonal.fields; ++field) {
    const bool is_seed = terrain.seed_of == field + 1;
    eikonal.times[cell * eikonal.fields + field] = is_seed ? terrain.seed_time : UNREACHED;
  }
  if (terrain.seed_of == 0) return;
  // The seed's neighbours may lie in other tiles.
  for (u32 way = 0; way < 4; ++way) {
    activate(eikonal, (column + (way == 0) - (way == 2)) / EIKONAL_TILE,
             (row + (way == 1) - (way == 3)) / EIKONAL_TILE, terrain.seed_of - 1);
  }
}

SF_KERNEL(swarm_relax) {
  const Eikonal& eikonal = args.eikonal;
  // Each row of tiles has a block row, and each pair of tiles in it a thread for every field.
  const u32 tile_row = thread.block_y(), field = thread.global() % eikonal.fields;
  const u32 tile_column = thread.global() / eikonal.fields * 2 + (tile_row + args.colour) % 2;
  if (tile_column >= eikonal.tile_columns) return;
  u32& active =
      eikonal.active[(tile_row * eikonal.tile_columns + tile_column) * eikonal.fields + field];
  if (active == 0) return;
  active = 0;
  relax_tile(eikonal, tile_column, tile_row, field);
}

SF_KERNEL(swarm_publish) {
  const Eikonal& eikonal = args.eikonal;
  const u32 cell = thread.global();
  if (cell >= eikonal.columns * eikonal.rows || *eikonal.unsettled) return;
  const Terrain terrain = args.terrain[cell];
  const u32 column = cell % eikonal.columns + terrain.guide % 3 - 1;
  const u32 row = cell / eikonal.columns + terrain.guide / 3 - 1;
  u32 flows = 0;
  for (u32 field = 0; field < eikonal.fields; ++field) {
    if (time_at(eikonal, column, row, field) < UNREACHED)
      flows |= number_of(characteristic(eikonal, column, row, field), FIELD_DIRECTIONS)
               << 4 * field;
  }
  u8* bytes = args.fields + cell * args.bytes_per_cell;
  bytes[0] = terrain.wall;
  for (u32 byte = 1; byte < args.bytes_per_cell; ++byte) bytes[byte] = u8(flows >> 8 * (byte - 1));
}
