// The start of a robot's planning: its priority, and the plan that it would like to have.
#pragma once

#include "fleet/planning/extension.cuh"
#include "fleet/planning/options.cuh"
#include "fleet/planning/progress.cuh"

// The oldest task comes first. Before it come robots that are being swept along, and before all
// those that are leaving a dead end.
SF_FN u32 priority_of(const Planner& planner, const Robot& robot, u32 number,
                      const Steering& steering) {
  if (is_making_way(robot.course)) return ~0u >> 1;
  const u32 place = robot.motion.place, flags = flags_of(planner.grid, place);
  const bool idles = (planner.rule.one_shot && place == robot.job.goal_place) ||
                     is_lost(robot.course) || robot.course.yielding;
  const bool leaving = !idles && is_leaving(planner.grid, steering, place);
  const u32 urgency = idles ? 1
                      : is_swept(planner, robot.course, flags)
                          ? MAX_URGENCY
                          : smaller(robot.job.age + 2, MAX_URGENCY - 1);
  return priority_from(leaving, urgency, number);
}

// If a robot can drive at every step of its plan and lose nothing, the plan's last move. Else zero.
template <u32 HORIZON>
SF_FN u32 cruising_move(const Planner& planner, const RunCells& cells, u32 id, const Robot& robot,
                        const Steering& steering) {
  const u32 favoured = favoured_directions(planner, steering.field, robot);
  if (favoured >> RETREAT_SHIFT != 0) return 0;
  u32 place = robot.motion.place, heading = robot.motion.heading, cost = 0;
  SF_UNROLL
  for (u32 step = 0; step + 1 < HORIZON; ++step) {
    const u32 move = move_at(robot.course.plan, step);
    if (move == 0 || place == robot.job.goal_place) return 0;
    heading = move - 1;
    if (favoured != 0 && !(favoured >> heading & 1)) return 0;
    cost += cell_at(planner.grid, place).costs[heading];
    place = neighbour(place, heading);
    if (delay_of(flags_of(planner.grid, place)) != 0) return 0;
  }
  if (place == robot.job.goal_place) return 0;
  const GridCell& cell = cell_at(planner.grid, place);
  u32 ways = ways_of(cell.flags) & (planner.rule.turns ? 1u << heading : ~(1u << (heading ^ 2)));
  if (favoured != 0) ways &= favoured;
  u32 best = 0;
  i32 least = MAX_LOSS;
  for (; ways != 0; ways &= ways - 1) {
    const u32 way = trailing_zeros(ways), next = neighbour(place, way);
    const u32 entry = steering.field.at(next);
    const i32 loss =
        loss_of(steering.entry, entry, cost + cell.costs[way]) + PART * i32(turning_of(entry, way));
    if (loss >= PART) continue;
    const i32 price = loss + (cells.at(next)[HORIZON] != NOBODY ? RESERVED_COST : 0) +
                      (way != heading ? VEERING_COST : 0);
    if (price < least) least = price, best = way + 1;
  }
  return best;
}

// Each robot reads a field of its own, so on the CPU the tables miss every cache. This fetches what
// the robots after this one will need, a link of the lookup at a time.
SF_FN void prefetch_tables(const Planner& planner, u32 id) {
#if !SF_GPU
  constexpr u32 AHEAD = 4;
  const FleetState& state = planner.state;
  const Heuristic& heuristic = planner.heuristic;
  if (id + 3 * AHEAD >= state.count || state.jobs[id + 2 * AHEAD].goal == NO_GOAL) return;
  const auto level_of = [&](u32 robot) {
    return smaller(u32(state.courses[robot].level), heuristic.top_level);
  };
  const auto index_of = [&](u32 robot) {
    return heuristic.goal_fields + u64(state.jobs[robot].goal) * (heuristic.top_level + 1) +
           level_of(robot);
  };
  prefetch(index_of(id + 3 * AHEAD));
  const u32 later = id + 2 * AHEAD, next = id + AHEAD;
  prefetch(heuristic.fields + *index_of(later));
  prefetch(&cell_at(planner.grid, state.motions[later].place));

  const Motion& motion = state.motions[next];
  const FieldView field(heuristic, planner.grid, state.jobs[next].goal, level_of(next));
  const RunCells cells(planner, motion.run);
  prefetch(field.address(motion.place));
  u32 place = motion.place;
  for (u32 step = 0; step < planner.rule.horizon; ++step) {
    if (flags_of(planner.grid, place) >> motion.heading & 1)
      place = neighbour(place, motion.heading);
  }
  prefetch(field.address(place));
  prefetch(cells.at(place));
  prefetch(cells.claims + cells.cell(place));
#endif
}

template <u32 HORIZON>
SF_FN void rank_options(const Rank& args, u32 id) {
  const Planner& planner = args.planner;
  prefetch_tables(planner, id);
  Robot robot = robot_of(planner.state, id);
  const u32 place = robot.motion.place, plan = u32(robot.course.plan);
  const Steering steering =
      steer(planner.heuristic, planner.grid, robot.job, place, robot.course.level);
  if (planner.rule.one_shot) update_yielding(planner, robot);
  measure_progress(planner, steering, robot);
  planner.state.courses[id] = robot.course;
  const Run& run = planner.state.runs[robot.motion.run];
  if (robot.motion.hold != 0 || robot.course.pinned != 0 || run.is_frozen) {
    planner.intents[id] = {place, ~0u, 0, plan};
    planner.proposals[id] = SETTLED;
    planner.bearings[id] = {};
    return;
  }

  const RunCells cells(planner, robot.motion.run);
  u32 extension =
      robot.course.yielding == 0 ? cruising_move<HORIZON>(planner, cells, id, robot, steering) : 0;
  const bool is_cruising = extension != 0;
  bool is_content = false;
  if (!is_cruising || args.lists_all) {
    u32 options[MAX_OPTIONS];
    list_options<HORIZON>(planner, id, robot, steering.field, !is_cruising, options);
    for (u32 index = 0; index < planner.rule.options; ++index) {
      options_of(planner, id)[index] = options[index];
      is_content |= !is_cruising && (options[index] & PLAN_BITS) == plan &&
                    cost_of(options[index]) == cost_of(options[0]);
    }
    const u32 best = options[0] & PLAN_BITS, last = move_at(best, HORIZON - 1);
    if (!is_cruising && !is_content && best == (plan | last << 3 * (HORIZON - 1))) extension = last;
  }

  const u32 number = id - run.first_robot, priority = priority_of(planner, robot, number, steering);
  const u32 wish = plan | extension << 3 * (HORIZON - 1);
  if (extension != 0) {
    atomic_max(cells.claims + cells.cell(end_of(place, wish, HORIZON)),
               bid_of(planner, priority, number, EXTENSION_ROUND));
  }
  planner.bearings[id] = {is_cruising, u8(move_at(wish, 0)), u8(extension), 0};
  planner.intents[id] = {place, is_content ? priority : 0, priority, plan};
  planner.proposals[id] = is_content ? SETTLED : UNSETTLED;
}
