// Sample sort (Frazer and McKellar 1970), with buckets so small that counting ranks their keys. The
// sample is sorted in the same way. Unlike a radix sort it takes one pass however long the keys
// are, and its threads need not cooperate.
#pragma once

#include "common/random.cuh"
#include "nbody/tree/morton.cuh"

// At random, since a fixed stride could fall in step with bodies on a lattice.
SF_KERNEL(tree_sort_sample) {
  const u32 index = thread.global();
  if (index >= args.samples) return;
  args.sample[index] = args.keys[index * SORT_BUCKET + random_bits(0, index) % SORT_BUCKET];
}

SF_KERNEL(tree_sort_count) {
  if (thread.global() >= args.count) return;
  const MortonKey key = args.keys[thread.global()];
  u32 bucket = 0;
  for (u32 left = args.samples + 1; left > 1; left -= left / 2) {
    const u32 middle = bucket + left / 2;
    bucket = args.sample[middle - 1] < key ? middle : bucket;
  }
  args.places[thread.global()] = {bucket, atomic_add(args.counts + bucket, 1u)};
}

SF_KERNEL(tree_sort_scatter) {
  if (thread.global() >= args.count) return;
  const BucketPlace place = args.places[thread.global()];
  const u32 to = args.starts[place.bucket] + place.place;
  args.scattered[to] = args.keys[thread.global()];
  args.buckets[to] = place.bucket;
}

SF_KERNEL(tree_sort_rank) {
  if (thread.global() >= args.count) return;
  if (thread.global() == 0) ++*args.scans;
  const MortonKey key = args.scattered[thread.global()];
  const u32 bucket = args.buckets[thread.global()];
  const u32 first = args.starts[bucket], end = args.starts[bucket + 1];
  u32 place = first;
  SF_UNROLL_BY(4)
  for (u32 other = first; other < end; ++other) {
    const MortonKey rival = args.scattered[other];
    place += rival < key;
  }
  args.keys[place] = key;
}
