// One robot's cheapest plan over the window: A* over places, headings and steps (Silver 2005).
//
// It keeps clear of its group's new plans. It may displace a few other robots, at a price that is
// drawn anew for each search, since what they will lose is not known until they are planned.
#pragma once

#include "fleet/lns/group.cuh"

constexpr u32 MAX_NODES = 384, BUCKETS = 64, SEEN_WORDS = 64, NO_NODE = 0xFFFF;

// A bucket is half a step wide, and whole steps lost fall in the middle of one.
constexpr u32 BUCKET_COST = STEP_COST / 2;
// For each step of the window that is left. Expecting some loss there ends most searches early.
constexpr i32 EXPECTED_LOSS = 24;
// What a robot with nothing to do counts, when the price of displacing it is drawn.
constexpr u32 IDLE_WEIGHT = 4;

struct Node {
  Stance stance;
  // The holder that it displaced last.
  u32 displaced;
  u16 parent, next_in_bucket;
  // What it pays for all whom it displaces, and how many they are.
  u16 penalty;
  u8 step : 5, move : 3;
  u8 displacements;
};

// The queue is a stack for each range of costs. So the search runs straight through the many plans
// that are equally good, and does not chase the tables' rounding.
struct SearchRoom {
  Node nodes[MAX_NODES];
  u16 buckets[BUCKETS];
  // A bit for each state that has been expanded, by its hash.
  u64 seen[SEEN_WORDS];
};

struct WindowSearch {
  const Lns& lns;
  const RunCells& cells;
  const Itinerary& itinerary;
  const Group& group;
  SearchRoom& room;
  // No plan may lose more, or displace more robots.
  i32 max_loss;
  u32 max_displacements;
  // For displacing a robot of its own weight.
  u32 price;
  u32 salt;
  // The steps of every member's plan that stay as they are.
  u32 kept_steps;
  i32 least_loss;
  u32 count;
  u64 filled_buckets;

  SF_FN void push(Node node, i32 loss) {
    const i32 steps_left = i32(lns.planner.rule.horizon - node.step);
    const i32 cost = loss - least_loss + node.penalty + steps_left * EXPECTED_LOSS;
    const u32 bucket =
        smaller(u32(larger(cost + i32(BUCKET_COST / 2), 0)) / BUCKET_COST, BUCKETS - 1);
    node.next_in_bucket = filled_buckets >> bucket & 1 ? room.buckets[bucket] : NO_NODE;
    filled_buckets |= u64(1) << bucket;
    room.buckets[bucket] = u16(count);
    room.nodes[count++] = node;
  }

  SF_FN u32 pop() {
    const u32 bucket = trailing_zeros(filled_buckets), index = room.buckets[bucket];
    room.buckets[bucket] = room.nodes[index].next_in_bucket;
    if (room.buckets[bucket] == NO_NODE) filled_buckets &= filled_buckets - 1;
    return index;
  }

  SF_FN static u32 hash_of(const Stance& stance, u32 step) {
    const u32 facing = stance.idle == 2 ? 8 : stance.idle * 4 + stance.heading;
    return (stance.place * 0x9E3779B1u + (step << 6 | stance.leg << 4 | facing) * 0x85EBCA6Bu) *
               0xC2B2AE35u >>
           20;
  }

  SF_FN bool is_seen(u32 hash) const { return room.seen[hash / 64] >> hash % 64 & 1; }

  // Returns whether the holder can be made to give way.
  SF_FN bool displace(Node& node, u32 holder, u32 from) const {
    if (holder == NOBODY) return true;
    const u32 member = group.index_of(holder - 1);
    if (member <= group.planned) return true;
    const bool is_new = member == group.size && holder != node.displaced;
    if (is_new && node.displacements == max_displacements) return false;
    const Trip& other = lns.trips[holder - 1];
    if (!can_give_way(lns.planner, other, from, node.stance.place, node.step)) return false;
    if (!is_new) return true;
    const u32 luck = 128 + (scramble(salt + other.place) & 255);
    const u32 weight = other.legs == 0 ? IDLE_WEIGHT : other.weight;
    const u32 penalty = price * luck / 256 * weight / itinerary.trip.weight;
    node.penalty = u16(smaller(node.penalty + penalty, u32(MAX_PLAN_LOSS)));
    node.displaced = holder, ++node.displacements;
    return true;
  }

  SF_FN void try_move(const Node& parent, u32 index, u32 move) {
    Node node = parent;
    node.parent = u16(index), node.move = u8(move), ++node.step;
    const u32 from = parent.stance.place, to = after_move(from, move);
    node.stance = itinerary.after(parent.stance, move, true);
    const Collisions collisions(cells, from, to, node.step);
    const i32 loss = itinerary.loss(node.stance);
    if (loss > max_loss || is_seen(hash_of(node.stance, node.step))) return;
    if (group.blocks(from, to, node.step)) return;
    if (displace(node, collisions.holders[0], from) &&
        displace(node, collisions.holders[1], from)) {
      push(node, loss);
    }
  }

  // The last node of the plan, or NO_NODE. Each node that it expands takes from `budget`.
  SF_FN u32 run(const Stance& start, u32& budget) {
    for (u64& word : room.seen) word = 0;
    least_loss = itinerary.loss(start);
    push({start, NOBODY, NO_NODE, NO_NODE, 0, u8(kept_steps)}, least_loss);
    while (filled_buckets != 0 && count + 5 <= MAX_NODES && budget != 0) {
      const u32 index = pop();
      const Node node = room.nodes[index];
      if (node.step == lns.planner.rule.horizon) return index;
      const u32 hash = hash_of(node.stance, node.step);
      if (is_seen(hash)) continue;
      room.seen[hash / 64] |= u64(1) << hash % 64;
      --budget;
      // Of equally good moves, the one that is pushed last is tried first.
      const u32 luck = scramble(salt + index), ways = itinerary.ways(node.stance);
      const bool waits_first = luck & 4;
      const u32 first_way = luck & 3, turned = (ways | ways << 4) >> first_way & 15;
      for (u32 rest = turned << 1 | (waits_first ? 32 : 1); rest != 0; rest &= rest - 1) {
        const u32 choice = trailing_zeros(rest);
        try_move(node, index, choice % 5 == 0 ? 0 : ((choice - 1 + first_way) & 3) + 1);
      }
    }
    return NO_NODE;
  }
};
