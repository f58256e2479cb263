// One rollout, and how its genes come from the last generation's.
//
// What happens in one part of the floor hardly depends on the rest. So each patch takes its robots'
// genes from the rollout that did best there, and all but two rollouts then mutate some of them.
#pragma once

#include "fleet/rollout/policy.cuh"

// The rollouts of a generation that are not mutated: that blend, and the last one's best as a
// whole.
constexpr u32 BLEND = 0, ELITE = 1;
// Of 256 genes.
constexpr u32 MUTATIONS = 56;

// What a rollout works in. `rollout.rs` counts its bytes.
struct Room {
  Walker* walkers;
  Mover* movers;
  CellUse* cells;
  u32* patch_gains;
  u16 *genes, *order, *level_starts;

  SF_FN Room(const Rollouts& rollouts, void* start) {
    walkers = static_cast<Walker*>(start);
    movers = reinterpret_cast<Mover*>(walkers + rollouts.max_robots);
    cells = reinterpret_cast<CellUse*>(movers + rollouts.max_robots);
    patch_gains = reinterpret_cast<u32*>(cells + rollouts.planner.grid.count);
    genes = reinterpret_cast<u16*>(patch_gains + rollouts.patches + 1);
    order = genes + rollouts.max_robots;
    level_starts = order + rollouts.max_robots;
  }
};

SF_FN u64* winners_of(const Rollouts& rollouts, u32 run, u32 generation) {
  return rollouts.winners + (u64(run) * rollouts.generations + generation) * (rollouts.patches + 1);
}
SF_FN u32 winner_in(u64 entry) { return ~u32(entry); }

SF_FN u16& gene_of(const Rollouts& rollouts, u32 generation, u32 rollout, u32 id) {
  return rollouts
      .genes[(u64(generation & 1) * rollouts.width + rollout) * rollouts.planner.state.count + id];
}

template <class Team>
struct Rollout {
  const Rollouts& rollouts;
  Thread thread;
  Team team;
  Room room;
  u32 run, index, generation, first_robot, robots, luck;

  template <class Visit>
  SF_FN void for_each(u32 count, Visit visit) const {
    for (u32 item = thread.index(); item < count; item += thread.block_size()) visit(item);
    team.sync();
  }

  SF_FN const Outset& outset(u32 robot) const { return rollouts.outsets[first_robot + robot]; }

  SF_FN const Outlook& outlook(u32 robot, u32 view) const {
    return rollouts.outlooks[u64(first_robot + robot) * 2 * VIEW_CELLS + view];
  }

  SF_FN u32 inherited_gene(u32 robot) const {
    const u32 draw = scramble(scramble(luck + generation * rollouts.width + index) + robot);
    if (index != BLEND && (index != ELITE || generation == 0) && draw % 256 < MUTATIONS)
      return draw >> 16;
    if (generation == 0) return rollouts.planner.state.courses[first_robot + robot].gene;
    const u64* winners = winners_of(rollouts, run, generation - 1);
    const u64 parent = winners[index == ELITE ? rollouts.patches : outset(robot).patch];
    return gene_of(rollouts, generation - 1, winner_in(parent), first_robot + robot);
  }

  SF_FN u32 level_of(u32 robot) const { return room.movers[robot].cell; }

  SF_FN void begin() const {
    for_each(rollouts.planner.grid.count, [&](u32 cell) { room.cells[cell] = {}; });
    for_each(rollouts.patches + 1, [&](u32 patch) { room.patch_gains[patch] = 0; });
    for_each(PRIORITY_LEVELS, [&](u32 level) { room.level_starts[level] = 0; });
    for_each(robots, [&](u32 robot) {
      const u32 gene = inherited_gene(robot);
      room.genes[robot] = gene_of(rollouts, generation, index, first_robot + robot) = u16(gene);
      room.walkers[robot] = outset(robot).walker;
      room.walkers[robot].outlook = outlook(robot, outset(robot).walker.view);
      room.movers[robot].cell = u16(outset(robot).priority + (gene * 2 * MAX_SHIFT >> 16));
    });
    for_each(1, [&](u32) {
      for (u32 robot = 0; robot < robots; ++robot) ++room.level_starts[level_of(robot)];
      for (u32 level = 0, start = 0; level < PRIORITY_LEVELS; ++level) {
        const u32 count = room.level_starts[level];
        room.level_starts[level] = u16(start), start += count;
      }
      for (u32 robot = 0; robot < robots; ++robot)
        room.order[room.level_starts[level_of(robot)]++] = u16(robot);
    });
  }

  SF_FN void walk(const Crowd& crowd, u32 robot, u32 step) const {
    Walker walker = room.walkers[robot];
    const u32 move = room.movers[robot].move, turns = rollouts.planner.rule.turns;
    room.cells[walker.cell] = {};
    if (move != STAYS) {
      const u32 stride = move & 1 ? VIEW_SIDE : 1;
      walker.cell = u16(crowd.beside(walker.cell, move));
      walker.view = u16(move & 2 ? walker.view - stride : walker.view + stride);
      walker.outlook = outlook(robot, walker.view);
      walker.heading = u8(move), walker.has_stood = !turns, walker.hold = walker.outlook.hold;
    } else if (walker.hold != 0) {
      --walker.hold;
    } else {
      if (walker.has_stood) walker.heading = u8(resting_heading(walker, scramble(walker.cell)));
      walker.has_stood = 1;
    }
    if (walker.outlook.marks & IS_GOAL) {
      walker.outlook = outlook(robot, walker.view += VIEW_CELLS);
      walker.hold = walker.outlook.hold;
    }
    room.walkers[robot] = walker;
    if (step == 0) {
      const u64 slot = u64(index) * rollouts.planner.state.count + first_robot + robot;
      rollouts.first_moves[slot] = u8(move != STAYS ? move : STAYS + walker.heading);
    }
    // Gaining early counts too, or robots would put it off for ever.
    const i32 distance =
        walker.outlook.distance +
        i32(turns * smaller(turning_regret(walker, walker.has_stood), 2 * PARTS_OF_A_STEP));
    team.add(room.patch_gains + outset(robot).patch,
             u32(-distance * (step + 1 == ROLLOUT_STEPS ? 2 : 1)));
  }

  SF_FN void take_step(u32 step) const {
    const Crowd crowd{room.movers, room.cells, rollouts.planner.grid.width};
    for_each(robots, [&](u32 robot) {
      const Walker walker = room.walkers[robot];
      room.movers[robot] = list_ways(walker, room.genes[robot], rollouts.planner.rule.turns);
      room.cells[walker.cell].occupant = u16(robot + 1);
      if (walker.hold == 0) return;
      room.cells[walker.cell].is_taken = 1;
      for (const u32 cell : outset(robot).kept_cells) {
        if (cell != NO_CELL) room.cells[cell].is_taken = 1;
      }
    });
    for_each(1, [&](u32) {
      for (u32 turn = 0; turn < robots; ++turn) crowd.push_from(room.order[turn]);
    });
    for_each(robots, [&](u32 robot) { walk(crowd, robot, step); });
    for_each(robots, [&](u32 robot) { room.cells[room.walkers[robot].cell] = {}; });
  }

  SF_FN void enter(u32 contest, i32 gain) const {
    atomic_max(winners_of(rollouts, run, generation) + contest,
               u64(u32(gain) ^ 1u << 31) << 32 | ~index);
  }

  // A patch is judged with those round it, whose robots its own may push.
  SF_FN void judge() const {
    const u32 columns = rollouts.patch_columns, rows = rollouts.patches / columns;
    for_each(rollouts.patches, [&](u32 patch) {
      i32 gain = 0;
      for (u32 near = 0; near < 9; ++near) {
        const u32 x = patch % columns + near % 3 - 1, y = patch / columns + near / 3 - 1;
        if (x < columns && y < rows)
          gain += i32(room.patch_gains[y * columns + x]) * (near == 4 ? 4 : near & 1 ? 3 : 2);
      }
      enter(patch, gain);
      team.add(room.patch_gains + rollouts.patches, room.patch_gains[patch]);
    });
    if (thread.index() == 0) enter(rollouts.patches, i32(room.patch_gains[rollouts.patches]));
  }
};

template <class Team>
SF_FN void play(const Rollouts& rollouts, u32 generation, Thread thread, Team team, void* room) {
  const u32 run_index = thread.block() / rollouts.width;
  const Run& run = rollouts.planner.state.runs[run_index];
  const u32 luck = scramble(scramble(u32(run.seed)) + *rollouts.planner.state.clock);
  const Rollout<Team> rollout{rollouts,   thread,
                              team,       Room(rollouts, room),
                              run_index,  thread.block() % rollouts.width,
                              generation, run.first_robot,
                              run.robots, luck};
  rollout.begin();
  for (u32 step = 0; step < ROLLOUT_STEPS; ++step) rollout.take_step(step);
  rollout.judge();
}

SF_FN void adopt_best(const Rollouts& rollouts, u32 id) {
  const FleetState& state = rollouts.planner.state;
  const u32 last = rollouts.generations - 1;
  const u32 best = winner_in(winners_of(rollouts, state.motions[id].run, last)[rollouts.patches]);
  const u32 move = rollouts.first_moves[u64(best) * state.count + id];
  Course& course = state.courses[id];
  course.gene = gene_of(rollouts, last, best, id);
  if (course.pinned != 0) return;
  if (move < STAYS) course.plan |= (move + 1) << 3;
  if (move >= STAYS && rollouts.planner.rule.turns) course.facing = u8(move - STAYS + 1);
}
