// Sums across a warp or a block, in a fixed order.
#pragma once

#include "common/portability.cuh"

// The sum over the warp, in every lane.
template <class T>
SF_FN T warp_sum(BlockThread thread, T value) {
  SF_UNROLL
  for (u32 mask = thread.warp_size() / 2; mask > 0; mask /= 2) {
    value += thread.shuffle_xor(value, mask);
  }
  return value;
}

// The sum over this lane and those before it.
SF_FN u32 warp_scan(BlockThread thread, u32 value) {
  SF_UNROLL
  for (u32 distance = 1; distance < thread.warp_size(); distance *= 2) {
    const u32 before = thread.shuffle_up(value, distance);
    if (thread.lane() >= distance) value += before;
  }
  return value;
}

struct BlockScan {
  u32 before, total;
};

// Needs a barrier before it is called again.
SF_FN BlockScan block_scan(BlockThread thread, u32 value) {
  SF_SHARED u32 warp_totals[MAX_WARPS];
  const u32 in_warp = warp_scan(thread, value);
  if (thread.lane() == thread.warp_size() - 1) warp_totals[thread.warp()] = in_warp;
  thread.sync_block();
  const u32 warps = thread.block_size() / thread.warp_size();
  const u32 own = thread.lane() < warps ? warp_totals[thread.lane()] : 0;
  const u32 through = warp_scan(thread, own);
  return {thread.shuffle(through - own, thread.warp()) + in_warp - value,
          thread.shuffle(through, warps - 1)};
}
