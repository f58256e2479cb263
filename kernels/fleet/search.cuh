// One robot's search for a chain of pushes: priority inheritance with backtracking (PIBT, Okumura
// et al. 2022), over plans of several steps as in EPIBT (Yukhnevich and Andreychuk 2025).
//
// A chain is the robot's own better plan, which collides with at most one robot, then that robot's
// new plan, and so on until one collides with nobody. The search changes nothing but bids, so all
// robots search at once. One thread can do it, or a warp with a lane for each option.
#pragma once

#include "fleet/chains.cuh"
#include "fleet/yielding.cuh"

// A robot of the chain, and the option that it is trying.
template <u32 HORIZON>
struct Link {
  u32 robot, option, index;
  u32 places[HORIZON + 1];
  // A bit for each earlier link that is near enough to meet it, and for each option left to try.
  u32 near, untried;
};

constexpr u32 BLOCKED = ~0u;
constexpr u32 DELAY_BEFORE_LOOPS = 30;

struct Pick {
  // The lowest is taken. Its last five bits are the option's index.
  u32 key;
  u32 option, displaced, displaced_place;
};

struct OneThread {
  static constexpr bool IN_ORDER = true;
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

struct OneWarp {
  static constexpr bool IN_ORDER = false;
  BlockThread thread;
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
SF_FN void trace(u32 place, u32 plan, u32 (&places)[HORIZON + 1]) {
  places[0] = place;
  SF_UNROLL
  for (u32 step = 0; step < HORIZON; ++step) {
    places[step + 1] = after_move(places[step], move_at(plan, step));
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
  const FleetState& state;
  Group group;
  Link<HORIZON>* chain;
  RunCells cells;
  Intent root;
  // In a packed crowd, robots' own wishes lead the search ever farther away and never to a free
  // cell. So a robot that is held up asks on every other step for one late move from each robot,
  // and for those that lead back to itself, which closes a loop.
  bool seeks_loop;
  u32 depth, visits_left;

  // The option that the last link should try next.
  SF_FN Pick pick() const {
    const Link<HORIZON>& link = chain[depth];
    const u32* options = state.options + u64(link.robot) * state.rule.options;
    const u32 worst = depth == 0 ? cost_of(root.choice) : cost_of(NO_OPTION);
    const bool may_push = visits_left != 0 && depth + 1 < MAX_CHAIN;
    const bool by_rank = !closes_loop();
    Pick best{BLOCKED, 0, NOBODY, 0};
    const u32 first = Group::IN_ORDER ? trailing_zeros(link.untried) : group.lane();
    for (u32 index = first; index < state.rule.options; index += group.lanes()) {
      const u32 option = options[index];
      if (cost_of(option) >= worst) break;
      if (!(link.untried >> index & 1)) continue;
      if (seeks_loop && (option & ((1u << 3 * (HORIZON - 1)) - 1)) != 0) continue;
      u32 places[HORIZON + 1];
      trace<HORIZON>(link.places[0], option, places);
      Pick next{index, option, displaced_by<HORIZON>(cells, chain, link.robot, link.near, places),
                0};
      if (next.displaced == BLOCKED) continue;
      if (next.displaced != NOBODY) {
        if (!may_push) continue;
        const Intent other = state.intents[next.displaced - 1];
        if (other.lock > root.priority) continue;
        next.displaced_place = other.place;
        const i32 x = i32(column_of(other.place)) - i32(column_of(root.place));
        const i32 y = i32(row_of(other.place)) - i32(row_of(root.place));
        if (!by_rank) next.key |= u32(x * x + y * y + 1) << 5;
      }
      if (next.key < best.key) best = next;
      if (Group::IN_ORDER && best.key < 32) break;
    }
    return group.best(best, by_rank);
  }

  // Such a link takes a free cell if it can, and else pushes toward the root.
  SF_FN bool closes_loop() const { return seeks_loop && depth > 0; }

  // A queue in a passage that is too long for one chain has to be moved from its far end.
  SF_FN void request_yield_if_queued() const {
    const auto is_narrow = [&](u32 index) {
      return index < MAX_CHAIN / 2 || is_passage(flags_of(state.grid, chain[index].places[0]));
    };
    if (group.mask(MAX_CHAIN, is_narrow) != ~0u || group.lane() != 0) return;
    const u32 direction = move_at(chain[depth - 1].option, HORIZON - 1) - 1;
    atomic_max(state.yield_requests + chain[depth].robot,
               yield_request_of(root.priority, direction & 3));
  }

  // Whether it has found a chain, which then ends at `depth`.
  SF_FN bool run(u32 id) {
    if (group.lane() == 0) chain[0] = {id, 0, 0, {root.place}, 0, ~0u};
    for (;;) {
      group.sync();
      const Pick next = pick();
      if (next.key == BLOCKED) {
        if (depth == 0) return false;
        if (seeks_loop && depth + 1 == MAX_CHAIN) request_yield_if_queued();
        // Once the search is spent, the robot takes what it can have without pushing.
        depth = visits_left ? depth - 1 : 0;
        continue;
      }
      const u32 near = next.displaced == NOBODY ? 0 : group.mask(depth + 1, [&](u32 index) {
        return steps_apart(chain[index].places[0], next.displaced_place) <= 2 * HORIZON;
      });
      if (group.lane() == 0) {
        Link<HORIZON>& link = chain[depth];
        link.option = next.option;
        link.index = next.key & 31;
        link.untried &= closes_loop() ? ~(1u << link.index) : ~1u << link.index;
        trace<HORIZON>(link.places[0], next.option, link.places);
        if (next.displaced != NOBODY) {
          chain[depth + 1] = {next.displaced - 1, 0, 0, {next.displaced_place}, near, ~0u};
        }
      }
      if (next.displaced == NOBODY) return true;
      ++depth, --visits_left;
    }
  }
};

// Searches for a robot, and bids for the cells of what it finds.
template <u32 HORIZON, class Group>
SF_FN void propose(const FleetState& state, Group group, Link<HORIZON>* chain, u32 id, u32 round) {
  const Intent own = state.intents[id];
  const u32 run = state.robots[id].run, delay = state.robots[id].delay;
  const RunCells cells(state, run);
  const bool seeks_loop = delay >= DELAY_BEFORE_LOOPS && delay % 2 == 0;
  PibtSearch<HORIZON, Group> search{state, group,      chain, cells,
                                    own,   seeks_loop, 0,     state.rule.search};
  const bool found = search.run(id);
  group.sync();

  const u64 bid = bid_of(state, id, run, round);
  if (group.lane() == 0) {
    state.proposals[id] = u8(found ? search.depth + 1 : GAVE_UP);
    // Or a weaker robot could push it in this round, before it stands firm.
    if (!found) atomic_max(cells.claims + cells.cell(own.place), bid);
  }
  for (u32 index = group.lane(); found && index <= search.depth; index += group.lanes()) {
    const Link<HORIZON>& link = chain[index];
    chain_link(state, id, index) = (link.robot - state.runs[run].first_robot) << 8 | link.index;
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
SF_FN bool has_to_search(const FleetState& state, u32 id) {
  if (id >= state.count || state.proposals[id] == SETTLED) return false;
  const Intent& own = state.intents[id];
  if (own.lock >= own.priority) state.proposals[id] = SETTLED;
  return own.lock < own.priority;
}

template <u32 HORIZON>
SF_FN void propose_alone(const FleetState& state, u32 id, u32 round) {
  Link<HORIZON> chain[MAX_CHAIN];
  propose<HORIZON>(state, OneThread{}, chain, id, round);
}

// A warp searches for each of its robots in turn.
template <u32 HORIZON>
SF_FN void propose_by_warp(const ProposeByWarp& args, BlockThread thread, Link<3>* room) {
  const u32 warps = thread.block_size() / thread.warp_size();
  const u32 first = (thread.block() * warps + thread.warp()) * args.robots_per_warp;
  const bool searches =
      thread.lane() < args.robots_per_warp && has_to_search(args.state, first + thread.lane());
  Link<HORIZON>* chain = reinterpret_cast<Link<HORIZON>*>(room + thread.warp() * MAX_CHAIN);
  for (u64 rest = thread.ballot(searches); rest != 0; rest &= rest - 1) {
    propose<HORIZON>(args.state, OneWarp{thread}, chain, first + trailing_zeros(rest), args.round);
  }
}
