// A lift's side: it answers the longest wait, and takes robots that are bound for one level at a
// time. Nobody is called in until those who came are out, so the two never meet in its door.
#pragma once

#include "fleet/lifts/transit.cuh"
#include "fleet/timed/kinematics.cuh"

// The steps for which the doors wait for the next robot to get in. It then goes to the end of the
// line.
constexpr u32 BOARDING_PATIENCE = 400;

// One thread has a lift, its lines and the robots in them to itself.
struct Operator {
  const Lifts& lifts;
  const Works& works;
  const Shaft& shaft;
  Cabin& cabin;
  LiftTally& tally;
  u32 run;
  u64 now;

  // Of one of its own landings.
  SF_FN u32 number(u32 landing) const { return shaft.landings.first + landing; }
  SF_FN Line& line(u32 landing) const { return line_at(lifts, run, number(landing)); }
  SF_FN u32 bay(u32 landing, u32 index) const {
    return desk_at(works, number(landing)).bays.first + index;
  }
  SF_FN u32& next_of(u32 robot) const { return lifts.transits[robot - 1].next_in_line; }

  SF_FN u64 journey(u32 from, u32 to) const {
    const u32 levels =
        difference(works.landings[number(from)].level, works.landings[number(to)].level);
    return u64(levels) * shaft.travel_time + shaft.door_time;
  }

  // Takes in those that have come, lets go of those that quit, and gives each a place to wait.
  SF_FN void tend(u32 landing) {
    Line& own = line(landing);
    const u32 spots = desk_at(works, number(landing)).spots.count;
    line_up_joiners(own, [&](u32 robot) -> u32& { return next_of(robot); });
    own.length = 0;
    bool is_first = true;
    for (u32* link = &own.first; *link != 0;) {
      Transit& transit = lifts.transits[*link - 1];
      if (transit.stage == TRANSIT_QUITTING) {
        leave_spot(own, transit.spot);
        transit.stage = TRANSIT_CHOOSING, *link = transit.next_in_line;
        continue;
      }
      if (transit.stage == TRANSIT_WAITING) {
        const u32 had = transit.spot;
        take_spot(own, transit.spot, spots, is_first);
        if (transit.spot != had) Passenger(lifts, *link - 1).carry_on();
        is_first = false;
      }
      ++own.length, link = &transit.next_in_line;
    }
  }

  // The first at a landing whom it can take now, or null.
  SF_FN const Transit* caller(u32 landing) const {
    for (u32 robot = line(landing).first; robot != 0; robot = next_of(robot)) {
      const Transit& transit = lifts.transits[robot - 1];
      if (transit.stage == TRANSIT_WAITING && !is_shut(works, transit.landing, transit.exit))
        return &transit;
    }
    return nullptr;
  }

  SF_FN u32 longest_wait() const {
    u32 oldest = NO_LANDING, since = ~0u;
    for (u32 landing = 0; landing < shaft.landings.count; ++landing) {
      const Transit* first = caller(landing);
      if (first && first->since < since) since = first->since, oldest = landing;
    }
    return oldest;
  }

  // How many of the cabin's cells at a landing a robot is on, is leaving or is bound for.
  SF_FN u32 cells_in_use(u32 landing) const {
    const Span32 cells = works.landings[number(landing)].cells;
    u32 count = 0;
    for (u32 index = cells.first; index < cells.first + cells.count; ++index) {
      const Visits& visits = visits_of(works.timed, run, lifts.cabin_places[index]);
      count += visits.planned != visits.over;
    }
    return count;
  }

  SF_FN bool are_riders_still() const {
    for (u32 robot = cabin.first_rider; robot != 0; robot = next_of(robot)) {
      const Drive& drive = works.timed.drives[robot - 1];
      if (drive.first_leg != drive.end_leg || drive.is_broken) return false;
    }
    return true;
  }

  SF_FN void wait_for_boarders() {
    cabin.until = now + u64(BOARDING_PATIENCE) * works.timed.step_time;
  }

  // With its doors open. It goes for the longest wait, but not empty past robots that it could
  // take.
  SF_FN void take_calls() {
    const u32 oldest = longest_wait();
    const Transit* here = caller(cabin.landing);
    const bool is_on_the_way = here && (oldest == cabin.landing || here->exit == number(oldest));
    if (is_on_the_way || (here && cabin.favours < shaft.landings.count)) {
      cabin.favours = oldest == cabin.landing ? 0 : cabin.favours + !is_on_the_way;
      cabin.phase = CABIN_LOADING, cabin.exit = here->exit - shaft.landings.first;
      wait_for_boarders();
    } else {
      cabin.phase = CABIN_CLOSING, cabin.until = now + shaft.door_time;
    }
  }

  // The cabin fills from the back. All who are called make for the deepest free place, and the
  // first to reach it has it, so none is shut out by one who came before.
  SF_FN void load() {
    Line& own = line(cabin.landing);
    for (u32* link = &own.first; *link != 0 && cabin.riders < shaft.capacity;) {
      const u32 id = *link - 1, berth = bay(cabin.landing, cabin.riders);
      const Motion& motion = works.timed.state.motions[id];
      Transit& transit = lifts.transits[id];
      if (transit.stage != TRANSIT_BOARDING || !motion.may_stay ||
          motion.place != works.tasks.goals[berth].place) {
        link = &transit.next_in_line;
        continue;
      }
      Passenger(lifts, id).divert(TRANSIT_ABOARD, berth);
      tally.waited_steps += *works.timed.state.clock - transit.since;
      *link = transit.next_in_line, transit.next_in_line = cabin.first_rider;
      cabin.first_rider = id + 1, ++cabin.riders, --own.length;
      wait_for_boarders();
    }
    const bool is_open =
        now < cabin.until && !is_shut(works, number(cabin.landing), number(cabin.exit));
    u32 called = 0;
    for (u32 robot = own.first; robot != 0; robot = next_of(robot)) {
      called += lifts.transits[robot - 1].stage == TRANSIT_BOARDING;
    }
    for (u32 robot = own.first; robot != 0; robot = next_of(robot)) {
      Transit& transit = lifts.transits[robot - 1];
      if (transit.stage == TRANSIT_WAITING) {
        if (!is_open || transit.exit != number(cabin.exit) ||
            cabin.riders + called >= shaft.capacity)
          continue;
        leave_spot(own, transit.spot);
        ++called;
      }
      Passenger(lifts, robot - 1)
          .divert(is_open ? TRANSIT_BOARDING : TRANSIT_QUITTING,
                  is_open ? bay(cabin.landing, cabin.riders) : NO_BERTH);
    }
    if (called != 0) return;
    // A robot that has strayed in may be shut in by the riders, so it is not waited for forever.
    const bool may_go = cells_in_use(cabin.landing) == cabin.riders || now >= cabin.until;
    if (cabin.riders == 0) {
      cabin.phase = CABIN_UNLOADING;
    } else if (may_go && are_riders_still()) {
      cabin.phase = CABIN_CARRYING;
      cabin.until = now + shaft.door_time + journey(cabin.landing, cabin.exit);
    }
  }

  // A robot's visit to one cell ends, and one to a cell on the other level begins.
  SF_FN void set_down(Passenger robot, u32 place) {
    const Timed& timed = works.timed;
    ++visits_of(timed, run, robot.motion.place).over, ++visits_of(timed, run, place).planned;
    const Road& road = timed.roads[cell_of(timed.grid, place)];
    const u32 ways = ways_of(flags_of(timed.grid, place));
    Drive& drive = robot.drive;
    if (!road.can_turn && ways != 0 && !(ways & 5u << (drive.facing & 1)))
      drive.facing = u8(trailing_zeros(ways));
    robot.motion.heading = drive.last_facing = drive.last_way = drive.facing;
    robot.motion.place = robot.motion.previous_place = drive.place = place;
    for (u32 axis = 0; axis < 2; ++axis)
      drive.corner[axis] = drive.last_corner[axis] = road.ports[0][axis];
    const Pose pose = pose_of(timed, robot.id, drive);
    f32* last = drive.trail[TICKS];
    last[0] = f32(pose.x), last[1] = f32(pose.y), last[2] = f32(pose.heading);
    robot.divert(TRANSIT_CHOOSING, NO_BERTH);
  }

  SF_FN void arrive() {
    if (!are_riders_still() || cells_in_use(cabin.exit) != 0) return;
    ++tally.trips, tally.riders += cabin.riders;
    for (; cabin.first_rider != 0; cabin.first_rider = next_of(cabin.first_rider)) {
      set_down(Passenger(lifts, cabin.first_rider - 1),
               works.tasks.goals[bay(cabin.exit, --cabin.riders)].place);
    }
    cabin.phase = CABIN_UNLOADING, cabin.landing = cabin.exit;
  }

  SF_FN void operate() {
    for (u32 landing = 0; landing < shaft.landings.count; ++landing) tend(landing);
    if (cabin.phase == CABIN_CARRYING && now >= cabin.until) arrive();
    if (cabin.phase == CABIN_COMING && now >= cabin.until) cabin.phase = CABIN_UNLOADING;
    if (cabin.phase == CABIN_UNLOADING && cells_in_use(cabin.landing) == 0) take_calls();
    if (cabin.phase == CABIN_LOADING) load();
    if (cabin.phase == CABIN_CLOSING && now >= cabin.until) cabin.phase = CABIN_IDLE;
    const u32 called = cabin.phase == CABIN_IDLE ? longest_wait() : NO_LANDING;
    if (called != NO_LANDING) {
      cabin.until = now + journey(cabin.landing, called);
      cabin.phase = CABIN_COMING, cabin.landing = called, cabin.favours = 0;
    }
    tally.busy_steps += cabin.phase != CABIN_IDLE;
  }
};
