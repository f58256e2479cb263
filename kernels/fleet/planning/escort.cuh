// Escorts: a complete method for the robots that PIBT leaves without progress.
//
// To bring one robot, the leader, to its goal, the others need not be told apart. That is motion
// planning for one robot among movable obstacles (Papadimitriou, Raghavan, Sudan and Tamaki 1994).
// A room is a part of the floor without bridges. In one, the leader pushes the others round a cycle
// (Okumura et al. 2022). It crosses a bridge only with enough holes beyond it to reach its goal or
// the next place to pass, and else has robots come out first (Auletta et al. 1999).
// docs/fleet.md gives the argument.
#pragma once

#include "fleet/heuristic.cuh"
#include "fleet/planning/shifts.cuh"

// Escorts after the first begin only while the step has searched fewer cells than this.
constexpr u32 ESCORT_EFFORT = 1024;

// On a roadmap no full loop can move, so a leader needs holes to get about in a room.
constexpr u32 SPARE_HOLES = 3;

// A cell that is in no room has only bridges.
SF_FN bool is_in_room(u32 flags) { return ways_of(flags) != bridges_of(flags); }
SF_FN bool is_junction(u32 flags) { return !is_in_room(flags) && !is_passage(flags); }

// A bridge, as seen from its near end.
struct Gate {
  u32 near, far;
  // The holes that must lie beyond it, and how many of them do.
  u32 needed, holes;

  SF_FN bool is_clear() const { return holes >= needed; }
};

// Chooses one leader's next shift, and leaves it as the shifter's path. Its methods return whether
// they found one.
struct Leader {
  Shifter& shifter;
  const FleetGrid& grid;
  Course& course;
  u32 place, goal;

  SF_FN Gate gate(u32 near, u32 way) {
    const u32 far = neighbour(grid, near, way);
    u32 needed = 1;
    for (u32 at = far; at != goal; ++needed) {
      const u32 flags = flags_of(grid, at), onward = ways_of(flags) & ~(1u << (way ^ 2));
      if (is_in_room(flags) && grid.is_roadmap) {
        const u32 wanted = needed + SPARE_HOLES;
        needed = 0;
        shifter.search<false, false>(far, {{near, NO_PLACE}, false},
                                     [&](u32) { return ++needed == wanted; });
      }
      if (is_in_room(flags) || onward == 0) break;
      // A junction is a place to pass only with a hole in one of its further branches.
      if (is_junction(flags)) {
        ++needed;
        break;
      }
      way = trailing_zeros(onward);
      at = neighbour(grid, at, way);
    }
    return {near, far, needed, shifter.count_holes(far, {{near, NO_PLACE}, false}, needed)};
  }

  // The leader drives on, and pushes others to a hole or round a cycle.
  SF_FN bool push(u32 way, bool stays_in_room, u32 barred = NO_PLACE) {
    shifter.length = 0;
    shifter.path[shifter.length++] = place;
    const u32 next = neighbour(grid, place, way);
    return (stays_in_room && shifter.add_way_out(next, {{place, barred}, true, true}, place)) ||
           shifter.add_way_out(next, {{place, barred}, stays_in_room}, place);
  }

  // Starts the path with the way out for as many robots as the gate has too many beyond it.
  SF_FN bool add_way_to(const Gate& gate) {
    u32 robots = 0, last = NO_PLACE;
    shifter.search<true, true>(gate.far, {{gate.near, NO_PLACE}, false}, [&](u32 at) {
      if (!shifter.is_hole(at)) ++robots, last = at;
      return gate.holes + robots >= gate.needed;
    });
    shifter.length = 0;
    if (last != NO_PLACE) shifter.trace_back(last);
    return last != NO_PLACE;
  }

  // Robots come out through the gate while the leader stands aside.
  SF_FN bool evacuate(const Gate& gate) {
    if (!add_way_to(gate) || !shifter.add_way_out(gate.near, {{place, gate.far}, false})) {
      return false;
    }
    course.guarded = gate.near + 1;
    return true;
  }

  // From beside a junction onto it, once the gate beyond is clear.
  SF_FN bool enter_junction(u32 way, const Gate& beyond) {
    const u32 junction = beyond.near, missing = beyond.needed - beyond.holes;
    const u32 spare = shifter.count_holes(junction, {{place, beyond.far}, false}, missing + 2);
    if (beyond.is_clear() && spare != 0) return push(way, false, beyond.far);
    if (beyond.is_clear() && shifter.count_holes(beyond.far, {{junction, NO_PLACE}, false},
                                                 beyond.needed + 1) > beyond.needed) {
      return push(way, false);
    }
    if (spare > missing || spare > 2) return evacuate(beyond);
    // The holes that are lacking are behind the leader. To free them it changes over to another
    // branch, which must have a hole for it.
    if (shifter.count_holes(place, {{junction, NO_PLACE}, false}, 1) == 0) return false;
    if (spare == 2) return push(way, false, beyond.far);
    const u32 sides = ways_of(flags_of(grid, junction)) & ~(1u << (way ^ 2)) &
                      ~(1u << direction_between(grid, junction, beyond.far));
    if (spare == 1 && !shifter.is_hole(junction)) return fill(junction, beyond.far);
    if (spare == 0) return fill(junction, beyond.far);
    return evacuate({junction, neighbour(grid, junction, trailing_zeros(sides)), 1, 0});
  }

  // The robot on a junction goes into one of its branches.
  SF_FN bool fill(u32 junction, u32 branch) {
    shifter.length = 0;
    if (shifter.is_busy(junction)) return shifter.met_busy = true, false;
    shifter.path[shifter.length++] = junction;
    return shifter.add_way_out(branch, {{junction, NO_PLACE}, false});
  }

  // Out of the way of a gate that is not clear: back along a passage, or into the branch of a
  // junction where the leader shuts in the fewest holes.
  SF_FN bool back_off(const Gate& gate) {
    u32 best = NO_WAY, fewest = ~0u;
    for (u32 ways = ways_of(flags_of(grid, place)); ways != 0; ways &= ways - 1) {
      const u32 way = trailing_zeros(ways), next = neighbour(grid, place, way);
      if (next == gate.far) continue;
      const u32 holes = shifter.count_holes(next, {{place, NO_PLACE}, false}, gate.needed + 1);
      if (holes != 0 && holes < fewest) fewest = holes, best = way;
    }
    return best != NO_WAY && push(best, false);
  }

  // The same from a room's door. One robot follows the leader out if a hole can be had for it, and
  // else the leader goes round a cycle, to find those in the door's other branches.
  SF_FN bool leave_door(const Gate& gate) {
    if (shifter.count_holes(place, {{gate.far, NO_PLACE}, false}, 1) == 0) return false;
    const u32 flags = flags_of(grid, place), in_room = ways_of(flags) & ~bridges_of(flags);
    if (!add_way_to(gate)) return false;
    if (shifter.is_hole(gate.far)) return true;
    shifter.path[shifter.length++] = place;
    for (u32 ways = in_room; ways != 0; ways &= ways - 1) {
      const u32 next = neighbour(grid, place, trailing_zeros(ways));
      if (shifter.add_way_out(next, {{place, NO_PLACE}, false})) return true;
    }
    for (u32 ways = in_room; ways != 0 && !shifter.met_busy; ways &= ways - 1) {
      if (push(trailing_zeros(ways), true)) return true;
    }
    return false;
  }

  // On a roadmap a room with no hole is locked. The leader leaves it, to have others come out, or
  // else pushes one out.
  SF_FN bool open_full_room(u32 way) {
    for (u32 ways = bridges_of(flags_of(grid, place)); ways != 0; ways &= ways - 1) {
      const u32 door = trailing_zeros(ways), outside = neighbour(grid, place, door);
      if (shifter.count_holes(outside, {{place, NO_PLACE}, false}, SPARE_HOLES) == SPARE_HOLES)
        return push(door, false);
    }
    return push(way, false);
  }

  // With painted lanes, a room can have a two-way edge that cycles follow in one direction only.
  // The leader gets to its other end by going round such a cycle.
  SF_FN bool bypass() {
    const u32 cell = (course.bypassed - 1) >> 2;
    const u32 from = cell / grid.width << 16 | cell % grid.width;
    const u32 to = neighbour(grid, from, (course.bypassed - 1) & 3);
    const u32 before = shifter.search<false, false>(place, {{to, NO_PLACE}, true}, [&](u32 at) {
      return at != from && direction_between(grid, at, to) != NO_WAY;
    });
    if (before == NO_PLACE) return false;
    shifter.length = 0;
    shifter.trace_forward(before);
    const u32 next = shifter.length == 1 ? to : shifter.path[1];
    if (!push(direction_between(grid, place, next), true)) return false;
    if (next == to) course.bypassed = 0;
    return true;
  }

  SF_FN bool choose(Route route) {
    if (course.bypassed != 0) {
      if (bypass()) return true;
      if (shifter.met_busy) return false;
      // Another escort has moved it off its cycle.
      course.bypassed = 0;
    }
    const u32 way = route.advance(), next = route.place, flags = flags_of(grid, place);
    if (way == NO_WAY) return false;
    const bool crosses = bridges_of(flags) >> way & 1;
    if (crosses) {
      const Gate ahead = gate(place, way);
      if (!ahead.is_clear()) return is_in_room(flags) ? leave_door(ahead) : back_off(ahead);
    }
    const u32 onward = route.advance(), next_flags = flags_of(grid, next);
    if (onward != NO_WAY && bridges_of(next_flags) >> onward & 1) {
      if (is_junction(next_flags)) return enter_junction(way, gate(next, onward));
      if (!crosses) {
        const Gate beyond = gate(next, onward);
        if (!beyond.is_clear() && evacuate(beyond)) return true;
        if (shifter.met_busy) return false;
      }
    }
    if (push(way, !crosses)) return true;
    if (crosses || shifter.met_busy) return false;
    if (grid.is_roadmap && open_full_room(way)) return true;
    if (shifter.met_busy) return false;
    course.bypassed = (cell_of(grid, place) << 2 | way) + 1;
    return bypass();
  }
};

SF_FN void guard(Shifter& shifter, u32 id, u32 place) {
  u32* holders = shifter.cells.at(place);
  for (u32 step = 1; step <= shifter.planner.rule.horizon; ++step) {
    if (holders[step] == NOBODY) holders[step] = id + 1;
  }
}

SF_FN void escort_robot(Shifter& shifter, u32 id, u32 since) {
  const Planner& planner = shifter.planner;
  const Motion& motion = planner.state.motions[id];
  const Job& job = planner.state.jobs[id];
  Course& course = planner.state.courses[id];
  course.escorted_since = since + 1;
  if (course.pinned == 0) {
    shifter.met_busy = false;
    Leader leader{shifter, planner.grid, course, motion.place, job.goal_place};
    const bool waits = motion.hold != 0 || motion.place == job.goal_place;
    const bool found =
        !waits && leader.choose({planner.heuristic, planner.grid, job, planner.rule.turns,
                                 motion.place, motion.heading, course.level});
    shifter.clear_marks();
    if (!found && !waits && !shifter.met_busy) {
      course.escorted_since = course.bypassed = 0;
      course.failed_at = *planner.state.clock;
      return;
    }
    shifter.halt(id);
    course.pinned = u8(found ? shifter.shift() : 1);
  }
  if (course.guarded != 0) guard(shifter, id, course.guarded - 1);
}

// The argument needs the others to stand still, but nearly always the first leader gets on without.
SF_FN void watch_first_leader(const Planner& planner, Run& run, u64 nominee) {
  const u32 first = nominee ? u32(nominee) + 1 : NOBODY, step = *planner.state.clock;
  if (first != run.first_escorted) run.first_escorted = first, run.first_since = step;
  if (first == NOBODY) {
    run.is_frozen = 0;
    return;
  }
  const u32 advanced_at = planner.state.courses[run.first_robot + first - 1].advanced_at;
  run.is_frozen = step - larger(run.first_since, advanced_at) > planner.rule.escort_patience;
}

SF_FN void escort_run(const Escort& args, u32 index) {
  const Planner& planner = args.planner;
  Run& run = planner.state.runs[index];
  u64* nominees = planner.nominees + u64(index) * MAX_ESCORTS;
  // A cycle's path names its first cell twice.
  const u64 room = planner.grid.count + 1;
  u32* lists = args.lists + index * 2 * room;
  Shifter shifter{planner, RunCells(planner, index), args.marks + index * room, lists,
                  lists + room};
  for (u32 turn = 0; turn < run.habits.escorts; ++turn) {
    u64 nominee = 0;
    SF_UNROLL
    for (u32 slot = 0; slot < MAX_ESCORTS; ++slot) nominee = larger(nominee, nominees[slot]);
    if (turn == 0) watch_first_leader(planner, run, nominee);
    if (nominee == 0) return;
    nominees[u32(nominee) % MAX_ESCORTS] = 0;
    escort_robot(shifter, run.first_robot + u32(nominee), ~u32(nominee >> 32));
    if (run.is_frozen || shifter.effort >= ESCORT_EFFORT) break;
  }
  for (u32 slot = 0; slot < MAX_ESCORTS; ++slot) nominees[slot] = 0;
}
