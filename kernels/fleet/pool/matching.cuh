// Dispatch from a pool, by deferred acceptance (Gale and Shapley 1962).
//
// In each round, robots ask for their cheapest task, and a task goes to the cheapest that asks. A
// robot may take over a task that is not yet open from one that is farther from it, which then asks
// again. That leads to the matching of "cheapest pair first", and carries on from step to step.
#pragma once

#include "fleet/jobs.cuh"
#include "fleet/pool/revealing.cuh"

// A price is a distance in parts of a step, above this, which leaves room for discounts.
constexpr u32 BASE_PRICE = 1u << 30;
// Or robots that are equally near would trade a task back and forth.
constexpr u32 MARGIN = PARTS_OF_A_STEP;
// A task's length counts this many times less than the way to it, which is driven empty.
constexpr u32 LENGTH_DIVISOR = 5;
// Robots tend to want the same few tasks, so in late rounds each sees only one share of the pool.
constexpr u32 MIN_SHARE = 16;
SF_FN u32 shares_in(u32 round) { return round < 2 ? 1 : round == 2 ? 8 : 64; }
// Robots that have a task take turns to look for a better one, so that about this many pairs of a
// robot and a slot are looked at in a step. One looks at this many slots at most.
constexpr u32 PAIRS_A_STEP = 1u << 24, MAX_SLOTS_SEEN = 1u << 15;
constexpr u64 SEEKS_NONE = 0, FOUND_NONE = ~u64(0);

// One robot, as dispatch sees it.
struct Seeker {
  const Pool& pool;
  const Run& run;
  u32 number, place, heading, step;

  SF_FN static Seeker of(const Pool& pool, u32 id) {
    const Motion& motion = pool.state.motions[id];
    const Run& run = pool.state.runs[motion.run];
    return {pool, run, id - run.first_robot, motion.place, motion.heading, *pool.state.clock};
  }

  SF_FN bool minds_distance() const { return pool.rule.dispatch >= DISPATCH_NEAREST; }

  SF_FN u32 distance(const PoolTask& task) const {
    if (!minds_distance()) return 0;
    return distance_to(pool.heuristic, pool.grid, task.goal, task.place, place, heading, 0);
  }

  // All of a task's price but the distance to it.
  SF_FN u32 fee(const PoolTask& task) const {
    const u32 age = smaller(step - task.revealed_at, BASE_PRICE / 8);
    if (pool.rule.dispatch == DISPATCH_ROUND_ROBIN) return BASE_PRICE - age;
    if (pool.rule.dispatch == DISPATCH_RANDOM) {
      const u32 draw = scramble(scramble(scramble(u32(run.seed) + step) + number) + task.number);
      return 1 + draw % BASE_PRICE;
    }
    const u32 discount = pool.rule.is_fair ? age - smaller(age, pool.rule.overdue) : 0;
    const u32 length = pool.rule.dispatch == DISPATCH_MATCHING ? task.length / LENGTH_DIVISOR : 0;
    return BASE_PRICE + length - discount;
  }

  // Handing tasks on must end, or one might never be opened and a robot never open one.
  SF_FN bool must_keep(const Holding& holding, const Job& job) const {
    const PoolTask& task = pool.tasks[holding.slot];
    const bool is_open = job.errand != 0;
    if (is_open || pool.rule.dispatch != DISPATCH_MATCHING) return true;
    const u32 longest = step - smaller(task.revealed_at, holding.empty_since);
    return pool.rule.is_fair && longest > 2 * pool.rule.overdue && distance(task) != NO_DISTANCE;
  }

  SF_FN bool has_turn_to_seek() const {
    const u64 pairs = u64(run.robots) * smaller(run.slots, MAX_SLOTS_SEEN);
    return (step + number) % u32(pairs / PAIRS_A_STEP + 1) == 0;
  }
};

SF_FN void take_on(const Pool& pool, u32 id, u32 slot) {
  Job& job = pool.state.jobs[id];
  if (slot == NO_SLOT) {
    if (job.goal == NO_GOAL) return;
    job.order = {job.order.number, 0, {0, 0}}, job.age = 0;
  } else {
    const PoolTask& task = pool.tasks[slot];
    if (job.order.errands != 0 && job.order.stops[1] == task.number) return;
    const Span32 errands = errands_of(pool, task);
    job.order = {job.order.number, errands.count, {errands.first, task.number}};
    job.age = *pool.state.clock - task.revealed_at;
  }
  set_goal(pool.state, pool.lists, id, job);
}

SF_FN void review(const Review& args, u32 id) {
  const Pool& pool = args.pool;
  const Seeker seeker = Seeker::of(pool, id);
  Holding& holding = pool.holdings[id];
  if (args.round == 0 && seeker.number == 0) count_revealed(pool, pool.state.motions[id].run);
  if (holding.slot != NO_SLOT && pool.tasks[holding.slot].holder != seeker.number + 1) {
    holding.slot = NO_SLOT;
  }
  if (args.round == DISPATCH_ROUNDS) return take_on(pool, id, holding.slot);

  u64& choice = pool.choices[id];
  // A robot that found nothing in the last round will find little in this one.
  const bool has_given_up = args.round != 0 && choice == FOUND_NONE;
  if (holding.slot == NO_SLOT) {
    const bool works = pool.rule.is_fair || u64(seeker.number) * 1000 <
                                                u64(seeker.run.robots) * seeker.run.habits.working;
    choice = works && !has_given_up ? FOUND_NONE : SEEKS_NONE;
    return;
  }
  if (args.round != 0 && choice == SEEKS_NONE) return;
  PoolTask& task = pool.tasks[holding.slot];
  const bool keeps = seeker.must_keep(holding, pool.state.jobs[id]);
  const u32 distance = keeps ? 0 : seeker.distance(task);
  task.to_beat = distance - smaller(distance, MARGIN);
  const bool seeks = !keeps && args.round == 0 && seeker.has_turn_to_seek();
  choice = seeks ? u64(seeker.fee(task) + task.to_beat) << 32 : SEEKS_NONE;
  if (seeks) choice |= NO_SLOT;
}

SF_FN void choose(const Choose& args, u32 id, u32 lane) {
  const Pool& pool = args.pool;
  u64 best = atomic_load(pool.choices + id);
  if (best == SEEKS_NONE) return;
  const Seeker seeker = Seeker::of(pool, id);
  const Run& run = seeker.run;
  const auto consider = [&](u32 index) {
    const PoolTask& task = pool.tasks[run.first_slot + index];
    if (task.holder != 0 && (task.to_beat == 0 || args.round + 1 == DISPATCH_ROUNDS)) return;
    const u32 to_beat = task.holder != 0 ? task.to_beat : ~0u, fee = seeker.fee(task);
    const u32 least =
        seeker.minds_distance() ? manhattan(seeker.place, task.place) * PARTS_OF_A_STEP : 0;
    if (least >= to_beat || fee + least > best >> 32) return;
    const u32 distance = seeker.distance(task);
    // It takes a task that it cannot reach only as a last resort, and is then reported.
    if (distance == NO_DISTANCE && args.round != 0) return;
    if (distance < to_beat) best = smaller(best, u64(fee + distance) << 32 | index);
  };
  if (pool.rule.dispatch == DISPATCH_ROUND_ROBIN) {
    for (u64 index = seeker.number; lane == 0 && index < run.slots; index += run.robots)
      consider(u32(index));
  } else {
    const u32 shares = larger(smaller(shares_in(args.round), run.slots / MIN_SHARE),
                              (run.slots - 1) / MAX_SLOTS_SEEN + 1);
    const u32 share = scramble(scramble(seeker.step + args.round) + seeker.number) % shares;
    const u32 first = u32(u64(run.slots) * share / shares),
              end = u32(u64(run.slots) * (share + 1) / shares);
    for (u32 index = first + lane; index < end; index += args.lanes) consider(index);
  }
  atomic_min(pool.choices + id, best);
}

// The slot that a robot asks for, and its bid, of which the highest wins.
struct Request {
  u32 slot;
  u64 bid;
};

SF_FN Request request_of(const Pool& pool, u32 id) {
  const u64 choice = pool.choices[id];
  if (choice == SEEKS_NONE || u32(choice) == NO_SLOT) return {NO_SLOT, 0};
  const Run& run = pool.state.runs[pool.state.motions[id].run];
  return {run.first_slot + u32(choice), ~(choice >> 32 << 32 | (id - run.first_robot))};
}

SF_FN void bid_for_task(const Pool& pool, u32 id) {
  const auto [slot, bid] = request_of(pool, id);
  if (slot != NO_SLOT) atomic_max(pool.bids + slot, bid);
}

SF_FN void award_task(const Pool& pool, u32 id) {
  const auto [slot, bid] = request_of(pool, id);
  if (slot == NO_SLOT || atomic_load(pool.bids + slot) != bid) return;
  atomic_store(pool.bids + slot, u64(0));
  const u32 holder = u32(~bid) + 1;
  u32& held = pool.holdings[id].slot;
  // Another robot may be taking that one over.
  if (held != NO_SLOT) atomic_compare_exchange(&pool.tasks[held].holder, holder, 0u);
  atomic_store(&pool.tasks[slot].holder, holder);
  held = slot;
}
