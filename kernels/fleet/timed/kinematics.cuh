// How a robot drives its legs: turns on the spot, and trapezoidal runs that brake for whatever is
// ahead. Each phase is solved exactly, so the length of a tick adds no error.
//
// Every product goes through `product`, so that no back end fuses it with a sum.
#pragma once

#include "abi/fleet_timed.h"
#include "fleet/grid.cuh"

// Metres, metres a second or seconds that count as none.
constexpr f64 NEGLIGIBLE = 1e-9;
constexpr f64 QUARTER_TURN = 1.5707963267948966;
// More phases than any tick holds.
constexpr u32 MAX_PHASES = 64;

SF_FN Leg& leg_of(const Timed& timed, u32 id, u32 number) {
  return timed.legs[u64(id) * MAX_LEGS + number % MAX_LEGS];
}

SF_FN Visits& visits_of(const Timed& timed, u32 run, u32 place) {
  return timed.visits[u64(run) * timed.grid.count + cell_of(timed.grid, place)];
}

SF_FN f64 top_speed(const Limits& limits, const Leg& leg, u32 part) {
  return product(limits.speeds[leg.is_loaded], leg.percents[part]) / 100;
}

SF_FN f64 braking_distance(const Limits& limits, f64 speed) {
  return product(speed, speed) / product(2, limits.acceleration);
}

SF_FN f64 turn_time(const Limits& limits, u32 from, u32 to) {
  return product(limits.quarter_turn, quarter_turns(from, to));
}

// Moves a point in floor metres along a direction.
SF_FN void shift_point(f64 (&point)[2], u32 way, f64 distance) {
  point[way & 1] += way == 0 || way == 3 ? distance : -distance;
}

// The least time that a robot's legs take, leaving out acceleration.
SF_FN f64 backlog_of(const Timed& timed, u32 id, const Drive& drive) {
  const Limits& limits = timed.limits[drive.kind];
  f64 time = -drive.spent, along = drive.along;
  u32 facing = drive.facing;
  for (u32 number = drive.first_leg; number != drive.end_leg; ++number, along = 0) {
    const Leg& leg = leg_of(timed, id, number);
    if (leg.kind == LEG_SERVICE) {
      time += leg.length;
      continue;
    }
    const f64 split = larger(f64(leg.split), along);
    time += turn_time(limits, facing, leg.facing) + (split - along) / top_speed(limits, leg, 0) +
            (leg.length - split) / top_speed(limits, leg, 1);
    facing = leg.facing;
  }
  return time;
}

SF_FN Pose pose_of(const Timed& timed, u32 id, const Drive& drive) {
  f64 at[2] = {drive.corner[0], drive.corner[1]}, turns = drive.facing;
  const Leg& leg = leg_of(timed, id, drive.first_leg);
  if (drive.first_leg != drive.end_leg && leg.kind != LEG_SERVICE) {
    shift_point(at, leg.way, drive.along);
    const f64 turned = drive.spent > 0 ? drive.spent / timed.limits[drive.kind].quarter_turn : 0;
    turns += ((leg.facing - drive.facing) & 3) == 3 ? -turned : turned;
  }
  return {at[0], at[1], product(turns, -QUARTER_TURN), drive.activity};
}

// `Effects` is told when the robot has left a cell, entered one, and been served.
template <class Effects>
struct Driver {
  const Timed& timed;
  u32 id;
  Drive& drive;
  Effects effects;
  // What is left of the tick.
  f64 time;
  // The part of it in which the robot did not stand waiting.
  f64 worked;

  SF_FN const Limits& limits() const { return timed.limits[drive.kind]; }

  // Takes as much of `needed` as is left after `drive.spent`, and returns whether that was all.
  SF_FN bool spend(f64 needed) {
    const f64 taken = smaller(larger(needed - drive.spent, 0.0), time);
    time -= taken, drive.spent += taken;
    if (drive.spent < needed - NEGLIGIBLE) return false;
    drive.spent = 0;
    return true;
  }

  // From the start of the first leg: where the robot would stop if it braked so as to keep to every
  // limit ahead. All braking curves are parallel, so the one that stops first binds.
  SF_FN f64 stopping_point(const Leg& first) const {
    f64 start = 0, stop = 1e18;
    for (u32 number = drive.first_leg; number != drive.end_leg && start < stop; ++number) {
      const Leg& leg = leg_of(timed, id, number);
      if (leg.kind == LEG_SERVICE || leg.way != first.way || leg.facing != first.facing) break;
      for (u32 part = 0; part < 2; ++part) {
        const f64 from = part ? start + leg.split : start;
        const f64 braking = braking_distance(limits(), top_speed(limits(), leg, part));
        if (from > drive.along + NEGLIGIBLE) stop = smaller(stop, from + braking);
      }
      if (number == drive.uncleared) return smaller(stop, start + drive.leeway);
      start += leg.length;
    }
    return smaller(stop, start);
  }

  // Speeds up, cruises or brakes until that has to change. False if it has to stand still.
  SF_FN bool roll(const Leg& leg) {
    const bool is_past_split = drive.along + NEGLIGIBLE >= leg.split;
    const f64 top = top_speed(limits(), leg, is_past_split), speed = drive.speed;
    const f64 room = stopping_point(leg) - drive.along, braking = braking_distance(limits(), speed);
    if (room <= NEGLIGIBLE) return drive.speed = 0, false;

    f64 rate = 0, distance = room - braking;
    if (distance <= NEGLIGIBLE) {
      rate = -product(speed, speed) / product(2, room), distance = room;
    } else if (speed > top + NEGLIGIBLE) {
      rate = -limits().acceleration, distance = braking - braking_distance(limits(), top);
    } else if (speed < top - NEGLIGIBLE) {
      rate = limits().acceleration;
      distance = smaller(distance / 2, braking_distance(limits(), top) - braking);
    }
    distance = smaller(distance, (is_past_split ? leg.length : f64(leg.split)) - drive.along);
    const f64 squared = product(speed, speed) + product(product(2, rate), distance);
    const f64 reached = sqrt(larger(squared, 0.0));
    const f64 duration = product(2, distance) / (speed + reached);
    if (duration <= time) {
      drive.along += distance, drive.speed = reached, time -= duration;
    } else {
      drive.speed = speed + product(rate, time);
      drive.along += product(speed + drive.speed, time) / 2, time = 0;
    }
    return true;
  }

  SF_FN void drive_leg(const Leg& leg) {
    if (leg.kind == LEG_MOVE && !drive.has_left) {
      drive.has_left = drive.along + NEGLIGIBLE >= smaller(timed.pitch, leg.length);
      effects.leave(drive.place, leg.way, drive.along, drive.has_left);
    }
    if (drive.along + NEGLIGIBLE < leg.length) return;
    shift_point(drive.corner, leg.way, leg.length);
    if (leg.kind == LEG_MOVE) effects.enter(drive.place = leg.place);
    const Leg& next = leg_of(timed, id, ++drive.first_leg);
    const bool goes_on = drive.first_leg != drive.end_leg && next.kind != LEG_SERVICE &&
                         next.way == leg.way && next.facing == leg.facing;
    if (!goes_on) drive.speed = 0;
    drive.along = 0, drive.has_left = 0;
  }

  SF_FN void run() {
    const f64 given = time;
    u32 activity = drive.activity;
    for (u32 phase = 0; phase < MAX_PHASES && time > 0; ++phase) {
      if (drive.first_leg == drive.end_leg) {
        activity = drive.is_broken               ? BROKEN
                   : drive.in_lift == RIDES_LIFT ? DWELLING
                   : drive.is_charging           ? CHARGING
                   : drive.is_idle               ? PARKED
                                                 : WAITING;
        break;
      }
      const Leg& leg = leg_of(timed, id, drive.first_leg);
      activity = leg.activity;
      if (leg.kind == LEG_SERVICE) {
        if (spend(leg.length)) ++drive.first_leg, effects.serve(leg, given - time);
      } else if (leg.facing != drive.facing) {
        if (spend(turn_time(limits(), drive.facing, leg.facing))) drive.facing = leg.facing;
      } else if (roll(leg)) {
        drive_leg(leg);
      } else {
        activity = WAITING;
        break;
      }
    }
    drive.activity = u8(activity), worked = given - time;
  }
};
