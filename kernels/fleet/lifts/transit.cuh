// A robot's side of changing levels: choosing a lift, driving up to it, and joining its line.
#pragma once

#include "abi/fleet_lifts.h"
#include "fleet/work/lines.cuh"

// In parts of a step. A lift that is out of service is waited for only if there is no other.
constexpr u64 OUT_OF_SERVICE = u64(1) << 40;

SF_FN Line& line_at(const Lifts& lifts, u32 run, u32 landing) {
  return lifts.lines[u64(run) * lifts.works.rule.landing_count + landing];
}

SF_FN const Desk& desk_at(const Works& works, u32 landing) {
  return works.desks[works.landings[landing].desk];
}

// Its landing plus one, or zero.
SF_FN u32 cabin_at(const Works& works, u32 place) {
  return works.timed.roads[cell_of(works.timed.grid, place)].cabin;
}

SF_FN bool is_shut(const Works& works, u32 landing, u32 exit) {
  const auto is_out = [&](u32 at) {
    const u32 place = works.tasks.goals[desk_at(works, at).bays.first].place;
    return is_closed(flags_of(works.timed.grid, place));
  };
  return is_out(landing) || is_out(exit);
}

SF_FN void give_goal(const Works& works, Job& job, u32 goal) {
  job.goal = goal, job.goal_place = goal == NO_GOAL ? NO_GOAL : works.tasks.goals[goal].place;
}

struct Passenger : Agent {
  const Lifts& lifts;
  Transit& transit;

  SF_FN Passenger(const Lifts& lifts, u32 id)
      : Agent(lifts.works, id), lifts(lifts), transit(lifts.transits[id]) {}

  // Gives planning a berth in place of dispatch's goal, and says how the robot is to behave there.
  // One that has none is still drawn out of a cabin.
  SF_FN void divert(u32 stage, u32 berth) {
    const u32 cabin = berth == NO_BERTH ? cabin_at(works, motion.place) : 0;
    const u32 goal = goal_for(cabin ? lifts.first_way_out + cabin - 1 : berth);
    if (goal != transit.goal) job.goal_since = step(), job.served = 0;
    transit.stage = stage, transit.goal = goal;
    give_goal(works, job, goal);
    const bool is_aboard = stage == TRANSIT_ABOARD;
    drive.is_resting = stage == TRANSIT_WAITING || is_aboard;
    drive.in_lift = is_aboard ? RIDES_LIFT : stage == TRANSIT_BOARDING ? BOARDS_LIFT : 0;
    if (drive.is_resting && motion.place == job.goal_place) job.served = 1;
    if (is_aboard) motion.hold = 1;
  }

  // To where its lift last sent it.
  SF_FN void carry_on() {
    const Span32 spots = desk_at(works, transit.landing).spots;
    const u32 spot = transit.spot ? spots.first + transit.spot - 1 : NO_BERTH;
    divert(transit.stage,
           transit.stage == TRANSIT_WAITING ? spot : transit.goal % works.rule.berth_count);
  }

  SF_FN u32 best_landing() const {
    const auto delay = [&](u32 landing, u32 exit) {
      const Shaft& shaft = lifts.shafts[works.landings[landing].lift];
      u64 waiting = 0;
      for (u32 index = 0; index < shaft.landings.count; ++index)
        waiting += line_at(lifts, motion.run, shaft.landings.first + index).length;
      return waiting * shaft.wait + (is_shut(works, landing, exit) ? OUT_OF_SERVICE : 0);
    };
    return way_by_lift(works, motion.place, transit.aim, delay).landing;
  }

  // As near to the cabin as the end of its queue, or at its door.
  SF_FN bool is_near_landing() const {
    const FleetGrid& grid = works.timed.grid;
    const Desk& desk = desk_at(works, transit.landing);
    const u32 bay = goal_for(desk.bays.first);
    for (u32 ways = ways_of(flags_of(grid, motion.place)); ways != 0; ways &= ways - 1) {
      const u32 next = neighbour(grid, motion.place, trailing_zeros(ways));
      if (cabin_at(works, next) == transit.landing + 1) return true;
    }

    const u32 left = driving_distance(works, motion.place, bay);
    if (left == 0 || desk.spots.count == 0) return left == 0;
    const u32 length = line_at(lifts, motion.run, transit.landing).length;
    const u32 spot = desk.spots.first + smaller(length, desk.spots.count - 1);
    const u32 queue = driving_distance(works, works.tasks.goals[spot].place, bay);
    return left <= (queue == NO_DISTANCE ? 0 : queue) + JOINING_REACH * PARTS_OF_A_STEP;
  }

  SF_FN bool is_lift_of_use() const {
    return onward_from(works, transit.landing, transit.aim).exit == transit.exit;
  }

  // False if no lift leads to its goal.
  SF_FN bool choose() {
    transit.landing = best_landing();
    if (transit.landing == NO_LANDING) return false;
    transit.exit = onward_from(works, transit.landing, transit.aim).exit;
    return true;
  }

  // False as `choose` is.
  SF_FN bool approach() {
    const bool has_lost_its_way = transit.stage == TRANSIT_APPROACHING &&
                                  (!is_lift_of_use() || is_lost(works.timed.state.courses[id]));
    bool must_choose = transit.stage != TRANSIT_APPROACHING || has_lost_its_way, is_near = false;
    if (must_choose) transit.is_decided = 0;
    // The lines will have changed by the time that it is near, so it chooses once more there.
    for (;; must_choose = true, transit.is_decided = 1) {
      if (must_choose && !choose()) return false;
      is_near = !drive.is_broken && is_near_landing();
      if (!is_near || transit.is_decided) break;
    }
    if (is_near) {
      transit.since = step();
      transit.next_in_line =
          atomic_exchange(&line_at(lifts, motion.run, transit.landing).joiners, id + 1);
    }
    divert(is_near ? TRANSIT_WAITING : TRANSIT_APPROACHING,
           is_near ? NO_BERTH : desk_at(works, transit.landing).bays.first);
    return true;
  }
};

SF_FN void restore_aim(const Lifts& lifts, u32 id) {
  const Transit& transit = lifts.transits[id];
  if (transit.stage != TRANSIT_NONE)
    give_goal(lifts.works, lifts.works.timed.state.jobs[id], transit.aim);
}

SF_FN void steer_to_lift(const Lifts& lifts, u32 id) {
  Passenger robot(lifts, id);
  Transit& transit = robot.transit;
  Job& job = robot.job;
  const bool is_far =
      job.goal != NO_GOAL && needs_lift(lifts.works, robot.motion.place, job.goal_place);
  const bool is_stray =
      (is_far || job.goal == NO_GOAL) && cabin_at(lifts.works, robot.motion.place) != 0;
  if (transit.stage == TRANSIT_NONE) {
    if (!is_far && !is_stray) return;
    transit.goal = job.goal;
  }
  transit.aim = job.goal;
  if (transit.stage == TRANSIT_ABOARD) return robot.carry_on();
  if (transit.stage == TRANSIT_QUITTING) return robot.divert(TRANSIT_QUITTING, NO_BERTH);
  if (transit.stage == TRANSIT_WAITING || transit.stage == TRANSIT_BOARDING) {
    const bool quits = !is_far || robot.drive.is_broken || !robot.is_lift_of_use() ||
                       (is_shut(lifts.works, transit.landing, transit.exit) &&
                        robot.best_landing() != transit.landing);
    return quits ? robot.divert(TRANSIT_QUITTING, NO_BERTH) : robot.carry_on();
  }
  if (is_far && robot.approach()) return;
  if (is_stray) return robot.divert(TRANSIT_CHOOSING, NO_BERTH);
  if (transit.stage != TRANSIT_NONE) job.goal_since = robot.step(), job.served = 0;
  transit.stage = TRANSIT_NONE;
}
