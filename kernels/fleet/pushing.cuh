// Priority inheritance with backtracking, in parallel rounds.
//
// A robot searches alone for a chain: its own better plan, which collides with at most one robot,
// then that robot's new plan, and so on until one collides with nobody. It bids its priority for
// every cell of the chain, and the chain is adopted if it wins them all. The strongest bid always
// does, and the outcome does not depend on the order of the threads.
#pragma once

#include "fleet/places.cuh"

// A robot of the chain and the places of the plan that it is trying.
template <u32 HORIZON>
struct Link {
  u32 robot;
  u32 places[HORIZON + 1];
  // The earlier links that are near enough to meet it.
  u32 near;
  u32 tried;
};

constexpr u32 NOBODY = 0, BLOCKED = ~0u;

SF_FN u32 steps_apart(u32 a, u32 b) {
  const i32 across = i32(column_of(a)) - i32(column_of(b)), down = i32(row_of(a)) - i32(row_of(b));
  return u32(larger(across, -across) + larger(down, -down));
}

// Whom a plan would displace, plus one. Robots of the chain count with their new plans.
template <u32 HORIZON>
SF_FN u32 displaced_by(const RunCells& cells, const Link<HORIZON>* chain, u32 self, u32 near,
                       const u32 (&places)[HORIZON + 1]) {
  for (u32 rest = near; rest != 0; rest &= rest - 1) {
    const u32* other = chain[trailing_zeros(rest)].places;
    bool meets = false;
    SF_UNROLL
    for (u32 step = 1; step <= HORIZON; ++step) {
      meets |= (other[step] == places[step]) |
               ((other[step] == places[step - 1]) & (other[step - 1] == places[step]));
    }
    if (meets) return BLOCKED;
  }

  u32 holders[2 * HORIZON];
  SF_UNROLL
  for (u32 step = 1; step <= HORIZON; ++step) {
    const u32* booked = cells.at(places[step]);
    const u32 comes_here = cells.at(places[step - 1])[step];
    holders[2 * step - 2] = booked[step];
    holders[2 * step - 1] = booked[step - 1] == comes_here ? comes_here : NOBODY;
  }
  u32 displaced = NOBODY;
  SF_UNROLL
  for (u32 index = 0; index < 2 * HORIZON; ++index) {
    const u32 holder = holders[index];
    if (holder == NOBODY || holder == self + 1 || holder == displaced) continue;
    u32 rest = near;
    while (rest != 0 && chain[trailing_zeros(rest)].robot + 1 != holder) rest &= rest - 1;
    if (rest != 0) continue;
    if (displaced != NOBODY) return BLOCKED;
    displaced = holder;
  }
  return displaced;
}

// Later steps and rounds outbid earlier ones, so claims need no clearing between them.
SF_FN u64 bid_of(const FleetState& state, u32 id, u32 run, u32 round) {
  const u64 epoch = (*state.clock & ((1u << CLAIM_STEP_BITS) - 1)) << 5 | round;
  const u64 number = id - state.runs[run].first_robot;
  return epoch << 44 | u64(state.intents[id].priority >> 9) << ROBOT_BITS | number;
}

SF_FN u32& chain_link(const FleetState& state, u32 id, u32 link) {
  return state.chains[u64(link) * state.count + id];
}

template <u32 HORIZON>
SF_FN void propose(const FleetState& state, u32 id, u32 round) {
  const Intent own = state.intents[id];
  // A stronger robot has pushed it, and that stands.
  if (own.lock >= own.priority) {
    state.proposals[id] = SETTLED;
    return;
  }
  const u32 run = state.robots[id].run;
  const RunCells cells(state, run);
  Link<HORIZON> chain[LONGEST_CHAIN];
  chain[0] = {id, {own.place}, 0, 0};
  u32 depth = 0, visits_left = state.rule.search;

  for (;;) {
    Link<HORIZON>& link = chain[depth];
    const u32 option = state.options[u64(link.robot) * state.rule.options + link.tried++];
    if (depth == 0 && cost_of(option) >= cost_of(own.choice)) {
      state.proposals[id] = SETTLED;
      return;
    }
    if (option == NO_OPTION) {
      // Once the search is spent, the robot takes what it can have without pushing.
      depth = visits_left ? depth - 1 : 0;
      continue;
    }
    u32 places[HORIZON + 1] = {link.places[0]};
    SF_UNROLL
    for (u32 step = 0; step < HORIZON; ++step) {
      places[step + 1] = after_move(places[step], move_at(option, step));
    }
    const u32 displaced = displaced_by<HORIZON>(cells, chain, link.robot, link.near, places);
    if (displaced == BLOCKED) continue;
    SF_UNROLL
    for (u32 step = 1; step <= HORIZON; ++step) link.places[step] = places[step];
    if (displaced == NOBODY) break;
    if (visits_left == 0 || depth + 1 == LONGEST_CHAIN) continue;
    const Intent other = state.intents[displaced - 1];
    if (other.lock > own.priority) continue;

    --visits_left;
    u32 near = 0;
    for (u32 earlier = 0; earlier <= depth; ++earlier) {
      near |= u32(steps_apart(chain[earlier].places[0], other.place) <= 2 * HORIZON) << earlier;
    }
    chain[++depth] = {displaced - 1, {other.place}, near, 0};
  }

  const u64 bid = bid_of(state, id, run, round);
  const u32 first_robot = state.runs[run].first_robot;
  for (u32 index = 0; index <= depth; ++index) {
    const Link<HORIZON>& link = chain[index];
    chain_link(state, id, index) = (link.robot - first_robot) << 8 | (link.tried - 1);
    SF_UNROLL
    for (u32 step = 0; step <= HORIZON; ++step) {
      if (step == 0 || link.places[step] != link.places[step - 1]) {
        atomic_max(cells.claims + cells.cell(link.places[step]), bid);
      }
    }
  }
  state.proposals[id] = u8(depth + 1);
}

template <u32 HORIZON>
SF_FN void commit(const FleetState& state, u32 id, u32 links, u32 round) {
  const u32 run = state.robots[id].run, first_robot = state.runs[run].first_robot;
  const RunCells cells(state, run);
  const u64 bid = bid_of(state, id, run, round);
  for (u32 index = 0; index < links; ++index) {
    const u32 link = chain_link(state, id, index), robot = first_robot + (link >> 8);
    const u32 option = state.options[u64(robot) * state.rule.options + (link & 0xFF)];
    u32 place = state.intents[robot].place;
    bool won = cells.claims[cells.cell(place)] == bid;
    SF_UNROLL
    for (u32 step = 0; step < HORIZON; ++step) {
      place = after_move(place, move_at(option, step));
      won &= cells.claims[cells.cell(place)] == bid;
    }
    if (!won) return;
  }

  for (u32 index = 0; index < links; ++index) {
    const Intent& intent = state.intents[first_robot + (chain_link(state, id, index) >> 8)];
    cells.book(intent.place, intent.choice, HORIZON, NOBODY);
  }
  const u32 priority = state.intents[id].priority;
  for (u32 index = 0; index < links; ++index) {
    const u32 link = chain_link(state, id, index), robot = first_robot + (link >> 8);
    Intent& intent = state.intents[robot];
    intent.choice = state.options[u64(robot) * state.rule.options + (link & 0xFF)];
    intent.lock = priority;
    cells.book(intent.place, intent.choice, HORIZON, robot + 1);
  }
}
