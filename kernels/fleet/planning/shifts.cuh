// An escort's tools: breadth-first searches for holes (cells with no robot), and shifts. In a shift
// every robot on a path moves one cell along it, all at once. The path ends in a hole or is a
// cycle.
#pragma once

#include "fleet/heuristic.cuh"
#include "fleet/planning/reservations.cuh"

constexpr u32 NO_PLACE = ~0u;

// Where a search may go.
struct Scope {
  // Places that it must keep off.
  u32 barred[2];
  // It crosses no bridge.
  bool stays_in_room;
  // It takes no edge that costs much more than the one back.
  bool keeps_to_lanes;
};

SF_FN bool is_against_lane(const FleetGrid& grid, u32 place, u32 way) {
  const u32 back = cell_at(grid, neighbour(grid, place, way)).costs[way ^ 2];
  return back != 0 && cell_at(grid, place).costs[way] > 2 * back;
}

// One thread has all of a run's floor to itself.
struct Shifter {
  const Planner& planner;
  RunCells cells;
  // For each cell that a search has reached, the direction back to its start, plus one.
  u8* marks;
  u32 *queue, *path;
  u32 queued, length;
  // The cells searched so far in this step.
  u32 effort;
  // A search has had to keep off a cell whose robot cannot be moved just now.
  bool met_busy;

  SF_FN bool is_hole(u32 place) const { return cells.at(place)[0] == NOBODY; }

  SF_FN bool is_busy(u32 place) const {
    const u32* holders = cells.at(place);
    bool busy = holders[0] != NOBODY && planner.state.motions[holders[0] - 1].hold != 0;
    for (u32 step = 0; step <= planner.rule.horizon; ++step) {
      busy |= holders[step] != NOBODY && planner.state.courses[holders[step] - 1].pinned != 0;
    }
    return busy;
  }

  SF_FN bool is_barred_move(u32 place, u32 way) const {
    if (shelves_of(flags_of(planner.grid, place)) == 0 || is_hole(place)) return false;
    return is_barred(planner.grid, planner.state.jobs[cells.at(place)[0] - 1], place, way);
  }

  // Returns the first place that `is_found` accepts, or NO_PLACE. A search for a path keeps off
  // busy cells. Its marks stay until the next search, for `trace_back`.
  template <bool BACKWARD, bool FOR_PATH, class Test>
  SF_FN u32 search(u32 start, const Scope& scope, Test is_found) {
    clear_marks();
    const auto enter = [&](u32 place, u32 back) {
      if (FOR_PATH && is_busy(place)) return met_busy = true, false;
      marks[cells.cell(place)] = u8(back + 1);
      queue[queued++] = place;
      ++effort;
      return is_found(place);
    };
    if (enter(start, 0)) return start;
    for (u32 done = 0; done < queued; ++done) {
      const u32 place = queue[done], flags = flags_of(planner.grid, place);
      u32 ways = BACKWARD ? entrances_of(flags) : ways_of(flags);
      if (scope.stays_in_room) ways &= ~bridges_of(flags);
      for (; ways != 0; ways &= ways - 1) {
        const u32 way = trailing_zeros(ways), next = neighbour(planner.grid, place, way);
        if (next == scope.barred[0] || next == scope.barred[1]) continue;
        if (scope.keeps_to_lanes && is_against_lane(planner.grid, place, way)) continue;
        if (FOR_PATH && (BACKWARD ? is_barred_move(next, way ^ 2) : is_barred_move(place, way)))
          continue;
        if (marks[cells.cell(next)] == 0 && enter(next, way ^ 2)) return next;
      }
    }
    return NO_PLACE;
  }

  SF_FN void clear_marks() {
    for (; queued != 0; --queued) marks[cells.cell(queue[queued - 1])] = 0;
  }

  // The holes that can be reached from a place, counted up to `enough`.
  SF_FN u32 count_holes(u32 start, const Scope& scope, u32 enough) {
    u32 holes = 0;
    search<false, false>(start, scope,
                         [&](u32 place) { return (holes += is_hole(place)) >= enough; });
    return holes;
  }

  SF_FN u32 toward_start(u32 place) const {
    return neighbour(planner.grid, place, marks[cells.cell(place)] - 1);
  }

  // Adds the places from one that the last search found to that search's start.
  SF_FN void trace_back(u32 place) {
    for (; place != queue[0]; place = toward_start(place)) path[length++] = place;
    path[length++] = place;
  }

  // The same, from the start to the place.
  SF_FN void trace_forward(u32 place) {
    u32 first = length;
    trace_back(place);
    for (u32 last = length - 1; first < last; ++first, --last) {
      const u32 kept = path[first];
      path[first] = path[last], path[last] = kept;
    }
  }

  // Adds the way from `start` to the nearest hole or, if that is nearer, round to `loop_end`.
  SF_FN bool add_way_out(u32 start, const Scope& scope, u32 loop_end = NO_PLACE) {
    const auto closes_loop = [&](u32 place) {
      return loop_end != NO_PLACE && place != start && !planner.grid.is_roadmap &&
             direction_between(planner.grid, place, loop_end) != NO_WAY;
    };
    const u32 end = search<false, true>(
        start, scope, [&](u32 place) { return is_hole(place) || closes_loop(place); });
    if (end == NO_PLACE) return false;
    trace_forward(end);
    if (!is_hole(end)) path[length++] = loop_end;
    return true;
  }

  // Cancels the plan of a robot, then of those that were to pass through its cell, and so on.
  // What is left is legal, as it is if all stand still.
  SF_FN void halt(u32 robot) {
    const u32 horizon = planner.rule.horizon;
    u32 halted = 0;
    const auto cancel = [&](u32 id) {
      Course& course = planner.state.courses[id];
      if (course.plan == 0) return;
      cells.reserve(planner.state.motions[id].place, course.plan, horizon, NOBODY);
      course.plan = 0;
      queue[halted++] = id;
    };
    cancel(robot);
    while (halted != 0) {
      const u32 id = queue[--halted];
      u32* holders = cells.at(planner.state.motions[id].place);
      for (u32 step = 1; step <= horizon; ++step) {
        if (holders[step] != NOBODY) cancel(holders[step] - 1);
        holders[step] = id + 1;
      }
    }
  }

  SF_FN void clear_cell(u32 place) {
    for (u32 step = 0; step <= planner.rule.horizon; ++step) {
      if (const u32 holder = cells.at(place)[step]) halt(holder - 1);
    }
  }

  // Gives the robots on the path their moves, as soon as all can have turned, and pins those
  // plans. Returns the steps that this takes.
  SF_FN u32 shift() {
    clear_marks();
    u32 turns = 0;
    for (u32 index = 0; index < length; ++index) clear_cell(path[index]);
    for (u32 index = 0; index + 1 < length; ++index) {
      const u32 holder = cells.at(path[index])[0];
      if (holder == NOBODY) continue;
      const u32 way = direction_between(planner.grid, path[index], path[index + 1]);
      const u32 heading = planner.state.motions[holder - 1].heading;
      turns = larger(turns, planner.rule.turns * quarter_turns(heading, way));
      cells.reserve(path[index], 0, planner.rule.horizon, NOBODY);
    }
    for (u32 index = 0; index + 1 < length; ++index) {
      const u32 holder = cells.at(path[index])[0];
      if (holder == NOBODY) continue;
      Course& course = planner.state.courses[holder - 1];
      course.plan = (direction_between(planner.grid, path[index], path[index + 1]) + 1)
                    << 3 * turns;
      course.pinned = u8(turns + 1);
      cells.reserve(path[index], course.plan, planner.rule.horizon, holder);
    }
    effort += 4 * length;
    return turns + 1;
  }
};
