// One robot's search for a chain of pushes: priority inheritance with backtracking (PIBT, Okumura
// et al. 2022), over plans of several steps as in EPIBT (Yukhnevich and Andreychuk 2025).
//
// A chain is the robot's own better plan, which collides with at most one robot, then that robot's
// new plan, and so on until one collides with nobody. The search changes nothing but bids, so all
// robots search at once. One thread can do it, or a warp with a lane for each option.
#pragma once

#include "fleet/planning/chains.cuh"
#include "fleet/planning/options.cuh"

// A robot of the chain, and the option that it is trying.
template <u32 HORIZON>
struct Link {
  u32 robot, option;
  u32 places[HORIZON + 1];
  // A bit for each earlier link that is near enough to meet it, and for each option left to try.
  u32 near, untried;
};

constexpr u32 BLOCKED = ~0u;

struct Pick {
  // The lowest is taken. Its last five bits are the option's index.
  u32 key;
  u32 option, displaced, displaced_place;
};

struct ThreadGroup {
  static constexpr bool IN_ORDER = true;
  // For each link, room for the options of a robot that has not listed them.
  u32 (*lists)[MAX_OPTIONS];
  template <u32 HORIZON>
  SF_FN void prepare(const Planner& planner, u32 robot, u32 link) const {
    if (planner.bearings[robot].is_cruising) list_cruising<HORIZON>(planner, robot, lists[link]);
  }
  SF_FN const u32* options(const Planner& planner, u32 robot, u32 link) const {
    return planner.bearings[robot].is_cruising ? lists[link] : options_of(planner, robot);
  }
  SF_FN u32 lane() const { return 0; }
  SF_FN u32 lanes() const { return 1; }
  SF_FN void sync() const {}
  SF_FN Pick best(Pick pick, bool) const { return pick; }
  template <class Test>
  SF_FN u32 mask(u32 count, Test test) const {
    u32 bits = 0;
    for (u32 index = 0; index < count; ++index) bits |= u32(test(index)) << index;
    return bits;
  }
};

struct WarpGroup {
  static constexpr bool IN_ORDER = false;
  BlockThread thread;
  template <u32 HORIZON>
  SF_FN void prepare(const Planner&, u32, u32) const {}
  SF_FN const u32* options(const Planner& planner, u32 robot, u32) const {
    return options_of(planner, robot);
  }
  SF_FN u32 lane() const { return thread.lane(); }
  SF_FN u32 lanes() const { return thread.warp_size(); }
  SF_FN void sync() const { thread.sync_warp(); }
  SF_FN Pick best(Pick pick, bool keys_are_indices) const {
    u32 key = pick.key;
    if (keys_are_indices) {
      const u64 found = thread.ballot(key != BLOCKED);
      key = found ? trailing_zeros(found) : BLOCKED;
    } else {
      SF_UNROLL
      for (u32 mask = 1; mask < lanes(); mask *= 2)
        key = smaller(key, thread.shuffle_xor(key, mask));
    }
    const u32 from = key & 31;
    return {key, thread.shuffle(pick.option, from), thread.shuffle(pick.displaced, from),
            thread.shuffle(pick.displaced_place, from)};
  }
  template <class Test>
  SF_FN u32 mask(u32 count, Test test) const {
    return u32(thread.ballot(lane() < count && test(lane())));
  }
};

template <u32 HORIZON>
SF_FN void trace(const FleetGrid& grid, u32 place, u32 plan, u32 (&places)[HORIZON + 1]) {
  places[0] = place;
  SF_UNROLL
  for (u32 step = 0; step < HORIZON; ++step) {
    places[step + 1] = after_move(grid, places[step], move_at(plan, step));
  }
}

// Whom a plan would displace, plus one. Robots of the chain count with their new plans.
template <u32 HORIZON>
SF_FN u32 displaced_by(const RunCells& cells, const Link<HORIZON>* chain, u32 self, u32 near,
                       const u32 (&places)[HORIZON + 1]) {
  const auto meets = [&](const Link<HORIZON>& link) {
    bool found = false;
    SF_UNROLL
    for (u32 step = 1; step <= HORIZON; ++step) {
      found |= (link.places[step] == places[step]) |
               ((link.places[step] == places[step - 1]) & (link.places[step - 1] == places[step]));
    }
    return found;
  };
  u32 holders[2 * HORIZON];
  SF_UNROLL
  for (u32 step = 1; step <= HORIZON; ++step) {
    const u32* reserved = cells.at(places[step]);
    const u32 comes_here = cells.at(places[step - 1])[step];
    holders[2 * step - 2] = reserved[step];
    holders[2 * step - 1] = reserved[step - 1] == comes_here ? comes_here : NOBODY;
  }
  const auto forget = [&](u32 robot) {
    SF_UNROLL
    for (u32& holder : holders) holder = holder == robot + 1 ? NOBODY : holder;
  };
  for (; near != 0; near &= near - 1) {
    const Link<HORIZON>& link = chain[trailing_zeros(near)];
    if (meets(link)) return BLOCKED;
    forget(link.robot);
  }
  forget(self);
  u32 displaced = NOBODY;
  SF_UNROLL
  for (const u32 holder : holders) displaced = larger(displaced, holder);
  bool is_alone = true;
  SF_UNROLL
  for (const u32 holder : holders) is_alone &= (holder == NOBODY) | (holder == displaced);
  return is_alone ? displaced : BLOCKED;
}

template <u32 HORIZON, class Group>
struct PibtSearch {
  const Planner& planner;
  Group group;
  Link<HORIZON>* chain;
  RunCells cells;
  Intent root;
  // In a packed crowd, robots' own wishes lead the search ever farther away and never to a free
  // cell. So a robot that is held up asks each robot to change only its last move, and weighs what
  // that costs against how near it leads back to itself, which closes a loop.
  bool seeks_loop;
  u32 depth, visits_left, root_cost;

  // Of pushing the robot at a place: a square cell of distance from the root counts as a step lost.
  SF_FN u32 loop_price(u32 place, u32 loss) const {
    const u32 x = difference(column_of(place), column_of(root.place));
    const u32 y = difference(row_of(place), row_of(root.place));
    return ((x * x + y * y + 1) * STEP + smaller(loss, u32(DEAD_END_COST))) / 4;
  }

  // The option that the last link should try next.
  SF_FN Pick pick() const {
    const Link<HORIZON>& link = chain[depth];
    const u32* options = group.options(planner, link.robot, depth);
    const u32 worst = depth == 0 ? root_cost : cost_of(NO_OPTION);
    const bool may_push = visits_left != 0 && depth + 1 < MAX_CHAIN;
    const bool by_rank = !closes_loop();
    const u32 kept = seeks_loop ? planner.intents[link.robot].plan : 0;
    Pick best{BLOCKED, 0, NOBODY, 0};
    const u32 first = Group::IN_ORDER ? trailing_zeros(link.untried) : group.lane();
    for (u32 index = first; index < planner.rule.options; index += group.lanes()) {
      const u32 option = options[index];
      if (cost_of(option) >= worst) break;
      if (!(link.untried >> index & 1)) continue;
      if (seeks_loop && ((option ^ kept) & ((1u << 3 * (HORIZON - 1)) - 1)) != 0) continue;
      u32 places[HORIZON + 1];
      trace<HORIZON>(planner.grid, link.places[0], option, places);
      // On a roadmap no loop can move.
      if (planner.grid.is_roadmap && depth > 0 && places[1] == root.place) continue;
      Pick next{index, option, displaced_by<HORIZON>(cells, chain, link.robot, link.near, places),
                0};
      if (next.displaced == BLOCKED) continue;
      if (next.displaced != NOBODY) {
        if (!may_push) continue;
        const Intent other = planner.intents[next.displaced - 1];
        if (other.lock > root.priority) continue;
        next.displaced_place = other.place;
        if (!by_rank)
          next.key |= loop_price(other.place, cost_of(option) - cost_of(options[0])) << 5;
      }
      if (next.key < best.key) best = next;
      if (Group::IN_ORDER && best.key < 32) break;
    }
    return group.best(best, by_rank);
  }

  // Such a link takes a free cell if it can, and else pushes toward the root.
  SF_FN bool closes_loop() const { return seeks_loop && depth > 0; }

  // Whether it has found a chain, which then ends at `depth`.
  SF_FN bool run(u32 id) {
    if (group.lane() == 0) chain[0] = {id, 0, {root.place}, 0, ~0u};
    group.template prepare<HORIZON>(planner, id, 0);
    // A plan made for an earlier goal may not be an option any more.
    const u32* options = group.options(planner, id, 0);
    const u32 held = group.mask(
        planner.rule.options, [&](u32 index) { return (options[index] & PLAN_BITS) == root.plan; });
    root_cost = cost_of(held ? options[trailing_zeros(held)] : NO_OPTION);
    for (;;) {
      group.sync();
      const Pick next = pick();
      if (next.key == BLOCKED) {
        if (depth == 0) return false;
        // Once the search is spent, the robot takes what it can have without pushing.
        depth = visits_left ? depth - 1 : 0;
        continue;
      }
      const u32 near = next.displaced == NOBODY ? 0 : group.mask(depth + 1, [&](u32 index) {
        return planner.grid.is_roadmap ||
               manhattan(chain[index].places[0], next.displaced_place) <= 2 * HORIZON;
      });
      if (group.lane() == 0) {
        Link<HORIZON>& link = chain[depth];
        link.option = next.option;
        const u32 index = next.key & 31;
        link.untried &= closes_loop() ? ~(1u << index) : ~1u << index;
        trace<HORIZON>(planner.grid, link.places[0], next.option, link.places);
        if (next.displaced != NOBODY) {
          chain[depth + 1] = {next.displaced - 1, 0, {next.displaced_place}, near, ~0u};
        }
      }
      if (next.displaced == NOBODY) return true;
      ++depth, --visits_left;
      group.template prepare<HORIZON>(planner, next.displaced - 1, depth);
    }
  }
};

// Searches for a robot, and bids for the cells of what it finds.
template <u32 HORIZON, class Group>
SF_FN void propose(const Planner& planner, Group group, Link<HORIZON>* chain, u32 id, u32 round) {
  const Intent own = planner.intents[id];
  const u32 run = planner.state.motions[id].run, delay = planner.state.courses[id].delay;
  const RunCells cells(planner, run);
  const bool seeks_loop =
      !planner.grid.is_roadmap && delay >= planner.state.runs[run].habits.delay_before_loops;
  PibtSearch<HORIZON, Group> search{planner, group,      chain, cells,
                                    own,     seeks_loop, 0,     planner.rule.search};
  const bool found = search.run(id);
  group.sync();

  const u32 first_robot = planner.state.runs[run].first_robot;
  const u64 bid = bid_of(planner, own.priority, id - first_robot, round);
  if (group.lane() == 0) {
    planner.proposals[id] = u8(found ? search.depth + 1 : GAVE_UP);
    // Or a weaker robot could push it in this round, before it stands firm.
    if (!found) atomic_max(cells.claims + cells.cell(own.place), bid);
  }
  for (u32 index = group.lane(); found && index <= search.depth; index += group.lanes()) {
    const Link<HORIZON>& link = chain[index];
    chain_link(planner, id, index) =
        (link.robot - first_robot) << LINK_SHIFT | (link.option & LINK_PLAN);
    SF_UNROLL
    for (u32 step = 0; step <= HORIZON; ++step) {
      if (step == 0 || link.places[step] != link.places[step - 1]) {
        atomic_max(cells.claims + cells.cell(link.places[step]), bid);
      }
    }
  }
  group.sync();
}

// False for a robot that is content, has given up, or has been pushed by a stronger one.
SF_FN bool has_to_search(const Planner& planner, u32 id) {
  if (id >= planner.state.count || planner.proposals[id] == SETTLED) return false;
  const Intent& own = planner.intents[id];
  if (own.lock >= own.priority) planner.proposals[id] = SETTLED;
  return own.lock < own.priority;
}

template <u32 HORIZON>
SF_FN void propose_serial(const Planner& planner, u32 id, u32 round) {
  Link<HORIZON> chain[MAX_CHAIN];
  u32 lists[MAX_CHAIN][MAX_OPTIONS];
  propose<HORIZON>(planner, ThreadGroup{lists}, chain, id, round);
}

// A warp searches for each of its robots in turn.
template <u32 HORIZON>
SF_FN void propose_by_warp(const ProposeByWarp& args, BlockThread thread, Link<3>* room) {
  const u32 warps = thread.block_size() / thread.warp_size();
  const u32 first = (thread.block() * warps + thread.warp()) * args.robots_per_warp;
  const bool searches =
      thread.lane() < args.robots_per_warp && has_to_search(args.planner, first + thread.lane());
  Link<HORIZON>* chain = reinterpret_cast<Link<HORIZON>*>(room + thread.warp() * MAX_CHAIN);
  for (u64 rest = thread.ballot(searches); rest != 0; rest &= rest - 1) {
    propose<HORIZON>(args.planner, WarpGroup{thread}, chain, first + trailing_zeros(rest),
                     args.round);
  }
}
