// How far dispatch takes a goal to be, which on another level is by way of the best lift.
#pragma once

#include "abi/fleet_work.h"
#include "fleet/heuristic.cuh"

// In cells: more than any distance on a level, with whatever is added to it.
constexpr u32 ANOTHER_LEVEL = 1 << 18;

SF_FN u32 wing_of(const Works& works, u32 place) {
  return works.timed.roads[cell_of(works.timed.grid, place)].wing;
}

SF_FN bool needs_lift(const Works& works, u32 from, u32 to) {
  return works.rule.landing_count != 0 && wing_of(works, from) != wing_of(works, to);
}

// For choosing among many berths without their tables.
SF_FN u32 rough_distance(const Works& works, u32 from, u32 to) {
  return manhattan(from, to) + (needs_lift(works, from, to) ? ANOTHER_LEVEL : 0);
}

SF_FN u32 driving_distance(const Works& works, u32 place, u32 goal) {
  return distance_to(works.heuristic, works.timed.grid, goal, works.tasks.goals[goal].place, place,
                     0, 2);
}

SF_FN Onward onward_from(const Works& works, u32 landing, u32 goal) {
  const u32 berths = works.rule.berth_count;
  return works.onward[u64(landing) * berths + goal % berths];
}

struct WayByLift {
  u32 landing, distance;
};

// `delay` gives what a landing costs now, beyond its ride.
template <class Delay>
SF_FN WayByLift way_by_lift(const Works& works, u32 place, u32 goal, Delay delay) {
  const u32 wing = wing_of(works, place), loaded = goal - goal % works.rule.berth_count;
  WayByLift best{NO_LANDING, NO_DISTANCE};
  u64 least = ~u64(0);
  for (u32 index = 0; index < works.rule.landing_count; ++index) {
    const Landing& landing = works.landings[index];
    if (landing.wing != wing) continue;
    const Onward onward = onward_from(works, index, goal);
    if (onward.exit == NO_LANDING) continue;
    const u32 drive = driving_distance(works, place, works.desks[landing.desk].bays.first + loaded);
    const u64 price = u64(drive) + onward.distance + delay(index, onward.exit);
    if (drive == NO_DISTANCE || price >= least) continue;
    least = price, best = {index, u32(smaller(price, u64(NO_DISTANCE - 1)))};
  }
  return best;
}

SF_FN u32 distance_between(const Works& works, u32 place, u32 goal) {
  if (!needs_lift(works, place, works.tasks.goals[goal].place))
    return driving_distance(works, place, goal);
  return way_by_lift(works, place, goal, [](u32, u32) { return u64(0); }).distance;
}
