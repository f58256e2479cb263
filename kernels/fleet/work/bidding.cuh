// Dispatch's policies, as an auction: each free robot bids for the order that suits it best, and
// each order goes to its best bidder. Robots that find no order top up, or bid for a parking place.
#pragma once

#include "fleet/work/demand.cuh"
#include "fleet/work/stages.cuh"

// The steps of waiting that bring an offer a step nearer, under matching.
constexpr u32 STEPS_PER_AGEING = 4;
// In cells: how much farther a robot goes for one of the plan's own parking places.
constexpr u32 MARKED_PARKING_BONUS = 1 << 16;

struct Choice {
  u32 offer, distance;
  // It has had to pass an order over for lack of charge.
  bool lacks_range;
};

// To its first bay that is open.
SF_FN u32 distance_to_desk(const Works& works, u32 place, const Desk& desk) {
  for (u32 bay = desk.bays.first; bay < desk.bays.first + desk.bays.count; ++bay) {
    if (!is_closed(flags_of(works.timed.grid, works.tasks.goals[bay].place)))
      return distance_between(works, place, bay);
  }
  return NO_DISTANCE;
}

// Robots that took such orders would all end up waiting with them.
SF_FN bool has_closed_stop(const Agent& agent, const Offer& offer) {
  for (u32 index = 1; index < offer.order.stop_count; ++index) {
    const Desk& desk = agent.works.desks[station_of(agent.stop(offer.order, index))];
    if (distance_to_desk(agent.works, agent.motion.place, desk) == NO_DISTANCE) return true;
  }
  return false;
}

// Under matching, any offer of the highest priority. Else one of as many of the most urgent as
// there are free robots.
SF_FN Choice choose_offer(const Agent& agent, const Backlog& backlog) {
  const Works& works = agent.works;
  const WorkRule& rule = works.rule;
  const bool is_matching = rule.dispatch == DISPATCH_MATCHING;
  const bool minds_distance = is_matching || rule.dispatch == DISPATCH_NEAREST;
  Choice choice{NO_BERTH, 0, false};
  u64 least = ~u64(0);
  u32 seen = 0;
  for (u32 priority = 0; priority < rule.priorities && seen == 0; ++priority) {
    const Offer* window = window_of(works, agent.motion.run, priority);
    for (u32 index = 0; index < backlog.offers[priority] && (is_matching || seen < backlog.seekers);
         ++index) {
      const Offer& offer = window[index];
      if (offer.order.stop_count == 0) continue;
      const Desk& desk = works.desks[station_of(agent.stop(offer.order, 0))];
      const u32 distance = distance_to_desk(works, agent.motion.place, desk);
      if (distance == NO_DISTANCE || (rule.has_closures && has_closed_stop(agent, offer))) continue;
      const Range range = range_for(agent, offer, distance);
      choice.lacks_range |= range == Range::AFTER_CHARGING;
      if (range != Range::ENOUGH) continue;
      // An order with a due time keeps its turn.
      if (seen++ >= backlog.seekers && window[0].order.due != offer.order.due) break;
      const u32 waited = is_matching && rule.is_fair ? agent.step() - offer.since : 0;
      const u64 price = (u64(1) << 32) + (minds_distance ? distance : 0) -
                        u64(waited) * PARTS_OF_A_STEP / STEPS_PER_AGEING;
      // Robots that are as near spread over the orders, unless there is only one to choose.
      const u32 tie = backlog.seekers == 1
                          ? index
                          : scramble(scramble(agent.number()) + offer.order.number) >> 16;
      if ((price << 16 | tie) < least) {
        least = price << 16 | tie, choice.offer = priority * WINDOW + index,
        choice.distance = distance;
      }
    }
  }
  return choice;
}

SF_FN u32 merit_of(const Agent& agent, u32 distance) {
  const u32 dispatch = agent.works.rule.dispatch;
  if (dispatch == DISPATCH_ROUND_ROBIN) return ~agent.duty.idle_since;
  if (dispatch == DISPATCH_RANDOM)
    return u32(draw(agent.run, CHOICES, agent.number(), agent.step()));
  return ~distance;
}

SF_FN void bid_to_park(Agent& agent) {
  const Works& works = agent.works;
  const Span32 parking = works.rule.parking;
  u32 least = ~0u;
  for (u32 index = 0; index < parking.count; ++index) {
    const u32 berth = parking.first + index, place = works.tasks.goals[berth].place;
    const u32 price = rough_distance(works, place, agent.motion.place) +
                      (index < works.rule.marked_parking ? 0 : MARKED_PARKING_BONUS);
    if (price >= least || works.holders[agent.berth_index(berth)] != 0) continue;
    if (works.tasks.districts[cell_of(works.timed.grid, place)] != agent.district()) continue;
    if (!is_closed(flags_of(works.timed.grid, place))) least = price, agent.duty.wish = berth;
  }
  if (least == ~0u) return;
  agent.duty.bid = u64(~least) << 32 | ~agent.number(), agent.duty.wishes_to_park = 1;
  atomic_max(works.berth_bids + agent.berth_index(agent.duty.wish), agent.duty.bid);
}

SF_FN bool may_top_up(const Agent& agent) {
  const Works& works = agent.works;
  const u32 desk = works.charger_desks[agent.district()];
  return agent.limits().drain != 0 && desk != NO_STATION &&
         agent.drive.battery < agent.limits().charge_to - TOP_UP_AFTER && !agent.line(desk).is_full;
}

SF_FN void bid(const Works& works, u32 id) {
  if (!works.duties[id].seeks_order) return;
  Agent agent(works, id);
  Duty& duty = agent.duty;
  const Choice choice = choose_offer(agent, works.backlogs[agent.motion.run]);
  if (choice.offer != NO_BERTH) {
    duty.bid = u64(merit_of(agent, choice.distance)) << 32 | ~agent.number();
    duty.wish = choice.offer, duty.wishes_to_park = 0;
    atomic_max(&window_of(works, agent.motion.run, 0)[choice.offer].bid, duty.bid);
    return;
  }
  if (duty.stage != STAGE_IDLE) return;
  const bool must_charge = choice.lacks_range && agent.drive.battery < agent.limits().charge_to;
  if ((must_charge || may_top_up(agent)) &&
      seek_charger(agent, must_charge ? FOR_CHARGE : FOR_TOP_UP))
    return;
  if (duty.berth == NO_BERTH && duty.purpose != FOR_REST) bid_to_park(agent);
}

// The winner clears the bid. Whether a loser reads it before or after that, it is not its own.
SF_FN void award(const Works& works, u32 id) {
  if (works.duties[id].bid == 0) return;
  Agent agent(works, id);
  Duty& duty = agent.duty;
  Offer* offer = duty.wishes_to_park ? nullptr : window_of(works, agent.motion.run, 0) + duty.wish;
  u64* best = offer ? &offer->bid : works.berth_bids + agent.berth_index(duty.wish);
  const bool has_won = atomic_compare_exchange(best, duty.bid, u64(0)) == duty.bid;
  duty.bid = 0;
  if (!has_won) return;
  if (offer) {
    agent.take(offer->order);
    offer->order.stop_count = 0;
    agent.drive.is_idle = agent.drive.is_resting = agent.drive.is_charging = 0;
  } else {
    works.holders[agent.berth_index(duty.wish)] = id + 1;
    agent.head_for(duty.berth = duty.wish);
  }
}
