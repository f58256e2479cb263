// A robot's next move under timed motion, and who is in its way. It may go in any direction, and
// pays for the stop and the turn.
#pragma once

#include "fleet/planning/options.cuh"
#include "fleet/planning/progress.cuh"
#include "fleet/timed/passages.cuh"

// In turns: the most that a robot will pay to go round one that holds it up, one that is at rest,
// and one that is being served.
constexpr i32 IMPATIENT_TURNS = 3, TURNS_ROUND_REST = 2, TURNS_ROUND_SERVICE = 8;
constexpr i32 STEPS_PER_IMPATIENT_TURN = 20;
// In steps. Going round the queue for the only way through would block those that come out of it.
constexpr u32 PATIENCE_AT_BRIDGE = 250;
// In seconds. No robot looks further into how long another will be in its way.
constexpr f64 MAX_FORESEEN_WAIT = 60;

// It stays where it is until it is pushed.
SF_FN bool is_at_rest(const Queues& queues, u32 id) {
  const FleetState& state = queues.planner.state;
  const Job& job = state.jobs[id];
  return job.goal == NO_GOAL ||
         (queues.drives[id].is_resting && state.motions[id].place == job.goal_place);
}

struct Aimer {
  const Queues& queues;
  u32 id;
  const Robot& robot;
  const Steering& steering;
  RunCells cells;

  // Only its route, or a call, takes a robot into a lift's cabin.
  SF_FN bool trespasses(u32 place, u32 next) const {
    const auto cabin = [&](u32 at) { return queues.roads[cell_of(queues.planner.grid, at)].cabin; };
    return queues.has_lifts && !queues.drives[id].in_lift && cabin(next) != 0 && cabin(place) == 0;
  }

  // What a move adds to the way to the goal.
  SF_FN i32 loss(u32 place, u32 heading, u32 way) const {
    const Planner& planner = queues.planner;
    const auto turning = [&](u32 at, u32 facing) {
      return i32(steering.field.exact_turning(planner.heuristic, at, facing) / (STEP_COST / STEP));
    };
    const u32 next = neighbour(planner.grid, place, way);
    const u32 here = steering.field.at(place), there = steering.field.at(next);
    const i32 gain = PART * (i32(distance_of(here)) - i32(distance_of(there)));
    const i32 ahead = here != NO_ROUTE && there != NO_ROUTE
                          ? turning(next, way) - turning(place, heading) - gain
                          : MAX_LOSS;
    return cell_at(planner.grid, place).costs[way] / i32(STEP_COST / STEP) + ahead +
           i32(queues.turn_cost * quarter_turns(heading, way)) + VEERING_COST * (way != heading);
  }

  SF_FN u32 best_way(u32 place, u32 heading) const {
    const FleetGrid& grid = queues.planner.grid;
    u32 best = NO_WAY;
    i32 least = MAX_COST;
    for (u32 ways = ways_of(flags_of(grid, place)); ways != 0; ways &= ways - 1) {
      const u32 way = trailing_zeros(ways);
      if (is_barred(grid, robot.job, place, way)) continue;
      const i32 cost = loss(place, heading, way);
      if (cost < least) least = cost, best = way;
    }
    return best;
  }

  // A robot leaves a free cell behind the one ahead. So a queue never stands across a junction, and
  // has holes for those that must cross it.
  SF_FN Aim look(u32 way) const {
    const FleetGrid& grid = queues.planner.grid;
    const u32 next = neighbour(grid, robot.motion.place, way);
    Aim aim{cells.at(next)[0]};
    aim.step = u8(way + 1), aim.onward = NO_WAY, aim.wait = aim.blocker ? WAITS_BEHIND : WAITS_NOT;
    if (next == robot.job.goal_place) return aim;
    aim.onward = u8(best_way(next, way));
    if (aim.blocker || aim.onward == NO_WAY) return aim;
    const u32 beyond = cells.at(neighbour(grid, next, aim.onward))[0];
    if (beyond != NOBODY && beyond != id + 1 && !is_at_rest(queues, beyond - 1))
      aim.blocker = beyond, aim.wait = WAITS_FOR_GAP;
    return aim;
  }

  // What it would pay for a detour round a robot.
  SF_FN i32 tolerance(u32 blocker) const {
    const i32 turn = i32(queues.turn_cost) + STEP;
    const i32 delay = queues.drives[id].patience ? 0 : robot.course.delay;
    const i32 impatience = smaller(delay * turn / STEPS_PER_IMPATIENT_TURN, IMPATIENT_TURNS * turn);
    const Drive& other = queues.drives[blocker - 1];
    const f64 foreseen = other.is_charging || other.is_broken ? MAX_FORESEEN_WAIT
                         : other.activity == DWELLING ? smaller(other.backlog, MAX_FORESEEN_WAIT)
                                                      : 0;
    return STEP + impatience + (is_at_rest(queues, blocker - 1) ? TURNS_ROUND_REST * turn : 0) +
           smaller(i32(product(foreseen, queues.second_cost)), TURNS_ROUND_SERVICE * turn);
  }

  // Writes its options, best first, and returns what it aims for.
  SF_FN Aim choose(u32* options) const {
    const Planner& planner = queues.planner;
    const FleetGrid& grid = planner.grid;
    const u32 place = robot.motion.place, step = *planner.state.clock;
    const Run& run = planner.state.runs[robot.motion.run];
    const u32 salt = scramble(scramble(step + u32(run.seed)) + (id - run.first_robot));
    u32 count = 0;
    for (u32 ways = ways_of(flags_of(grid, place)); ways != 0; ways &= ways - 1) {
      const u32 way = trailing_zeros(ways), next = neighbour(grid, place, way);
      if (is_barred(grid, robot.job, place, way)) continue;
      i32 cost = loss(place, robot.motion.heading, way);
      if (cost >= OFF_ROUTE) {
        if (trespasses(place, next)) continue;
        const bool is_bridge = bridges_of(flags_of(grid, place)) >> way & 1;
        if (is_bridge && !is_passage(flags_of(grid, place))) cost += DEAD_END_COST / 2;
        if (is_dead_end(flags_of(grid, next), way)) cost += DEAD_END_COST + 4 * queues.turn_cost;
        if (step - robot.course.advanced_at > STEPS_BEFORE_CHANCE)
          cost += scramble(salt + next) & CHANCE_COSTS;
      }
      if (cells.at(next)[0] != NOBODY) cost += RESERVED_COST;
      insert_option(options, count, option_of(cost, salt, way + 1));
    }

    Aim aim{};
    u32 waiting = 0;
    if (count != 0 && !is_lost(robot.course) && place != robot.job.goal_place) {
      aim = look((options[0] & PLAN_BITS) - 1);
      const bool is_there = neighbour(grid, place, aim.step - 1) == robot.job.goal_place;
      // Tables are rounded, so the best move is measured against itself and not against nothing.
      waiting = cost_of(options[0]) + (aim.blocker && !is_there ? tolerance(aim.blocker) : STEP);
      for (u32 index = 1; aim.blocker && index < count && cost_of(options[index]) < waiting;
           ++index) {
        const Aim detour = look((options[index] & PLAN_BITS) - 1);
        if (!detour.blocker && detour.onward != ((detour.step - 1) ^ 2)) aim = detour;
      }
    }
    insert_option(options, count, option_of(i32(waiting) - COST_OFFSET, salt, 0));
    for (; count < planner.rule.options; ++count) options[count] = NO_OPTION;
    return aim;
  }
};

SF_FN bool nears_bridge(const FleetGrid& grid, u32 place, const Aim& aim) {
  return aim.entrance != NO_PASSAGE &&
         bridges_of(flags_of(grid, neighbour(grid, place, aim.step - 1))) >> aim.onward & 1;
}

SF_FN void take_aim(const Queues& queues, u32 id) {
  const Planner& planner = queues.planner;
  Robot robot = robot_of(planner.state, id);
  const u32 place = robot.motion.place;
  const Steering steering =
      steer(planner.heuristic, planner.grid, robot.job, place, robot.course.level);
  measure_progress(planner, steering, robot);
  planner.state.courses[id] = robot.course;
  Aim aim = Aimer{queues, id, robot, steering, RunCells(planner, robot.motion.run)}.choose(
      options_of(planner, id));
  const Drive& drive = queues.drives[id];
  if (drive.is_broken) aim = {};
  aim.is_at_rest =
      !drive.is_broken && !drive.is_charging && (is_lost(robot.course) || is_at_rest(queues, id));
  const u32 number = id - planner.state.runs[robot.motion.run].first_robot;
  ask_for_passage(queues, robot, number, aim);
  const u32 ahead = aim.blocker ? queues.drives[aim.blocker - 1].patience : 0;
  aim.patience = u16(nears_bridge(planner.grid, place, aim)
                         ? PATIENCE_AT_BRIDGE
                         : larger(larger(ahead, u32(drive.patience)), 1u) - 1);

  // A robot that is leaving a passage or a dead end comes first, and one that has come to wait
  // last.
  const bool idles = is_lost(robot.course) || (drive.is_resting && robot.job.served);
  const bool leaving = !idles && is_leaving(planner.grid, steering, place);
  const u32 urgency = idles ? 1 : smaller(robot.job.age + 2, MAX_URGENCY / 2);
  const bool goes_first = !idles && aim.within != NO_PASSAGE;
  aim.priority = priority_from(leaving, urgency + goes_first * (MAX_URGENCY / 2), number);
  queues.aims[id] = aim;
}
