// Reading the distance tables: how far a robot is from its goal, and which way leads there.
#pragma once

#include "fleet/grid.cuh"

constexpr u32 COST_OF_A_PART = STEP_COST / PARTS_OF_A_STEP;

// In parts of a step, for a robot that faces the best way.
SF_FN u32 distance_of(u32 entry) { return entry >> HEADING_BITS; }

// What facing `heading` adds to that. The last code stands for a half turn.
SF_FN u32 turning_of(u32 entry, u32 heading) {
  const u32 code = entry >> 3 * heading & 7;
  return code + (code == 7);
}

// The same for a robot that has some quarter turns for nothing.
SF_FN u32 turning_of(u32 entry, u32 heading, u32 free_turns) {
  if (free_turns >= 2) return 0;
  const u32 ahead = turning_of(entry, heading);
  if (free_turns == 0) return ahead;
  return smaller(
      ahead, smaller(turning_of(entry, (heading + 1) & 3), turning_of(entry, (heading + 3) & 3)));
}

SF_FN u32 tile_shift(u32 level) { return level ? level + 1 : 0; }

struct FieldView {
  const u32* entries;
  const GridCell* ranked;
  u32 left, top, width, height, target, tile;

  SF_FN FieldView(const Heuristic& heuristic, const FleetGrid& grid, u32 goal, u32 level) {
    // With no goal the window is empty, so no cell has a route.
    const u64 index = u64(goal) * (heuristic.top_level + 1) + level;
    const Field field = goal == NO_GOAL ? Field{} : heuristic.fields[heuristic.goal_fields[index]];
    entries = heuristic.entries + field.first_entry;
    ranked = level == heuristic.top_level ? grid.cells : nullptr;
    left = field.left, top = field.top, width = field.width, height = field.height;
    target = field.target, tile = field.tile;
  }

  // Null outside the window, and for a cell that has no entry, as a goal under a new wall has none.
  SF_FN const u32* address(u32 place) const {
    const u32 x = column_of(place) - left, y = row_of(place) - top;
    if (x >= width || y >= height) return nullptr;
    const u32 index = ranked ? read_only(&ranked[y * width + x].rank) : y * width + x;
    return index != ~0u ? entries + index : nullptr;
  }

  SF_FN u32 at(u32 place) const {
    const u32* entry = address(place);
    return entry ? read_only(entry) : NO_ROUTE;
  }

  // On a roadmap, what facing `heading` adds to the distance, as a cost.
  SF_FN u32 exact_turning(const Heuristic& heuristic, u32 place, u32 heading) const {
    const u32* entry = address(place);
    if (!entry) return 0;
    const u32 bytes = read_only(heuristic.turnings + (entry - heuristic.entries));
    return (bytes >> 8 * heading & 0xFF) * heuristic.turn_unit;
  }
};

// The field that a robot steers by, and its entry there.
struct Steering {
  FieldView field;
  u32 level, entry;
};

// A level is left for a finer one well inside that one's window, where its edges no longer bend the
// routes, and returned to only from outside that window.
SF_FN Steering steer(const Heuristic& heuristic, const FleetGrid& grid, u32 goal, u32 goal_place,
                     u32 place, u32 last_level) {
  const auto on = [&](u32 level) {
    const FieldView field(heuristic, grid, goal, level);
    return Steering{field, level, field.at(place)};
  };
  Steering steering = on(smaller(last_level, heuristic.top_level));
  while (steering.entry == NO_ROUTE && steering.level < heuristic.top_level) {
    steering = on(steering.level + 1);
  }
  while (steering.level > 0) {
    const u32 shift = tile_shift(steering.level), reach = heuristic.reaches[steering.level];
    const u32 x = column_of(place) + reach - (column_of(goal_place) >> shift << shift);
    const u32 y = row_of(place) + reach - (row_of(goal_place) >> shift << shift);
    if (larger(x, y) >= (1u << shift) + 2 * reach) break;
    const Steering finer = on(steering.level - 1);
    if (finer.entry == NO_ROUTE) break;
    steering = finer;
  }
  return steering;
}

SF_FN Steering steer(const Heuristic& heuristic, const FleetGrid& grid, const Job& job, u32 place,
                     u32 last_level) {
  return steer(heuristic, grid, job.goal, job.goal_place, place, last_level);
}

// Whether a robot is on its way out of a dead end or a room with one door. Whoever wants to get in
// has to let it out.
SF_FN bool is_leaving(const FleetGrid& grid, const Steering& steering, u32 place) {
  const u32 exit = exit_of(flags_of(grid, place));
  return exit != 0 && distance_of(steering.field.at(neighbour(grid, place, exit - 1))) <
                          distance_of(steering.entry);
}

// In parts of a step, for a robot that faces `heading` and has some quarter turns for nothing.
// Through a zone's pivot it is an estimate. Never less than the Manhattan distance.
constexpr u32 NO_DISTANCE = NO_ROUTE >> HEADING_BITS;
SF_FN u32 distance_to(const Heuristic& heuristic, const FleetGrid& grid, u32 goal, u32 goal_place,
                      u32 place, u32 heading, u32 free_turns) {
  const auto [field, level, entry] = steer(heuristic, grid, goal, goal_place, place, ~0u);
  if (entry == NO_ROUTE) return NO_DISTANCE;
  const u32 direct = manhattan(place, field.target) * PARTS_OF_A_STEP;
  const u32 detour = distance_of(entry) + turning_of(entry, heading, free_turns) - direct;
  return smaller(manhattan(place, goal_place) * PARTS_OF_A_STEP + detour, NO_DISTANCE);
}

// Whether a move would take a load under a shelf other than its own.
SF_FN bool is_barred(const FleetGrid& grid, const Job& job, u32 place, u32 way) {
  return job.is_loaded && shelves_of(flags_of(grid, place)) >> way & 1 &&
         neighbour(grid, place, way) != job.goal_place;
}

// A robot's route through an empty building. Every move lowers the level or the distance.
struct Route {
  const Heuristic& heuristic;
  const FleetGrid& grid;
  const Job& job;
  u32 turns, place, heading, level;

  // Drives one cell and returns the direction, or NO_WAY at the goal and where none leads there.
  SF_FN u32 advance() {
    if (place == job.goal_place) return NO_WAY;
    const auto [field, new_level, here] = steer(heuristic, grid, job, place, level);
    level = new_level;
    if (here == NO_ROUTE) return NO_WAY;
    const GridCell& cell = cell_at(grid, place);
    u32 best = NO_WAY, least = ~0u;
    for (u32 ways = ways_of(cell.flags); ways != 0; ways &= ways - 1) {
      const u32 way = trailing_zeros(ways), there = field.at(neighbour(grid, place, way));
      if (distance_of(there) >= distance_of(here)) continue;
      if (is_barred(grid, job, place, way)) continue;
      const u32 cost = (distance_of(there) + turning_of(there, way)) * COST_OF_A_PART +
                       cell.costs[way] + turns * STEP_COST * quarter_turns(heading, way);
      if (cost < least) least = cost, best = way;
    }
    if (best != NO_WAY) place = neighbour(grid, place, best), heading = best;
    return best;
  }
};
