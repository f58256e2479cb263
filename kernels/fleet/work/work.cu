// A step under timed motion begins with dispatch: duties advance, orders are auctioned, and desks
// call robots to their bays. It ends with demand.
#include "abi/fleet_work.h"
#include "fleet/work/bidding.cuh"
#include "fleet/work/lines.cuh"

SF_KERNEL(work_advance) {
  if (thread.global() < args.works.timed.state.count) advance(args.works, thread.global());
}

SF_KERNEL(work_release) { release_orders(args.works, thread.global()); }

SF_KERNEL(work_bid) {
  if (thread.global() < args.works.timed.state.count) bid(args.works, thread.global());
}

SF_KERNEL(work_award) {
  if (thread.global() < args.works.timed.state.count) award(args.works, thread.global());
}

SF_KERNEL(work_call) {
  if (thread.global() >= args.count) return;
  const Works& works = args.works;
  const u32 desks = works.rule.desk_count;
  if (thread.global() % desks == 0) works.backlogs[thread.global() / desks].seekers = 0;
  attend_desk(works, thread.global());
}
