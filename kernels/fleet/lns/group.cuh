// The robots that are planned again together, and who stands in the way of a new plan.
#pragma once

#include "abi/fleet_lns.h"
#include "fleet/planning/trips.cuh"

// Robots join when a member's new plan displaces them, and are planned in that order.
struct Group {
  u32 size, planned;
  u32 robots[MAX_GROUP];
  u32 paths[MAX_GROUP][MAX_WINDOW + 1];
  // For each step, a bit for the place of each member that has been planned. Most places can be
  // cleared by that alone.
  u64 sketches[MAX_WINDOW + 1];

  SF_FN static u64 bit_of(u32 place) { return u64(1) << ((place & 7) | (place >> 13 & 56)); }

  SF_FN u32 index_of(u32 robot) const {
    u32 index = 0;
    while (index < size && robots[index] != robot) ++index;
    return index;
  }

  // Whether a move that ends after `step` steps collides with a member's new plan.
  SF_FN bool blocks(u32 from, u32 to, u32 step) const {
    const bool may_swap = (sketches[step] & bit_of(from)) && (sketches[step - 1] & bit_of(to));
    if (planned == 0 || !(may_swap || (sketches[step] & bit_of(to)))) return false;
    for (u32 index = 0; index < planned; ++index) {
      const u32* path = paths[index];
      if (path[step] == to || (path[step] == from && path[step - 1] == to)) return true;
    }
    return false;
  }
};

// The holders that a move collides with: on the cell that it enters, and coming the other way.
struct Collisions {
  u32 holders[2];

  SF_FN Collisions(const RunCells& cells, u32 from, u32 to, u32 step) {
    const u32* there = cells.at(to);
    const u32 comes_here = from == to ? NOBODY : cells.at(from)[step];
    holders[0] = there[step], holders[1] = there[step - 1] == comes_here ? comes_here : NOBODY;
  }
};

// False only if a robot surely cannot get out of the way of a move.
SF_FN bool can_give_way(const Planner& planner, const Trip& trip, u32 from, u32 to, u32 step) {
  if (trip.weight == 0) return false;
  if (trip.place != to || step > trip.hold + 3u) return true;
  u32 ways = ways_of(flags_of(planner.grid, to));
  for (; ways != 0; ways &= ways - 1) {
    const u32 way = trailing_zeros(ways);
    const u32 leaves_at = trip.hold + 1 + planner.rule.turns * quarter_turns(trip.heading, way);
    if (leaves_at + (neighbour(to, way) == from) <= step) return true;
  }
  return false;
}
