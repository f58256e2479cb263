// What a robot could do in the next few steps, and what each plan would cost it.
#pragma once

#include "fleet/heuristic.cuh"
#include "fleet/planning/reservations.cuh"
#include "fleet/planning/spreading.cuh"
#include "fleet/planning/yielding.cuh"

constexpr u32 MAX_OPTIONS = 24;
// A plan's cost counts this much for a step, which leaves room to prefer moving sooner to later.
constexpr i32 STEP = 32, PART = STEP / PARTS_OF_A_STEP;
constexpr i32 COST_OFFSET = 1024, MAX_COST = 0xFFF0;
// What a move loses at most, such as one that leaves the field's window.
constexpr i32 MAX_LOSS = 40 * STEP;
// A move that loses less than this is along the route.
constexpr i32 OFF_ROUTE = 2 * STEP - PART;
// Between equally short ways, a robot takes the one that is free, and else goes straight on.
constexpr i32 RESERVED_COST = 4, VEERING_COST = 2;
// A robot that is pushed into a dead end will be in the way again, so it tries everything else
// first.
constexpr i32 DEAD_END_COST = 32 * STEP;
// More than the turn that it takes to leave a stream of robots.
constexpr i32 SPREADING_BONUS = 3 * STEP;
// Waiting costs more with each step of delay, so that a robot clears a junction by a detour before
// the queues behind it lock up.
constexpr i32 IMPATIENCE = 16, MAX_IMPATIENCE = 320;
// After this many steps without progress, a robot picks among detours by chance, which ends most
// dances that robots would otherwise repeat.
constexpr u32 STEPS_BEFORE_CHANCE = 96, CHANCE_COSTS = 511;
// Moves off its route. Fewer would also stop robots that a dense crowd only jostles.
constexpr u32 MAX_SWEEP = 4;

SF_FN u32 option_of(i32 cost, u32 salt, u32 plan) {
  return u32(clamped(cost + COST_OFFSET, 0, MAX_COST)) << 16 |
         ((salt ^ plan) * 0x9E3779B1u >> 28) << 12 | plan;
}

struct Ranking {
  const Planner& planner;
  const RunCells& cells;
  FieldView field;
  u32 holder, goal_place, salt;
  i32 wait_cost;
  // See `favoured_directions`.
  u32 favoured;
  // While it yields, what any move but one back loses, and else less than zero.
  i32 yielding_loss;
  u32 came_from;
  // The goal is a place to dwell at, a home to stay at, or neither: a point to pass through.
  bool dwells, one_shot;
  bool takes_chances, minds_reservations;
  u32* options;
  u32 count;
};

// How much longer a move makes the way to the goal, if turns cost nothing.
SF_FN i32 loss_of(u32 from_entry, u32 to_entry, u32 cost) {
  if (from_entry == NO_ROUTE || to_entry == NO_ROUTE) return MAX_LOSS;
  const i32 gain = i32(distance_of(from_entry)) - i32(distance_of(to_entry));
  return smaller(i32(cost / (STEP_COST / STEP)) - PART * gain, MAX_LOSS);
}

// The same with the turn that must follow it: what it loses against the best way out of its cell.
SF_FN i32 loss_toward(const FleetGrid& grid, const FieldView& field, u32 place, u32 entry,
                      u32 way) {
  const u32 there = field.at(neighbour(place, way));
  return loss_of(entry, there, cell_at(grid, place).costs[way]) +
         PART * i32(turning_of(there, way));
}

struct PartialPlan {
  u32 place, entry, heading, plan;
  // Steps since its last move, which it can spend on turning.
  u32 idle;
  i32 cost;
  bool arrived, held;
};

// Plans that differ only in their turns are one option: a robot turns as early as it can.
template <u32 HORIZON, u32 DEPTH>
SF_FN void enumerate(Ranking& ranking, const PartialPlan& partial) {
  constexpr bool TURNS = HORIZON == 3;
  const Planner& planner = ranking.planner;
  if constexpr (DEPTH == HORIZON) {
    const bool still_to_turn = TURNS && !partial.arrived && partial.entry != NO_ROUTE;
    const u32 turning =
        still_to_turn ? turning_of(partial.entry, partial.heading, partial.idle) : 0;
    insert_option(ranking.options, ranking.count,
                  option_of(partial.cost + PART * i32(turning), ranking.salt, partial.plan));
  } else {
    const bool at_goal = partial.place == ranking.goal_place;

    PartialPlan waited = partial;
    ++waited.idle;
    waited.arrived |= at_goal && !ranking.one_shot;
    waited.held |= at_goal && ranking.dwells;
    if (!at_goal && !partial.arrived) waited.cost += ranking.wait_cost + i32(HORIZON - 1 - DEPTH);
    enumerate<HORIZON, DEPTH + 1>(ranking, waited);
    if (partial.held) return;

    const GridCell& cell = cell_at(planner.grid, partial.place);
    u32 ways = ways_of(cell.flags);
    if (TURNS && partial.idle == 0) ways &= 1u << partial.heading;
    if ((TURNS && partial.idle == 1) || (!TURNS && DEPTH > 0 && partial.idle == 0)) {
      ways &= ~(1u << (partial.heading ^ 2));
    }
    for (; ways != 0; ways &= ways - 1) {
      const u32 direction = trailing_zeros(ways);
      const bool yields = ranking.yielding_loss >= 0;
      const u32 place = neighbour(partial.place, direction);
      const u32 entry = yields ? NO_ROUTE : ranking.field.at(place);
      const i32 loss = yields ? (direction == ranking.came_from ? 9 * STEP : ranking.yielding_loss)
                       : partial.arrived ? 0
                       : at_goal         ? 3 * STEP
                                         : loss_of(partial.entry, entry, cell.costs[direction]);
      PartialPlan moved{place,
                        entry,
                        direction,
                        partial.plan | (direction + 1) << 3 * DEPTH,
                        0,
                        partial.cost + loss,
                        partial.arrived,
                        false};
      if (ranking.favoured >> direction & 1 && distance_of(entry) < distance_of(partial.entry)) {
        moved.cost -= SPREADING_BONUS;
      }
      const bool retreats = ranking.favoured >> (RETREAT_SHIFT + direction) & 1;
      if (retreats && entry != NO_ROUTE && cell.costs[direction] < 2 * STEP_COST)
        moved.cost -= loss + SPREADING_BONUS;
      const u32 holder = ranking.minds_reservations ? ranking.cells.at(place)[DEPTH + 1] : NOBODY;
      if (holder != NOBODY && holder != ranking.holder) moved.cost += RESERVED_COST;
      if (direction != partial.heading) moved.cost += VEERING_COST;
      const u32 flags = flags_of(planner.grid, place);
      if (partial.arrived || loss >= OFF_ROUTE) {
        if (is_dead_end(flags, direction)) moved.cost += DEAD_END_COST;
        if (ranking.takes_chances) moved.cost += scramble(ranking.salt + place) & CHANCE_COSTS;
      }
      const bool arrives = place == ranking.goal_place && !ranking.one_shot;
      moved.arrived |= arrives;
      moved.held = (arrives && ranking.dwells) || delay_of(flags) != 0;
      enumerate<HORIZON, DEPTH + 1>(ranking, moved);
    }
  }
}

// To turn, a robot must stop. With another right behind it, it would mind that too much or not be
// let, and be swept along for as far as the other goes. In a one-lane passage it cannot step
// aside, and must give way.
SF_FN bool is_swept(const Planner& planner, const Course& course, u32 flags) {
  return planner.rule.turns && course.swept >= MAX_SWEEP && !is_passage(flags);
}

// Keeping on the move pays in a crowd. Alone, a step costs what the tables count, so routes are
// followed exactly.
SF_FN i32 wait_cost_of(const Planner& planner, const RunCells& cells, const Robot& robot) {
  if (is_lost(robot.course) || (robot.course.yielding && !is_making_way(robot.course))) return 0;
  const u32 place = robot.motion.place, flags = flags_of(planner.grid, place);
  bool is_alone = robot.course.delay == 0;
  SF_UNROLL
  for (u32 way = 0; way < 4; ++way) {
    if (flags >> way & 1) is_alone &= cells.at(neighbour(place, way))[0] == NOBODY;
  }
  if (is_alone || is_swept(planner, robot.course, flags)) return STEP;
  const u32 usual = planner.state.runs[robot.motion.run].habits.wait_cost;
  return PART * i32(planner.rule.wait_cost ? planner.rule.wait_cost : usual) +
         smaller(i32(robot.course.delay) * IMPATIENCE, MAX_IMPATIENCE);
}

SF_FN FieldView field_of(const Planner& planner, const Robot& robot) {
  const u32 level = smaller(u32(robot.course.level), planner.heuristic.top_level);
  return FieldView(planner.heuristic, planner.grid, robot.job.goal, level);
}

SF_FN bool dwells_at_goal(const Planner& planner, const Job& job) {
  return (job.errand ? planner.rule.dwell[1] : planner.rule.dwell[0]) != 0;
}

SF_FN u32* options_of(const Planner& planner, u32 id) {
  return planner.options + u64(id) * planner.rule.options;
}

// Writes a robot's options, best first.
template <u32 HORIZON>
SF_FN void list_options(const Planner& planner, u32 id, const Robot& robot, const FieldView& field,
                        bool minds_reservations, u32* options) {
  const Motion& motion = robot.motion;
  const Course& course = robot.course;
  const Run& run = planner.state.runs[motion.run];
  const RunCells cells(planner, motion.run);
  const u32 step = *planner.state.clock;
  Ranking ranking{planner,
                  cells,
                  field,
                  id + 1,
                  course.yielding ? ~0u : robot.job.goal_place,
                  scramble(scramble(step + u32(run.seed)) + (id - run.first_robot)),
                  wait_cost_of(planner, cells, robot),
                  favoured_directions(planner, field, robot),
                  course.yielding == 0    ? -1
                  : is_making_way(course) ? 0
                                          : STEP,
                  course.came_from,
                  dwells_at_goal(planner, robot.job),
                  planner.rule.one_shot != 0,
                  step - robot.course.advanced_at > STEPS_BEFORE_CHANCE,
                  minds_reservations,
                  options};
  enumerate<HORIZON, 0>(ranking, {motion.place, field.at(motion.place), motion.heading});
  for (u32 index = ranking.count; index < planner.rule.options; ++index) options[index] = NO_OPTION;
}

// A cruising robot's options depend on nothing that the rounds change, so it does not matter when
// they are listed.
template <u32 HORIZON>
SF_FN void list_cruising(const Planner& planner, u32 id, u32* options) {
  const Robot robot = robot_of(planner.state, id);
  const FieldView field = field_of(planner, robot);
  list_options<HORIZON>(planner, id, robot, field, false, options);
}
