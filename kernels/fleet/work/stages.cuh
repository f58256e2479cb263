// A robot's way through its duty: to a station, into its line, to a bay, and on.
#pragma once

#include "fleet/timed/kinematics.cuh"
#include "fleet/work/range.cuh"

// Without progress. Robots that went on trying would push each other about a row of parking places.
constexpr u32 STEPS_TO_PARK = 16;
constexpr f64 TURNS_FROM_QUEUE = 4;
// A robot with nothing to do tops up once this much of its battery is gone.
constexpr f64 TOP_UP_AFTER = 0.1;

// Near by the grid, and not much farther by the route, as it would be behind a wall.
SF_FN bool is_near_desk(const Agent& agent) {
  const Works& works = agent.works;
  const Desk& desk = works.desks[agent.duty.desk];
  const Line& line = agent.line(agent.duty.desk);
  u32 reach = JOINING_REACH;
  if (line.is_full && desk.spots.count != 0) {
    const u32 spot = desk.spots.first + smaller(line.length, desk.spots.count - 1);
    reach += manhattan(works.tasks.goals[spot].place, works.tasks.goals[desk.bays.first].place);
  }
  const Course& course = works.timed.state.courses[agent.id];
  if (is_lost(course) && agent.job.goal_since != agent.step()) return true;
  if (manhattan(agent.motion.place, agent.job.goal_place) > reach) return false;
  const u32 turns = works.heuristic.turn_unit * 0xFF / COST_OF_A_PART;
  return distance_between(works, agent.motion.place, agent.job.goal) <=
         3 * reach * PARTS_OF_A_STEP + turns;
}

SF_FN void queue_service(Agent& agent) {
  const Works& works = agent.works;
  Duty& duty = agent.duty;
  const u32 stop = agent.stop(duty.order, duty.stop), action = action_of(stop);
  const Desk& desk = works.desks[duty.desk];
  Leg leg{desk.service_times[action], duty.order.released, duty.order.due};
  if (const u32 distribution = desk.distributions[action]) {
    const u64 bits = draw(agent.run, SERVICES, agent.subject(duty.order), duty.stop);
    leg.length =
        product(leg.length, works.quantiles[distribution - 1 + random_below(bits, QUANTILES)]);
  }
  leg.place = duty.desk, leg.ticket = duty.order.number, leg.kind = LEG_SERVICE;
  leg.activity = DWELLING;
  leg.event = stop & STOP_FINISHES ? EVENT_FINISHED : duty.stop == 0 ? EVENT_PICKED : EVENT_NONE;
  leg.age = agent.job.age + u32(product(leg.length, 1000) / works.timed.step_time);
  leg_of(works.timed, agent.id, agent.drive.end_leg++) = leg;
  agent.drive.backlog += leg.length;
  duty.stage = STAGE_SERVED, agent.job.served = 1;
}

SF_FN void carry_on(Agent& agent) {
  if (agent.duty.stop < agent.duty.order.stop_count) return agent.set_off();
  ++agent.job.order.number, agent.duty.order.stop_count = 0;
  agent.go_idle();
}

// Its load is to come back there.
SF_FN bool keeps_bay(const Agent& agent) {
  return agent.works.rule.loads_return && agent.duty.purpose == FOR_ORDER &&
         action_of(agent.stop(agent.duty.order, agent.duty.stop)) == STOP_PICK;
}

// The next in line sets off in time to follow it in, however far the queue is from the bay. In a
// dead end it would only be in the way.
SF_FN bool is_time_for_next(const Agent& agent) {
  const Works& works = agent.works;
  const Desk& desk = works.desks[agent.duty.desk];
  if (agent.line(agent.duty.desk).length == 0 || desk.spots.count == 0 || keeps_bay(agent))
    return false;
  if (is_passage(flags_of(works.timed.grid, agent.motion.place)) ||
      exit_of(flags_of(works.timed.grid, agent.motion.place)) != 0)
    return false;
  const Limits& limits = agent.limits();
  const u32 cells = manhattan(works.tasks.goals[desk.spots.first].place, agent.motion.place);
  const f64 stop = limits.speeds[1] / limits.acceleration + limits.quarter_turn;
  return agent.drive.backlog <=
         product(cells, works.timed.pitch) / limits.speeds[1] + product(TURNS_FROM_QUEUE, stop);
}

SF_FN void leave_bay(Agent& agent) {
  Duty& duty = agent.duty;
  agent.give_up(duty.last_bay);
  (keeps_bay(agent) ? duty.home_bay : duty.last_bay) = duty.berth;
  duty.berth = NO_BERTH, agent.job.goal = NO_GOAL, agent.job.goal_place = NO_GOAL;
  if (duty.purpose != FOR_ORDER) return agent.go_idle();
  ++duty.stop;
  carry_on(agent);
}

// Returns whether it has gone to ask for a charger.
SF_FN bool seek_charger(Agent& agent, u32 purpose) {
  const u32 desk = agent.works.charger_desks[agent.district()];
  if (desk == NO_STATION) return false;
  agent.duty.purpose = u8(purpose);
  agent.join(desk);
  return true;
}

SF_FN bool is_battery_low(const Agent& agent) {
  return agent.limits().drain != 0 && agent.drive.battery <= agent.limits().charge_at;
}

// Under endless demand a robot's next order is always there.
SF_FN void take_own_order(Agent& agent) {
  const Works& works = agent.works;
  Offer offer{{*works.timed.now, NEVER, agent.job.order.number * agent.run.robots + agent.number(),
               generated_stop_count(works.rule)}};
  if (agent.limits().drain != 0) {
    measure_order(works, offer, [&](u32 index) { return agent.stop(offer.order, index); });
    const u32 bay = works.desks[station_of(agent.stop(offer.order, 0))].bays.first;
    const u32 approach = distance_between(works, agent.motion.place, bay);
    if (range_for(agent, offer, approach == NO_DISTANCE ? 0 : approach) != Range::ENOUGH) {
      if (agent.drive.battery < agent.limits().charge_to) seek_charger(agent, FOR_CHARGE);
      return;
    }
  }
  atomic_add(&works.timed.ledgers[agent.motion.run].released, u64(1));
  if (works.timed.event_room != 0) {
    const auto station = [&](u32 index) { return station_of(agent.stop(offer.order, index)); };
    log_event(works.timed,
              {offer.order.released, EVENT_RELEASED, offer.order.number, {station(0), station(1)}});
  }
  agent.take(offer.order);
}

SF_FN void find_work(Agent& agent) {
  if (is_battery_low(agent) && seek_charger(agent, FOR_CHARGE)) return;
  if (agent.is_endless()) return take_own_order(agent);
  agent.duty.seeks_order = 1;
}

SF_FN void charge(Agent& agent, bool is_at_goal) {
  const Works& works = agent.works;
  Drive& drive = agent.drive;
  drive.is_charging = is_at_goal;
  if (is_at_goal && drive.first_leg == drive.end_leg) {
    const f64 gained = product(agent.limits().gain, works.timed.step_time) / 1000;
    drive.battery = smaller(drive.battery + gained, agent.limits().charge_to), drive.is_flat = 0;
    const u32 station = works.tasks.goals[agent.duty.berth].station;
    if (station < works.tallies.station_count) {
      const u64 index = u64(agent.motion.run) * works.tallies.station_count + station;
      atomic_add(works.tallies.stations + index * 2 + 1, 1u);
    }
  }
  const bool is_wanted =
      agent.duty.purpose == FOR_TOP_UP && agent.line(agent.duty.desk).length != 0;
  if (drive.battery >= agent.limits().charge_to || is_wanted)
    drive.is_charging = 0, leave_bay(agent);
}

SF_FN bool is_far_ahead(const Agent& agent) {
  const Drive& drive = agent.drive;
  return drive.backlog >= agent.limits().lead ||
         drive.end_leg - drive.first_leg > MAX_LEGS - SPARE_LEGS;
}

SF_FN void advance_stage(Agent& agent) {
  Duty& duty = agent.duty;
  if (duty.stage == STAGE_RESUMING) carry_on(agent);
  const bool is_at_goal = agent.motion.place == agent.job.goal_place;
  if (duty.stage == STAGE_CALLED && is_at_goal && agent.motion.may_stay) {
    if (duty.purpose != FOR_ORDER) {
      duty.stage = STAGE_CHARGING;
    } else if (!is_far_ahead(agent)) {
      queue_service(agent);
    }
  }
  if (duty.stage == STAGE_CHARGING) charge(agent, is_at_goal);
  if (duty.stage == STAGE_SERVED && !is_far_ahead(agent)) leave_bay(agent);
  if (duty.stage == STAGE_SERVED && is_time_for_next(agent)) agent.give_up(duty.berth);
  if (duty.stage == STAGE_IDLE) find_work(agent);
  if (duty.stage == STAGE_TRAVELLING && is_near_desk(agent)) agent.join(duty.desk);
  const bool is_topping_up = duty.stage == STAGE_CALLED || duty.stage == STAGE_CHARGING;
  if (is_topping_up && duty.purpose == FOR_TOP_UP) duty.seeks_order = !is_battery_low(agent);
}

SF_FN void advance(const Works& works, u32 id) {
  Agent agent(works, id);
  Duty& duty = agent.duty;
  Job& job = agent.job;
  Drive& drive = agent.drive;
  duty.seeks_order = drive.is_charging = 0;
  if (duty.order.stop_count != 0) job.oldest = larger(job.oldest, ++job.age);
  if (!drive.is_broken) {
    advance_stage(agent);
  } else if (duty.stage == STAGE_CALLED && duty.purpose == FOR_ORDER) {
    agent.give_up(duty.berth);
    duty.stage = STAGE_TRAVELLING;
  }

  // The next robot is called only once this one is out of the bay's dead end.
  if (duty.last_bay != NO_BERTH) {
    const bool is_out = agent.motion.place != works.tasks.goals[duty.last_bay].place &&
                        exit_of(flags_of(works.timed.grid, agent.motion.place)) == 0;
    const bool stays = duty.stage == STAGE_IDLE
                           ? duty.idle_since != agent.step() && job.goal == NO_GOAL
                           : duty.stage != STAGE_TRAVELLING;
    if (is_out || stays || drive.is_broken) agent.give_up(duty.last_bay);
  }

  drive.is_idle = duty.stage == STAGE_IDLE;
  const u32 stalled_for =
      agent.step() - larger(works.timed.state.courses[id].advanced_at, job.goal_since);
  if (drive.is_idle && duty.berth != NO_BERTH && stalled_for > STEPS_TO_PARK) {
    agent.give_up(duty.berth), agent.head_for(NO_BERTH);
    duty.purpose = FOR_REST;
  }
  drive.is_resting = drive.is_idle || duty.stage == STAGE_IN_LINE;
  if (agent.motion.place == job.goal_place && (drive.is_resting || drive.is_charging))
    job.served = 1;
  agent.motion.hold = drive.is_broken || is_far_ahead(agent);
  // Its own slowness is no lack of progress.
  Course& course = works.timed.state.courses[id];
  if (agent.motion.hold && drive.activity != WAITING && course.advanced_at < agent.step())
    ++course.advanced_at;
  if (duty.seeks_order) atomic_add(&works.backlogs[agent.motion.run].seekers, 1u);
}
