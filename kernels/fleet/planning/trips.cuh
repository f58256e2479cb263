// What a plan over a window costs its robot.
//
// A plan's loss is the time that it takes, with the guidance's costs for its moves, plus the
// distance that is left after it, less the distance at its start. After the last goal that the
// robot knows of, nothing costs anything.
#pragma once

#include "fleet/heuristic.cuh"
#include "fleet/jobs.cuh"
#include "fleet/planning/reservations.cuh"

constexpr i32 MAX_PLAN_LOSS = 250 * STEP_COST;
// A hold that outlasts any window.
constexpr u32 FOR_GOOD = 0xFF;

// Where the first steps of a plan leave its robot.
struct Stance {
  u32 place;
  // The direction of its last move, and the quarter turns that it has had time for since.
  u8 heading, idle;
  u8 hold, leg;
  // Its loss so far, but for the distance that is left.
  i32 spent;
};

// A robot looks through to the errand after its goal, but never to another task.
SF_FN Trip trip_of(const Planner& planner, const FleetTasks& tasks, const Robot& robot,
                   const Steering& steering, u32 weight) {
  const Job& job = robot.job;
  const bool is_fixed = robot.course.pinned != 0 || planner.state.runs[robot.motion.run].is_frozen;
  Trip trip{robot.motion.place,
            0,
            u16(is_fixed ? 0 : weight),
            robot.motion.heading,
            u8(smaller(u32(robot.motion.hold), FOR_GOOD)),
            0,
            0,
            {0, 0},
            {NO_GOAL, NO_GOAL},
            {NO_GOAL, NO_GOAL}};
  if (steering.entry == NO_ROUTE) return trip;
  u32 from = trip.place;
  const auto add_leg = [&](u32 leg, u32 errand, u32 last_level) {
    if (errand >= job.order.errands || trip.legs != leg) return;
    const u32 goal = goal_of(tasks, job.order, errand), place = tasks.goals[goal].place;
    const Steering there = steer(planner.heuristic, planner.grid, goal, place, from, last_level);
    if (there.entry == NO_ROUTE) return;
    trip.goals[leg] = goal, trip.goal_places[leg] = from = place,
    trip.levels[leg] = u8(there.level);
    trip.dwells |= ((errand ? planner.rule.dwell[1] : planner.rule.dwell[0]) != 0) << leg;
    ++trip.legs;
  };
  add_leg(0, job.errand + job.served, job.served ? ~0u : steering.level);
  add_leg(1, job.errand + job.served + 1, ~0u);
  return trip;
}

struct Itinerary {
  const Planner& planner;
  Trip trip;
  // What a step without a move costs besides its time.
  u32 wait_surcharge;
  FieldView first, second;

  SF_FN Itinerary(const Planner& planner, const Trip& trip, u32 wait_surcharge = 0)
      : planner(planner),
        trip(trip),
        wait_surcharge(wait_surcharge),
        first(planner.heuristic, planner.grid, trip.goals[0], trip.levels[0]),
        second(planner.heuristic, planner.grid, trip.goals[1], trip.levels[1]) {}

  SF_FN bool is_free(const Stance& stance) const { return stance.leg >= trip.legs; }

  SF_FN i32 distance_left(const Stance& stance, u32 free_turns) const {
    if (is_free(stance)) return 0;
    const u32 entry = stance.leg ? second.at(stance.place) : first.at(stance.place);
    return i32((distance_of(entry) + turning_of(entry, stance.heading, free_turns)) *
               COST_OF_A_PART);
  }

  SF_FN i32 loss(const Stance& stance) const {
    return smaller(stance.spent + distance_left(stance, stance.idle), MAX_PLAN_LOSS);
  }

  SF_FN u8 idle_after_a_move() const { return planner.rule.turns ? 0 : 2; }

  SF_FN Stance start() const {
    Stance stance{trip.place, trip.heading, idle_after_a_move(), trip.hold, 0, 0};
    stance.spent = -distance_left(stance, stance.idle);
    return stance;
  }

  // A bit for each direction in which it can drive next.
  SF_FN u32 ways(const Stance& stance) const {
    const u32 faced = stance.idle == 0   ? 1u << stance.heading
                      : stance.idle == 1 ? ~(1u << (stance.heading ^ 2))
                                         : ~0u;
    return stance.hold != 0 ? 0 : faced & ways_of(flags_of(planner.grid, stance.place));
  }

  // A goal to dwell at counts only if the plan `may_end` there.
  SF_FN Stance after(Stance stance, u32 move, bool may_end) const {
    const FleetGrid& grid = planner.grid;
    const bool counts = !is_free(stance);
    if (move != 0) {
      if (counts) stance.spent += read_only(cell_at(grid, stance.place).costs + (move - 1));
      stance.place = neighbour(stance.place, move - 1);
      stance.heading = u8(move - 1), stance.idle = idle_after_a_move();
      stance.hold = u8(delay_of(flags_of(grid, stance.place)));
    } else if (stance.hold != 0) {
      --stance.hold;
    } else {
      if (counts) stance.spent += STEP_COST + wait_surcharge;
      stance.idle += stance.idle < 2;
    }
    if (!counts || stance.place != (stance.leg ? trip.goal_places[1] : trip.goal_places[0])) {
      return stance;
    }
    const bool dwells = trip.dwells >> stance.leg & 1;
    if (dwells && !may_end) return stance;
    stance.spent += distance_left(stance, 2);
    stance.leg = dwells ? trip.legs : stance.leg + 1;
    if (dwells) stance.hold = FOR_GOOD;
    stance.spent -= distance_left(stance, 2);
    return stance;
  }

  SF_FN Stance follow(u64 plan, u32 steps) const {
    Stance stance = start();
    for (u32 step = 0; step < steps; ++step, plan >>= 3) stance = after(stance, plan & 7, plan < 8);
    return stance;
  }
};
