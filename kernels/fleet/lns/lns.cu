// Windowed large-neighbourhood search (Li et al. 2021; Jiang et al. 2024).
//
// Every robot holds a plan over the window that collides with no other, and each round swaps some
// for others that lower the sum of what robots lose. So any number of rounds gives a legal step.
#include "abi/fleet_lns.h"
#include "fleet/lns/preparing.cuh"
#include "fleet/lns/rounds.cuh"

SF_KERNEL(lns_prepare) {
  if (thread.global() < args.lns.planner.state.count) prepare_trip(args, thread.global());
}

SF_KERNEL(lns_extend) {
  if (thread.global() < args.lns.planner.state.count) extend_trip(args.lns, thread.global());
}

// Searches branch too differently to share a warp.
SF_KERNEL(lns_search) {
  SF_SHARED Group group;
  SF_SHARED SearchRoom room;
  search_group(args.lns, thread.global(), args.round, group, room);
}

SF_KERNEL(lns_commit) {
  const u32 attempts = args.lns.planner.state.count * args.lns.rule.attempts;
  if (thread.global() < attempts) commit_group(args.lns, thread.global(), args.round);
}
