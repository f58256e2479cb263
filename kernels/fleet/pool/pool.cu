// The demand and the dispatch of a problem whose tasks wait in a pool.
#include "abi/fleet_pool.h"
#include "fleet/pool/matching.cuh"

SF_KERNEL(pool_retire) {
  if (thread.global() < args.pool.state.count) retire_task(args.pool, thread.global());
}

SF_KERNEL(pool_reveal) {
  if (thread.global() < args.pool.slots) reveal_task(args.pool, thread.global());
}

SF_KERNEL(pool_review) {
  if (thread.global() < args.pool.state.count) review(args, thread.global());
}

SF_KERNEL(pool_choose) {
  const u32 id = thread.global() / args.lanes;
  if (id < args.pool.state.count) choose(args, id, thread.global() % args.lanes);
}

SF_KERNEL(pool_bid) {
  if (thread.global() < args.pool.state.count) bid_for_task(args.pool, thread.global());
}

SF_KERNEL(pool_award) {
  if (thread.global() < args.pool.state.count) award_task(args.pool, thread.global());
}

SF_KERNEL(pool_census) {
  if (thread.global() >= args.pool.slots) return;
  const u32 age = *args.pool.state.clock - args.pool.tasks[thread.global()].revealed_at;
  if (age > atomic_load(&args.stats->oldest_open)) atomic_max(&args.stats->oldest_open, age);
  if (age > atomic_load(&args.stats->oldest_ever)) atomic_max(&args.stats->oldest_ever, age);
}
