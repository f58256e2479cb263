// The ladder of all-pairs force kernels; the tiled one is that of Nyland, Harris and Prins (2007).
// All but the symmetric one split the other bodies over the rows of the launch, which fills the
// device at small counts and keeps each float sum short.
#pragma once

#include "nbody/rule.cuh"

struct Sources {
  u32 begin, end;
};

SF_FN Sources sources_of(const Gravity& gravity, Thread thread) {
  const u64 tiles = gravity.padded / NBODY_BLOCK;
  return {u32(tiles * thread.block_y() / thread.blocks_y()) * NBODY_BLOCK,
          u32(tiles * (thread.block_y() + 1) / thread.blocks_y()) * NBODY_BLOCK};
}

// The thread's number in the whole step, of which its launch may be a slice.
SF_FN u32 thread_of_step(const Gravity& gravity, Thread thread, u32 block_threads) {
  return gravity.first_block * block_threads + thread.global();
}

SF_KERNEL(nbody_naive) {
  const Gravity& gravity = args.gravity;
  const Sources sources = sources_of(gravity, thread);
  const u32 own = thread_of_step(gravity, thread, NBODY_BLOCK);
  const Float4 body = gravity.bodies[own];
  Float3 acceleration{};
  for (u32 index = sources.begin; index < sources.end; ++index) {
    const Float4 other = gravity.bodies[index];
    pull(acceleration, pair_of(body, other, gravity.softening_squared), other.w);
  }
  add_acceleration(gravity, own, acceleration);
}

template <u32 BODIES>
SF_FN void pull_from_tiles(const Gravity& gravity, BlockThread thread) {
  SF_SHARED Float4 tile[NBODY_BLOCK];
  const Sources sources = sources_of(gravity, thread);
  const u32 first = (gravity.first_block + thread.block()) * NBODY_BLOCK * BODIES + thread.index();
  Float4 bodies[BODIES];
  Float3 accelerations[BODIES] = {};
  SF_UNROLL
  for (u32 own = 0; own < BODIES; ++own) bodies[own] = gravity.bodies[first + own * NBODY_BLOCK];

  for (u32 start = sources.begin; start < sources.end; start += NBODY_BLOCK) {
    tile[thread.index()] = gravity.bodies[start + thread.index()];
    thread.sync_block();
    SF_UNROLL_BY(16)
    for (u32 index = 0; index < NBODY_BLOCK; ++index) {
      const Float4 other = tile[index];
      SF_UNROLL
      for (u32 own = 0; own < BODIES; ++own) {
        pull(accelerations[own], pair_of(bodies[own], other, gravity.softening_squared), other.w);
      }
    }
    thread.sync_block();
  }
  SF_UNROLL
  for (u32 own = 0; own < BODIES; ++own) {
    add_acceleration(gravity, first + own * NBODY_BLOCK, accelerations[own]);
  }
}

SF_KERNEL(nbody_tiled) { pull_from_tiles<1>(args.gravity, thread); }

SF_KERNEL(nbody_coarsened) { pull_from_tiles<COARSENED_BODIES>(args.gravity, thread); }

// A warp holds a tile of bodies in registers, and meets the half of all bodies that follow the tile
// round a ring, a chunk of one per lane at a time. Each lane starts on another body of the chunk,
// and the pull on that body moves from lane to lane with it. All tiles' chunks are dealt evenly to
// the warps of the step.
SF_KERNEL_RESIDENT(nbody_symmetric, SYMMETRIC_RESIDENT) {
  // Each chunk twice over, so that lanes read on past its end instead of wrapping.
  SF_SHARED Float4 chunks[2 * NBODY_BLOCK];
  const Gravity& gravity = args.gravity;
  const u32 lanes = thread.warp_size(), lane = thread.lane();
  Float4* chunk = chunks + 2 * lanes * thread.warp() + lane;

  const u32 tiles = gravity.padded / (lanes * SYMMETRIC_BODIES);
  const u32 chunks_per_tile = (tiles / 2 + 1) * SYMMETRIC_BODIES;
  // A tile meets itself, and the tile opposite it, from both sides.
  const u32 last_shared_chunk = (tiles + 1) / 2 * SYMMETRIC_BODIES;
  const u64 warps = gravity.all_blocks * (NBODY_BLOCK / lanes);
  const u64 warp = u64(gravity.first_block) * (NBODY_BLOCK / lanes) + thread.global() / lanes;
  const u64 all_chunks = u64(tiles) * chunks_per_tile;
  u64 position = all_chunks * warp / warps;
  const u64 end = all_chunks * (warp + 1) / warps;

  while (position < end) {
    const u32 first = u32(position / chunks_per_tile) * lanes * SYMMETRIC_BODIES + lane;
    const u32 first_chunk = u32(position % chunks_per_tile);
    const u32 end_chunk = smaller(chunks_per_tile, first_chunk + u32(end - position));
    position += end_chunk - first_chunk;

    Float4 bodies[SYMMETRIC_BODIES];
    Float3 accelerations[SYMMETRIC_BODIES] = {};
    SF_UNROLL
    for (u32 own = 0; own < SYMMETRIC_BODIES; ++own)
      bodies[own] = gravity.bodies[first + own * lanes];

    for (u32 number = first_chunk; number < end_chunk; ++number) {
      u32 visitor = first + number * lanes;
      if (visitor >= gravity.padded) visitor -= gravity.padded;
      thread.sync_warp();
      chunk[0] = chunk[lanes] = gravity.bodies[visitor];
      thread.sync_warp();

      Float3 reaction{};
      SF_UNROLL_BY(4)
      for (u32 turn = 0; turn < lanes; ++turn) {
        const Float4 other = chunk[turn];
        SF_UNROLL
        for (u32 own = 0; own < SYMMETRIC_BODIES; ++own) {
          const Pair pair = pair_of(bodies[own], other, gravity.softening_squared);
          pull(accelerations[own], pair, other.w);
          pull(reaction, pair, bodies[own].w);
        }
        reaction = {thread.shuffle(reaction.x, lane + 1), thread.shuffle(reaction.y, lane + 1),
                    thread.shuffle(reaction.z, lane + 1)};
      }
      if (number >= SYMMETRIC_BODIES && number < last_shared_chunk) {
        add_acceleration(gravity, visitor, {-reaction.x, -reaction.y, -reaction.z});
      }
    }
    SF_UNROLL
    for (u32 own = 0; own < SYMMETRIC_BODIES; ++own) {
      add_acceleration(gravity, first + own * lanes, accelerations[own]);
    }
  }
}

SF_KERNEL(nbody_vector) {
  const Gravity& gravity = args.gravity;
  const Sources sources = sources_of(gravity, thread);
  const u32 first = thread_of_step(gravity, thread, nbody_vector_block) * VECTOR_BODIES;
  Lanes<VECTOR_BODIES> bodies, accelerations{};
  bodies.load(gravity.bodies + first);
  for (u32 index = sources.begin; index < sources.end; ++index)
    pull_lanes(accelerations, bodies, gravity.bodies[index], gravity.softening_squared);
  for (u32 lane = 0; lane < VECTOR_BODIES; ++lane)
    add_acceleration(gravity, first + lane, accelerations.at(lane));
}
