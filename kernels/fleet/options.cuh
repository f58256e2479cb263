// What a robot could do in the next few steps, and what each plan would cost it.
#pragma once

#include "fleet/fields.cuh"
#include "fleet/tasks.cuh"
#include "fleet/yielding.cuh"

constexpr u32 MAX_OPTIONS = 24;
// Costs are in eighths of the tables' unit, which leaves room to prefer moving sooner to later.
constexpr i32 FINE = 8;
constexpr i32 COST_OFFSET = 1024;
// Between equally short ways, a robot takes the one that is free, and else goes straight on.
constexpr i32 RESERVED_COST = 4, VEERING_COST = 2;
// Waiting costs more with each step of delay, so that a robot clears a junction by a detour before
// the queues behind it lock up.
constexpr i32 IMPATIENCE = 16, MAX_IMPATIENCE = 320;
// A robot that is pushed into a dead end will be in the way again, so it tries everything else
// first.
constexpr i32 DEAD_END_COST = 1024;
// After this many steps without progress, a robot picks among detours by chance, which ends any
// dance that robots would otherwise repeat for ever.
constexpr u32 STEPS_BEFORE_CHANCE = 96, CHANCE_COSTS = 511;
// Moves off its route. Fewer would also stop robots that a dense crowd only jostles.
constexpr u32 MAX_SWEEP = 4;
constexpr u32 AGE_BITS = 18, MOST_URGENT = (1u << AGE_BITS) - 1;

struct Ranking {
  const FleetGrid& grid;

  const RunCells& cells;
  FieldView field;
  u32 holder, goal_place, salt;
  // While it yields, the entry of every cell; else zero.
  u32 yielding;
  i32 wait_cost;
  // It has nowhere to go.
  bool idles;
  // The goal is a place to dwell at, a home to stay at, or neither: a point to pass through.
  bool dwells, one_shot;
  bool takes_chances;
  u32 count;
  u32 options[MAX_OPTIONS];

  SF_FN void add(i32 cost, u32 plan) {
    const u32 option = u32(cost + COST_OFFSET) << 16 | (scramble(salt + plan) & 0xF000) | plan;
    u32 slot = count++;
    for (; slot > 0 && options[slot - 1] > option; --slot) options[slot] = options[slot - 1];
    options[slot] = option;
  }
};

// A plan so far.
struct PartialPlan {
  u32 place, entry, heading, plan;
  // Steps since its last move, which it can spend on turning.
  u32 idle;
  i32 cost;
  bool arrived, held;
};

// Plans that differ only in their turns are one option: a robot turns as early as it can.
template <u32 HORIZON, u32 STEP>
SF_FN void extend(Ranking& ranking, const PartialPlan& partial) {
  constexpr bool TURNS = HORIZON == 3;
  if constexpr (STEP == HORIZON) {
    const bool still_to_turn = TURNS && !partial.arrived && partial.entry != NO_ROUTE;
    const u32 turning =
        still_to_turn ? heading_regret(partial.entry, partial.heading, partial.idle) : 0;
    ranking.add(partial.cost + FINE * i32(turning), partial.plan);
  } else {
    const bool at_goal = partial.place == ranking.goal_place;

    PartialPlan waited = partial;
    ++waited.idle;
    waited.arrived |= at_goal && !ranking.one_shot;
    waited.held |= at_goal && ranking.dwells;
    if (!at_goal && !partial.arrived && !ranking.idles) {
      waited.cost += ranking.wait_cost + i32(HORIZON - 1 - STEP);
    }
    extend<HORIZON, STEP + 1>(ranking, waited);
    if (partial.held) return;

    u32 ways = flags_of(ranking.grid, partial.place) & 15;
    if (TURNS && partial.idle == 0) ways &= 1u << partial.heading;
    if ((TURNS && partial.idle == 1) || (!TURNS && STEP > 0 && partial.idle == 0)) {
      ways &= ~(1u << (partial.heading ^ 2));
    }
    for (; ways != 0; ways &= ways - 1) {
      const u32 direction = trailing_zeros(ways);
      const u32 place = neighbour(partial.place, direction);
      const u32 entry = ranking.yielding ? ranking.yielding : ranking.field.at(place);
      PartialPlan moved{
          place, entry,        direction,       partial.plan | (direction + 1) << 3 * STEP,
          0,     partial.cost, partial.arrived, false};
      if (at_goal && !partial.arrived) {
        moved.cost += FINE * i32(3 * STEP_COST);
      } else if (!partial.arrived) {
        moved.cost += FINE * i32(regret_of(partial.entry, direction));
        if (TURNS && moved.entry != NO_ROUTE) {
          moved.cost -= FINE * i32(heading_regret(moved.entry, direction, 0));
        }
      }
      const u32 holder = ranking.cells.at(place)[STEP + 1];
      if (holder != 0 && holder != ranking.holder) moved.cost += RESERVED_COST;
      if (direction != partial.heading) moved.cost += VEERING_COST;
      const u32 cell_flags = flags_of(ranking.grid, place);
      if (at_goal || partial.arrived || regret_of(partial.entry, direction) >= 2 * STEP_COST) {
        if ((cell_flags >> EXIT_SHIFT & 7) == (direction ^ 2) + 1) moved.cost += DEAD_END_COST;
        if (ranking.takes_chances) moved.cost += scramble(ranking.salt + place) & CHANCE_COSTS;
      }
      const bool arrives = place == ranking.goal_place && !ranking.one_shot;
      moved.arrived |= arrives;
      moved.held = (arrives && ranking.dwells) || delay_of(cell_flags) != 0;
      extend<HORIZON, STEP + 1>(ranking, moved);
    }
  }
}

// To turn, a robot must stop. With another right behind it, it would mind that too much or not be
// let, and be swept along for as far as the other goes. In a one-lane passage it cannot step
// aside, and must give way to the older task.
SF_FN bool is_swept(const FleetState& state, const Robot& robot) {
  return state.rule.turns && robot.swept >= MAX_SWEEP &&
         !is_passage(flags_of(state.grid, robot.place));
}

// The oldest task comes first, so none starves.
// Robots on their way out of a dead end or a room with one door come before all others: whoever
// wants to get in has to let them out.
SF_FN u32 priority_of(const FleetState& state, const Robot& robot, u32 number, u32 entry) {
  if (robot.yielding > STANDING_ASIDE) return robot.yield_request | 3;
  const u32 exit = flags_of(state.grid, robot.place) >> EXIT_SHIFT & 7;
  const bool idles = robot.place == robot.goal_place || robot.yielding != 0 || entry == NO_ROUTE;
  const bool leaving = exit != 0 && !idles && regret_of(entry, exit - 1) == 0;
  const u32 by_age = smaller(robot.age + 2, MOST_URGENT - 1);
  const u32 urgency = idles ? 1 : is_swept(state, robot) ? MOST_URGENT : by_age;
  // Equals are told apart by a number that stays the same, so that neither wins by turns.
  return (u32(leaving) << AGE_BITS | urgency) << 12 | (scramble(number) & 0xFFF);
}

// Keeping on the move pays in a crowd. Alone, a step costs what the tables count, so routes are
// followed exactly.
SF_FN i32 wait_cost_of(const FleetState& state, const RunCells& cells, const Robot& robot) {
  const u32 ways = flags_of(state.grid, robot.place);
  bool is_alone = robot.delay == 0;
  SF_UNROLL
  for (u32 way = 0; way < 4; ++way) {
    if (ways >> way & 1) is_alone &= cells.at(neighbour(robot.place, way))[0] == 0;
  }
  if (is_alone || is_swept(state, robot)) return FINE * i32(STEP_COST);
  return FINE * i32(state.rule.wait_cost) + smaller(i32(robot.delay) * IMPATIENCE, MAX_IMPATIENCE);
}

template <u32 HORIZON>
SF_FN void rank_options(const Rank& args, u32 id) {
  const FleetState& state = args.state;
  Robot& stored = state.robots[id];
  const Robot robot = stored;
  const RunCells cells(state, robot.run);
  const u32 level = level_for(args.heuristic, state.grid, robot);
  stored.level = u8(level);
  const Run& run = state.runs[robot.run];
  const u32 number = id - run.first_robot;
  const FieldView field(args.heuristic, state.grid, robot.goal, level);
  const u32 yielding = robot.yielding ? yielding_entry(robot) : 0;
  const u32 entry = yielding ? yielding : field.at(robot.place);
  Ranking ranking{state.grid,
                  cells,
                  field,
                  id + 1,
                  yielding ? ~0u : robot.goal_place,
                  scramble(scramble(*state.clock + u32(run.seed)) + number),
                  yielding,
                  wait_cost_of(state, cells, robot),
                  entry == NO_ROUTE || (yielding && robot.yielding <= STANDING_ASIDE),
                  dwell_of(args.tasks, robot) != 0,
                  args.tasks.source == TASKS_ONE_SHOT,
                  *state.clock - robot.advanced_at > STEPS_BEFORE_CHANCE};
  extend<HORIZON, 0>(ranking, {robot.place, entry, robot.heading, 0, 0, 0, false, robot.hold != 0});

  u32* options = state.options + u64(id) * state.rule.options;
  // A plan made for an earlier goal may not be an option any more.
  u32 choice = 0xFFFF0000u | robot.plan;
  for (u32 index = 0; index < ranking.count; ++index) {
    options[index] = ranking.options[index];
    if ((ranking.options[index] & PLAN_BITS) == robot.plan) choice = ranking.options[index];
  }
  for (u32 index = ranking.count; index < state.rule.options; ++index) options[index] = NO_OPTION;

  const u32 priority = priority_of(state, robot, number, entry);
  const bool content = cost_of(choice) == cost_of(ranking.options[0]);
  state.intents[id] = {robot.place, robot.hold ? ~0u : content ? priority : 0, priority, choice};
  state.proposals[id] = content ? SETTLED : UNSETTLED;
}
