// A round of the search: groups are planned side by side against the same reservations, and then
// bid for what they change. Those that win all their bids cannot collide, and are adopted.
#pragma once

#include "fleet/lns/astar.cuh"

// A smaller loss may be the tables' rounding.
constexpr i32 LEAST_DELAY = 3 * STEP_COST / 8;
// The nodes that a group may expand. A round lasts as long as its slowest group.
constexpr u32 GROUP_BUDGET = 400;
// A group plans only the window's last steps again, as that is cheap: at least this many, and up to
// the other number more.
constexpr u32 LEAST_REPLANNED = 4, MORE_REPLANNED = 20;
constexpr u32 URGENT_ROUNDS = 2;
// The price of displacing a robot is this, doubled up to three times.
constexpr u32 LEAST_PRICE = STEP_COST / 4;

// One attempt on one robot.
struct Attempt {
  const Lns& lns;
  u32 index, root, run, round;

  SF_FN Attempt(const Lns& lns, u32 index, u32 round)
      : lns(lns),
        index(index),
        root(index / lns.rule.attempts),
        run(lns.planner.state.motions[root].run),
        round(round) {}

  // Within its run, so that a run in a batch is the run alone.
  SF_FN u32 number() const {
    return index - lns.planner.state.runs[run].first_robot * lns.rule.attempts;
  }
  SF_FN Replan* replans() const { return lns.replans + u64(index) * lns.rule.group; }

  // The root's plan was made for its last goal, so all of it is tried again, and first of all.
  SF_FN bool is_urgent() const {
    return round < URGENT_ROUNDS &&
           lns.planner.state.jobs[root].goal_since == *lns.planner.state.clock;
  }

  SF_FN u32 luck() const {
    const u32 seed = u32(lns.planner.state.runs[run].seed);
    return scramble(scramble(scramble(scramble(seed) + *lns.planner.state.clock) + round) +
                    number());
  }

  // Later steps and rounds outbid earlier ones, so claims need no clearing between them.
  SF_FN u64 bid(u32 merit) const {
    const u64 step = *lns.planner.state.clock & ((1u << CLAIM_STEP_BITS) - 1);
    return ((step << ROUND_BITS | round) << 16 | merit) << GROUP_BITS | number();
  }

  // Visits the claim of the robot, and of each cell and edge that is new in its plan. What it
  // keeps, another group can take only by claiming the robot.
  template <class Visit>
  SF_FN void for_each_claim(const Replan& replan, u64 old_plan, Visit visit) const {
    const Planner& planner = lns.planner;
    const RunCells cells(planner, run);
    const auto claims = [&](u32 place, u32 step) {
      return lns.step_claims + 2 * (cells.at(place) + step - planner.reservations);
    };
    visit(lns.robot_claims + replan.robot);
    u32 place = lns.trips[replan.robot].place, old_place = place;
    for (u32 step = 1; step <= planner.rule.horizon; ++step) {
      const u32 next = after_move(place, move_at(replan.plan, step - 1));
      const u32 old_next = after_move(old_place, move_at(old_plan, step - 1));
      if (next != old_next) visit(claims(next, step));
      if (next != place && (next != old_next || place != old_place))
        visit(claims(smaller(place, next), step) + 1);
      place = next, old_place = old_next;
    }
  }
};

// Adds the plan that ends in a node to its group, and the robots that it displaces. Returns it.
SF_FN u64 join(Group& group, const SearchRoom& room, const RunCells& cells, u32 last,
               u32 kept_steps) {
  u64 plan = 0;
  u32* path = group.paths[group.planned++];
  const u32 window = room.nodes[last].step;
  for (u32 index = last; index != NO_NODE; index = room.nodes[index].parent) {
    const Node& node = room.nodes[index];
    path[node.step] = node.stance.place;
    group.sketches[node.step] |= Group::bit_of(node.stance.place);
    if (node.step != kept_steps) plan |= u64(node.move) << 3 * (node.step - 1);
  }
  for (u32 step = kept_steps + 1; step <= window && room.nodes[last].displacements != 0; ++step) {
    for (const u32 holder : Collisions(cells, path[step - 1], path[step], step).holders) {
      if (holder != NOBODY && group.index_of(holder - 1) == group.size)
        group.robots[group.size++] = holder - 1;
    }
  }
  return plan;
}

// Plans the root again, and then all who are displaced. None may lose more than those before it
// have gained. Returns the sum's gain, or less than zero if there is no such set of new plans.
SF_FN i32 replan_group(const Attempt& attempt, u32 luck, Group& group, SearchRoom& room) {
  const Lns& lns = attempt.lns;
  const Planner& planner = lns.planner;
  const RunCells cells(planner, attempt.run);
  const u32 window = planner.rule.horizon, price = LEAST_PRICE << (luck >> 8 & 3);
  u32 kept_steps = window - smaller(window, LEAST_REPLANNED + (luck >> 10) % MORE_REPLANNED);
  if (attempt.is_urgent()) kept_steps = 0;
  group.size = 1, group.planned = 0, group.robots[0] = attempt.root;
  for (u32 step = 0; step <= window; ++step) group.sketches[step] = 0;

  i32 gain = 0;
  bool is_changed = false;
  for (u32 budget = GROUP_BUDGET; group.planned < group.size;) {
    const u32 member = group.planned, robot = group.robots[member];
    const Itinerary itinerary(planner, lns.trips[robot], lns.rule.wait_surcharge);
    const Trip& trip = itinerary.trip;
    const u64 old_plan = planner.state.courses[robot].plan;
    Stance start = itinerary.follow(old_plan, kept_steps);
    while (member == 0 && kept_steps != 0 && trip.loss - itinerary.loss(start) < LEAST_DELAY) {
      start = itinerary.follow(old_plan, kept_steps /= 2);
    }
    const u32 max_displacements = smaller(lns.rule.group - group.size, member == 0 ? 2u : 1u);
    WindowSearch search{lns,
                        cells,
                        itinerary,
                        group,
                        room,
                        trip.loss + gain / trip.weight,
                        max_displacements,
                        price,
                        scramble(luck + member),
                        kept_steps};
    const u32 last = search.run(start, budget);
    if (last == NO_NODE) return -1;
    const i32 loss = itinerary.loss(room.nodes[last].stance);
    const u64 plan =
        (old_plan & ((u64(1) << 3 * kept_steps) - 1)) | join(group, room, cells, last, kept_steps);
    attempt.replans()[member] = {plan, robot, loss};
    is_changed |= plan != old_plan;
    gain += (trip.loss - loss) * trip.weight;
  }
  return is_changed ? gain : -1;
}

SF_FN void search_group(const Lns& lns, u32 index, u32 round, Group& group, SearchRoom& room) {
  const Planner& planner = lns.planner;
  lns.proposals[index].members = 0;
  const Trip& root = lns.trips[index / lns.rule.attempts];
  if (root.loss < LEAST_DELAY || root.weight == 0) return;
  const Attempt attempt(lns, index, round);
  const u32 luck = attempt.luck();
  if (luck % 256 >= lns.rule.keenness && !attempt.is_urgent()) return;
  // Plans that are as good as the old ones are taken too, since they open other ways.
  const i32 gain = replan_group(attempt, luck, group, room);
  if (gain < 0) return;
  const u32 merit = smaller(u32(gain) / BUCKET_COST, 0xFFFFu);
  lns.proposals[index] = {group.size, merit};
  const u64 bid = attempt.bid(merit);
  for (u32 member = 0; member < group.size; ++member) {
    const Replan replan = attempt.replans()[member];
    attempt.for_each_claim(replan, planner.state.courses[replan.robot].plan,
                           [&](u64* claim) { atomic_max(claim, bid); });
  }
}

SF_FN void commit_group(const Lns& lns, u32 index, u32 round) {
  const Planner& planner = lns.planner;
  const auto [members, merit] = lns.proposals[index];
  if (members == 0) return;
  const Attempt attempt(lns, index, round);
  const Replan* replans = attempt.replans();
  const u64 bid = attempt.bid(merit);
  // Until it has its robots, another group may be changing their plans.
  for (u32 member = 0; member < members; ++member) {
    if (lns.robot_claims[replans[member].robot] != bid) return;
  }
  const auto plan_of = [&](u32 member) -> u64& {
    return planner.state.courses[replans[member].robot].plan;
  };
  bool has_won = true;
  for (u32 member = 0; member < members && has_won; ++member) {
    attempt.for_each_claim(replans[member], plan_of(member),
                           [&](u64* claim) { has_won &= *claim == bid; });
  }
  if (!has_won) return;

  const RunCells cells(planner, attempt.run);
  for (u32 member = 0; member < members; ++member) {
    cells.reserve(lns.trips[replans[member].robot].place, plan_of(member), planner.rule.horizon,
                  NOBODY);
  }
  for (u32 member = 0; member < members; ++member) {
    const Replan replan = replans[member];
    Trip& trip = lns.trips[replan.robot];
    cells.reserve(trip.place, replan.plan, planner.rule.horizon, replan.robot + 1);
    plan_of(member) = replan.plan, trip.loss = replan.loss;
  }
}
