// What all of a step's rollouts share: where each robot starts, and what the cells round it hold.
#pragma once

#include "abi/fleet_rollout.h"
#include "fleet/planning/progress.cuh"
#include "fleet/planning/trips.cuh"

constexpr u32 VIEW_CELLS = VIEW_SIDE * VIEW_SIDE;
constexpr u32 CLOSED = 0xFF, IS_GOAL = 1 << 4, NO_CELL = 0xFFFF;
// How far a gene can shift a priority, either way.
constexpr u32 MAX_SHIFT = 48;

// In steps, for each errand after the present one.
constexpr u32 ERRAND_DISTANCE = 20;

// Near goals come first, since that finishes most, and a robot gains with each step that it takes.
SF_FN u32 priority_in_crowd(const Planner& planner, const Robot& robot, const Steering& steering) {
  const Job& job = robot.job;
  const u32 place = robot.motion.place, span = 2 * MAX_SHIFT, last = PRIORITY_LEVELS - span - 1;
  if (steering.entry == NO_ROUTE) return last;
  if (is_leaving(planner.grid, steering, place)) return 0;
  const u32 distance =
      distance_to(planner.heuristic, planner.grid, job.goal, job.goal_place, place, 0, 2) /
          PARTS_OF_A_STEP +
      (job.order.errands - job.errand - 1) * ERRAND_DISTANCE;
  const u32 priority = smaller(span + distance, last - span);
  return priority - smaller(priority, *planner.state.clock - job.goal_since);
}

SF_FN void prepare_outset(const PrepareRollouts& args, u32 id) {
  const Rollouts& rollouts = args.rollouts;
  const Planner& planner = rollouts.planner;
  Robot robot = robot_of(planner.state, id);
  Course& course = robot.course;
  const Steering steering =
      steer(planner.heuristic, planner.grid, robot.job, robot.motion.place, course.level);
  measure_progress(planner, steering, robot);
  Trip trip = trip_of(planner, args.tasks, robot, steering, 1);
  const RunCells cells(planner, robot.motion.run);
  if (course.pinned == 0) {
    cells.reserve(trip.place, course.plan, planner.rule.horizon, NOBODY);
    course.plan &= 7;
  }
  planner.state.courses[id] = course;
  planner.bearings[id] = {};

  const Stance stance = Itinerary(planner, trip).follow(course.plan & 7, 1);
  const bool has_stood = !planner.rule.turns || stance.idle != 0;
  const u32 patch = row_of(stance.place) / PATCH_SIDE * rollouts.patch_columns +
                    column_of(stance.place) / PATCH_SIDE;
  Outset outset{{{},
                 u16(cells.cell(stance.place)),
                 VIEW_CELLS / 2,
                 stance.heading,
                 has_stood,
                 trip.weight ? stance.hold : u8(FOR_GOOD),
                 0},
                u16(priority_in_crowd(planner, robot, steering)),
                u16(patch),
                {NO_CELL, NO_CELL}};
  if (course.pinned != 0) {
    outset.kept_cells[0] = u16(cells.cell(end_of(trip.place, course.plan, planner.rule.horizon)));
    if (course.guarded != 0) outset.kept_cells[1] = u16(cells.cell(course.guarded - 1));
  }
  rollouts.outsets[id] = outset;

  // From here on the trip begins after that move.
  if (stance.leg != 0) {
    trip.goals[0] = trip.goals[1], trip.goal_places[0] = trip.goal_places[1];
    trip.levels[0] = trip.levels[1], trip.dwells >>= 1, trip.legs -= stance.leg;
  }
  trip.place = stance.place;
  rollouts.trips[id] = trip;
}

SF_FN Outlook outlook_at(const Itinerary& itinerary, u32 leg, u32 place, i32 distance_before) {
  const FleetGrid& grid = itinerary.planner.grid;
  const Trip& trip = itinerary.trip;
  const GridCell cell = cell_at(grid, place);
  const bool is_free = leg >= trip.legs;
  const FieldView field = leg ? itinerary.second : itinerary.first;
  const i32 here = is_free ? 0 : i32(distance_of(field.at(place)));
  Outlook outlook{~0u, i16(clamped(here - distance_before, -0x1000, 0x1000)),
                  u8(delay_of(cell.flags)), 0};
  SF_UNROLL
  for (u32 way = 0; way < 4; ++way) {
    if (!(cell.flags >> way & 1)) continue;
    const u32 next = neighbour(place, way), entry = is_free ? 0 : field.at(next);
    const i32 regret =
        i32(cell.costs[way] / COST_OF_A_PART + distance_of(entry) + turning_of(entry, way)) - here;
    outlook.regrets ^= (CLOSED ^ u32(clamped(regret, 0, i32(CLOSED - 1)))) << 8 * way;
    const bool is_off_route = is_free || regret + 1 >= 2 * i32(PARTS_OF_A_STEP);
    outlook.marks |= (is_off_route && is_dead_end(flags_of(grid, next), way)) << way;
  }
  if (leg == 0 && !is_free && place == trip.goal_places[0]) outlook.marks |= IS_GOAL;
  if (leg == 1 && trip.dwells & 1 && place == trip.goal_places[0]) outlook.hold = FOR_GOOD;
  return outlook;
}

SF_FN void survey_row(const Rollouts& rollouts, u32 id, u32 leg, u32 row) {
  const FleetGrid& grid = rollouts.planner.grid;
  const Trip& trip = rollouts.trips[id];
  const u32 y = row_of(trip.place) + row - ROLLOUT_STEPS,
            reach = ROLLOUT_STEPS - difference(row, ROLLOUT_STEPS);
  const bool can_arrive =
      trip.legs != 0 && manhattan(trip.place, trip.goal_places[0]) <= ROLLOUT_STEPS;
  if (y >= grid.count / grid.width || (leg == 1 && !can_arrive)) return;
  const Itinerary itinerary(rollouts.planner, trip);
  const auto distance = [&](const FieldView& field, u32 place) {
    return i32(distance_of(field.at(place)));
  };
  i32 before = trip.legs != 0 ? distance(itinerary.first, trip.place) : 0;
  if (leg == 1) {
    before -= distance(itinerary.first, trip.goal_places[0]);
    if (trip.legs == 2) before += distance(itinerary.second, trip.goal_places[0]);
  }
  Outlook* outlooks = rollouts.outlooks + (u64(id) * 2 + leg) * VIEW_CELLS + row * VIEW_SIDE;
  for (u32 column = ROLLOUT_STEPS - reach; column <= ROLLOUT_STEPS + reach; ++column) {
    const u32 x = column_of(trip.place) + column - ROLLOUT_STEPS, place = y << 16 | x;
    if (x < grid.width && cell_at(grid, place).rank != ~0u)
      outlooks[column] = outlook_at(itinerary, leg, place, before);
  }
}
