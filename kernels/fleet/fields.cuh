// Building and reading the routing tables.
//
// A field stores regrets, not distances, so sixteen bits a cell serve any floor, with or without
// turns. Shortest distances are unique, so the order in which they are found does not show.
#pragma once

#include "fleet/places.cuh"

// Small regrets are exact; the rest are rounded, but never to zero.
SF_FN u32 regret_code(u32 regret) { return regret < 8 ? regret : smaller(15u, 6 + regret / 4); }
SF_FN u32 regret_of(u32 entry, u32 direction) {
  const u32 code = entry >> 4 * direction & 15;
  return code < 8 ? code : code * 4 - 24;
}

// How much worse it is to face `heading` than the best way, given some turns for nothing.
SF_FN u32 heading_regret(u32 entry, u32 heading, u32 free_turns) {
  const u32 side =
      smaller(regret_of(entry, (heading + 1) & 3), regret_of(entry, (heading + 3) & 3));
  const u32 half_turn = free_turns >= 2 ? 0 : (2 - free_turns) * STEP_COST;
  return smaller(smaller(regret_of(entry, heading), side + (free_turns ? 0 : STEP_COST)),
                 half_turn);
}

struct FieldView {
  const u16* entries;
  const u32* ranks;
  u32 left, top, width, height;

  SF_FN FieldView(const Heuristic& heuristic, const FleetGrid& grid, u32 goal, u32 level) {
    const Field field =
        heuristic.fields[heuristic.goal_fields[goal * (heuristic.top_level + 1) + level]];
    entries = heuristic.entries + field.first_entry;
    ranks = level == heuristic.top_level ? grid.ranks : nullptr;
    left = field.left, top = field.top, width = field.width, height = field.height;
  }

  SF_FN u32 at(u32 place) const {
    const u32 x = column_of(place) - left, y = row_of(place) - top;
    if (x >= width || y >= height) return NO_ROUTE;
    return read_only(entries + (ranks ? read_only(ranks + (y * width + x)) : y * width + x));
  }
};

// The level to steer by. A level is left for a finer one well inside that one's window, where its
// edges no longer bend the routes, and returned to only from outside that window.
SF_FN u32 level_for(const Heuristic& heuristic, const FleetGrid& grid, const Robot& robot) {
  u32 level = smaller(u32(robot.level), heuristic.top_level);
  while (level < heuristic.top_level &&
         FieldView(heuristic, grid, robot.goal, level).at(robot.place) == NO_ROUTE) {
    ++level;
  }
  for (; level > 0; --level) {
    const u32 shift = level * LEVEL_SHIFT, margin = heuristic.reach << (shift - LEVEL_SHIFT);
    const u32 x = column_of(robot.place) + margin - (column_of(robot.goal_place) >> shift << shift);
    const u32 y = row_of(robot.place) + margin - (row_of(robot.goal_place) >> shift << shift);
    if (larger(x, y) >= (1u << shift) + 2 * margin) break;
    if (FieldView(heuristic, grid, robot.goal, level - 1).at(robot.place) == NO_ROUTE) break;
  }
  return level;
}

struct SerialGroup {
  SF_FN void sync() const {}
  SF_FN u32 next(u32* count) const { return (*count)++; }
  SF_FN bool is_first_to_mark(u32* mark, u32 wave) const {
    const bool first = *mark != wave;
    *mark = wave;
    return first;
  }
};

struct BlockGroup {
  BlockThread thread;
  SF_FN void sync() const { thread.sync_block(); }
  SF_FN u32 next(u32* count) const { return atomic_add(count, 1u); }
  SF_FN bool is_first_to_mark(u32* mark, u32 wave) const { return atomic_max(mark, wave) < wave; }
};

constexpr u32 FAR = 1u << 30;
// How far the front advances with each wave. More means fewer waves, and more cells done twice.
constexpr u32 WAVE_COST = 2 * STEP_COST;

// What it costs to reach the target by leaving a cell in each direction.
struct alignas(16) Exits {
  u32 way[4];

  SF_FN u32 best() const { return smaller(smaller(way[0], way[1]), smaller(way[2], way[3])); }
  SF_FN u32 facing(u32 heading, u32 turn_cost) const {
    const u32 side = smaller(way[(heading + 1) & 3], way[(heading + 3) & 3]);
    return smaller(smaller(way[heading], side + turn_cost), way[heading ^ 2] + 2 * turn_cost);
  }
};

// Spreads waves out from the targets. Each of a cell's exits is written by one neighbour only, and
// a cell that improves is visited again, so threads need not agree on what they read meanwhile.
template <class Group>
SF_FN void solve_field(const FieldWork& work, const Field& field, Thread thread, Group group,
                       u32* counts) {
  const u32 width = field.width, height = field.height, cells = width * height;
  const u32 corner = u32(field.top) << 16 | field.left;
  u32* scratch = work.scratch + u64(thread.block()) * work.window_cells * 8;
  Exits* exits = reinterpret_cast<Exits*>(scratch);
  u32 *marks = scratch + u64(cells) * 4, *front = marks + cells, *next = front + cells;

  for (u32 cell = thread.index(); cell < cells; cell += thread.block_size()) {
    exits[cell] = {{FAR, FAR, FAR, FAR}};
    marks[cell] = 0;
  }
  if (thread.index() == 0) counts[0] = field.targets, counts[1] = 0;
  group.sync();
  for (u32 target = thread.index(); target < field.targets; target += thread.block_size()) {
    const u32 place = work.targets[field.first_target + target] - corner;
    exits[row_of(place) * width + column_of(place)] = {};
    front[target] = place;
  }
  group.sync();

  for (u32 wave = 1, count; (count = counts[(wave - 1) % 3]) != 0; ++wave) {
    u32* next_count = counts + wave % 3;
    if (thread.index() == 0) counts[(wave + 1) % 3] = 0;
    for (u32 item = thread.index(); item < count; item += thread.block_size()) {
      const u32 place = front[item], cell = row_of(place) * width + column_of(place);
      const Exits here = exits[cell];
      if (here.best() > wave * WAVE_COST) {
        if (group.is_first_to_mark(marks + cell, wave)) next[group.next(next_count)] = place;
        continue;
      }
      SF_UNROLL
      for (u32 direction = 0; direction < 4; ++direction) {
        const u32 from = neighbour(place, direction ^ 2);
        if (column_of(from) >= width || row_of(from) >= height) continue;
        const u32 cost =
            read_only(work.costs + cell_of(work.grid, from + corner)) >> 8 * direction & 0xFF;
        if (cost == 0) continue;
        const u32 from_cell = row_of(from) * width + column_of(from);
        const u32 through = cost + here.facing(direction, work.turn_cost);
        const Exits there = exits[from_cell];
        if (through >= there.way[direction]) continue;
        exits[from_cell].way[direction] = through;
        if (through < there.facing(direction, work.turn_cost) &&
            group.is_first_to_mark(marks + from_cell, wave)) {
          next[group.next(next_count)] = from;
        }
      }
    }
    u32* done = front;
    front = next, next = done;
    group.sync();
  }

  for (u32 cell = thread.index(); cell < cells; cell += thread.block_size()) {
    const u32 index = work.by_rank ? read_only(work.grid.ranks + cell) : cell;
    if (index == ~0u) continue;
    const Exits here = exits[cell];
    const u32 best = here.best();
    u32 entry = 0;
    SF_UNROLL
    for (u32 way = 0; way < 4; ++way) entry |= regret_code(here.way[way] - best) << 4 * way;
    work.entries[field.first_entry + index] = u16(best == FAR ? NO_ROUTE : entry);
  }
  group.sync();
}

template <class Group>
SF_FN void solve_fields(const FieldWork& work, Thread thread, Group group, u32* counts) {
  for (u32 index = work.first_field + thread.block(); index < work.end_field;
       index += thread.blocks()) {
    const Field field = work.fields[index];
    solve_field(work, field, thread, group, counts);
  }
}
