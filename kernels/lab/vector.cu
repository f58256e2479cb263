#include "abi/lab_vector.h"
#include "lab/items.cuh"

SF_FN void saxpy_item(const Saxpy& saxpy, u32 at) {
  if (at < saxpy.count) saxpy.out[at] = multiply_add(saxpy.a, saxpy.x[at], saxpy.y[at]);
}

SF_KERNEL(saxpy_strided) {
  for (u32 i = 0; i < SAXPY_RUN; ++i) saxpy_item(args.saxpy, thread.global() * SAXPY_RUN + i);
}

SF_KERNEL(saxpy_coalesced) { saxpy_item(args.saxpy, thread.global()); }

SF_KERNEL(saxpy_grid_stride) {
  const u32 threads = thread.blocks() * thread.block_size();
  for (u32 at = thread.global(); at < args.saxpy.count; at += threads) saxpy_item(args.saxpy, at);
}

SF_KERNEL(saxpy_float4) {
  const Saxpy& saxpy = args.saxpy;
  const u32 first = 4 * thread.global();
  if (first + 4 > saxpy.count) {
    for (u32 at = first; at < saxpy.count; ++at) saxpy_item(saxpy, at);
    return;
  }
  const Float4 x = Four::load(saxpy.x + first).bits;
  const Float4 y = *reinterpret_cast<const Float4*>(saxpy.y + first);
  const f32 a = saxpy.a;
  Four{{multiply_add(a, x.x, y.x), multiply_add(a, x.y, y.y), multiply_add(a, x.z, y.z),
        multiply_add(a, x.w, y.w)}}
      .store(saxpy.out + first);
}

SF_FN f32 item_or_zero(const Reduce& pass, u32 at) {
  return at < pass.count ? pass.items[at] : 0.0f;
}

// The sum of a thread's ITEMS items, which lie a block apart.
template <u32 ITEMS, u32 BLOCK>
SF_FN f32 sum_while_loading(const Reduce& pass, const Thread& thread) {
  f32 sum = 0.0f;
  SF_UNROLL
  for (u32 i = 0; i < ITEMS; ++i)
    sum += item_or_zero(pass, (thread.block() * ITEMS + i) * BLOCK + thread.index());
  return sum;
}

SF_KERNEL(reduce_per_thread) {
  const u32 first = thread.global() * REDUCE_RUN;
  if (first >= args.pass.count) return;
  f32 sum = 0.0f;
  for (u32 at = first; at < smaller(first + REDUCE_RUN, args.pass.count); ++at)
    sum += args.pass.items[at];
  args.pass.sums[thread.global()] = sum;
}

// These three read the block's size at run time, so that the compiler leaves their loops as
// written.
SF_KERNEL(reduce_divergent) {
  SF_SHARED f32 sums[reduce_divergent_block];
  const u32 index = thread.index();
  sums[index] = item_or_zero(args.pass, thread.global());
  for (u32 gap = 1; gap < thread.block_size(); gap *= 2) {
    thread.sync_block();
    if (index % (2 * gap) == 0) sums[index] += sums[index + gap];
  }
  if (index == 0) args.pass.sums[thread.block()] = sums[0];
}

SF_KERNEL(reduce_bank_conflicts) {
  SF_SHARED f32 sums[reduce_bank_conflicts_block];
  sums[thread.index()] = item_or_zero(args.pass, thread.global());
  for (u32 gap = 1; gap < thread.block_size(); gap *= 2) {
    thread.sync_block();
    const u32 at = 2 * gap * thread.index();
    if (at < thread.block_size()) sums[at] += sums[at + gap];
  }
  if (thread.index() == 0) args.pass.sums[thread.block()] = sums[0];
}

SF_KERNEL(reduce_sequential) {
  SF_SHARED f32 sums[reduce_sequential_block];
  const u32 index = thread.index();
  sums[index] = item_or_zero(args.pass, thread.global());
  for (u32 gap = thread.block_size() / 2; gap > 0; gap /= 2) {
    thread.sync_block();
    if (index < gap) sums[index] += sums[index + gap];
  }
  if (index == 0) args.pass.sums[thread.block()] = sums[0];
}

SF_KERNEL(reduce_unrolled) {
  SF_SHARED f32 sums[reduce_unrolled_block];
  const u32 index = thread.index();
  sums[index] = sum_while_loading<REDUCE_UNROLLED_ITEMS, reduce_unrolled_block>(args.pass, thread);
  SF_UNROLL
  for (u32 gap = reduce_unrolled_block / 2; gap > 0; gap /= 2) {
    thread.sync_block();
    if (index < gap) sums[index] += sums[index + gap];
  }
  if (index == 0) args.pass.sums[thread.block()] = sums[0];
}

SF_FN f32 warp_sum(f32 value, const BlockThread& thread) {
  SF_UNROLL
  for (u32 gap = thread.warp_size() / 2; gap > 0; gap /= 2) value += thread.shuffle_xor(value, gap);
  return value;
}

SF_FN void write_block_sum(const Reduce& pass, f32 value, const BlockThread& thread) {
  SF_SHARED f32 warps[MAX_WARPS];
  value = warp_sum(value, thread);
  if (thread.lane() == 0) warps[thread.warp()] = value;
  thread.sync_block();
  if (thread.warp() != 0) return;
  const bool has_warp = thread.lane() < thread.block_size() / thread.warp_size();
  value = warp_sum(has_warp ? warps[thread.lane()] : 0.0f, thread);
  if (thread.lane() == 0) pass.sums[thread.block()] = value;
}

SF_KERNEL(reduce_shuffles) {
  const f32 sum =
      sum_while_loading<REDUCE_SHUFFLED_ITEMS, reduce_shuffles_block>(args.pass, thread);
  write_block_sum(args.pass, sum, thread);
}

template <u32 ITEMS, u32 BLOCK>
SF_FN void sum_vectors(const Reduce& pass, const BlockThread& thread) {
  const u32 first = thread.block() * ITEMS * BLOCK;
  f32 sum = 0.0f;
  if (first + ITEMS * BLOCK <= pass.count) {
    SF_UNROLL
    for (u32 i = 0; i < ITEMS / 4; ++i) {
      const Float4 four = Four::load(pass.items + first + 4 * thread.index() + 4 * i * BLOCK).bits;
      sum += (four.x + four.y) + (four.z + four.w);
    }
  } else {
    for (u32 at = first + thread.index(); at < pass.count; at += BLOCK) sum += pass.items[at];
  }
  write_block_sum(pass, sum, thread);
}

SF_KERNEL(reduce_vectorised) {
  sum_vectors<REDUCE_VECTORISED_ITEMS, reduce_vectorised_block>(args.pass, thread);
}

template <class Change>
SF_FN void change_item(const InPlace& data, u32 at, Change change) {
  if (at < data.count) data.items[at] = change(data.items[at]);
}

SF_KERNEL(pipeline_square) {
  change_item(args.data, thread.global(), [](f32 x) { return x * x; });
}
SF_KERNEL(pipeline_add_one) {
  change_item(args.data, thread.global(), [](f32 x) { return x + 1.0f; });
}
SF_KERNEL(pipeline_root) {
  change_item(args.data, thread.global(), [](f32 x) { return fast_root(x); });
}
