// Whether a battery lasts for an order and the way to a charger after it.
#pragma once

#include "fleet/work/duties.cuh"

// Traffic makes trips longer than the tables say.
constexpr f64 RANGE_MARGIN = 1.5;

// What an order takes from its first stop on. `stop_at` gives its stops.
template <class Stops>
SF_FN void measure_order(const Works& works, Offer& offer, Stops stop_at) {
  offer.length = 0, offer.service_time = 0;
  u32 place = 0;
  for (u32 index = 0; index < offer.order.stop_count; ++index) {
    const u32 stop = stop_at(index);
    const Desk& desk = works.desks[station_of(stop)];
    const u32 bay = desk.bays.first + (index ? works.rule.loaded_goals : 0);
    const u32 distance = index ? distance_between(works, place, bay) : 0;
    offer.length += distance == NO_DISTANCE ? 0 : distance;
    offer.service_time += desk.service_times[action_of(stop)];
    place = works.tasks.goals[bay].place;
  }
  const u32 chargers = works.charger_desks[works.tasks.districts[cell_of(works.timed.grid, place)]];
  if (chargers == NO_STATION) return;
  const u32 distance = distance_between(works, place, works.desks[chargers].bays.first);
  offer.length += distance == NO_DISTANCE ? 0 : distance;
}

enum class Range { ENOUGH, AFTER_CHARGING, NEVER_ENOUGH };

// A robot that has charged as far as it ever does needs no margin, or it would never go.
SF_FN Range range_for(const Agent& agent, const Offer& offer, u32 approach) {
  const Limits& limits = agent.limits();
  if (limits.drain == 0) return Range::ENOUGH;
  const f64 metres =
      product(f64(offer.length) + approach, agent.works.timed.pitch) / PARTS_OF_A_STEP;
  const f64 stop = limits.speeds[0] / limits.acceleration + product(2, limits.quarter_turn);
  const f64 seconds = metres / smaller(limits.speeds[0], limits.speeds[1]) + offer.service_time +
                      product(stop, offer.order.stop_count + 1);
  const f64 needed = product(seconds, limits.drain);
  if (needed > limits.charge_to) {
    atomic_store(&agent.works.backlogs[agent.motion.run].is_beyond_range, 1u);
    return Range::NEVER_ENOUGH;
  }
  return smaller(product(needed, RANGE_MARGIN), limits.charge_to) <= agent.drive.battery
             ? Range::ENOUGH
             : Range::AFTER_CHARGING;
}
