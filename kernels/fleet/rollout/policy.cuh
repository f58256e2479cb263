// One step of a crowd within a rollout: PIBT over single moves (Okumura et al. 2022).
//
// Each move is chosen a step before it is made, so a robot that stands can turn to it meanwhile.
// One that is driving can only go straight on or stop.
#pragma once

#include "fleet/rollout/outsets.cuh"

// Choices are weighed in these parts of the tables' parts of a step.
constexpr u32 FINE = 4, FINE_STEP = FINE * PARTS_OF_A_STEP;
// A robot that is pushed into a dead end will be in the way again.
constexpr u32 DEAD_END_REGRET = 12 * FINE_STEP;
// Robots that all rest in the best way can hold each other fast.
constexpr u32 RESTING_NOISE = 3 * FINE_STEP;
constexpr u32 STAYS = 4, UNDECIDED = 5, NO_WALKER = 0xFFFF;

// A robot's part in the search for one step's moves.
struct alignas(8) Mover {
  u16 cell;
  // The robot that pushes it.
  u16 pusher;
  // Directions, best first, two bits each.
  u8 ways;
  // How many there are, and how many it prefers to staying.
  u8 count, wanted;
  u8 move;
};

SF_FN u32 regret_of(const Walker& walker, u32 way) {
  return walker.outlook.regrets >> 8 * way & 0xFF;
}

// What it loses by facing as it does, with some quarter turns for nothing.
SF_FN u32 turning_regret(const Walker& walker, u32 free_turns) {
  const u32 heading = walker.heading;
  const u32 side =
      smaller(regret_of(walker, (heading + 1) & 3), regret_of(walker, (heading + 3) & 3));
  const u32 back = regret_of(walker, heading ^ 2) + (2 - free_turns) * PARTS_OF_A_STEP;
  return smaller(smaller(regret_of(walker, heading), side + (1 - free_turns) * PARTS_OF_A_STEP),
                 back);
}

SF_FN Mover list_ways(const Walker& walker, u32 gene, bool turns) {
  Mover mover{walker.cell, NO_WALKER, 0, 0, 0, u8(walker.hold ? STAYS : UNDECIDED)};
  // It does not depend on the step, so the next step's rollouts can repeat this one's best.
  const u32 luck = scramble(gene << 16 | walker.cell);
  const u32 faced = !turns             ? 15
                    : walker.has_stood ? ~(1u << (walker.heading ^ 2))
                                       : 1u << walker.heading;
  const u32 staying =
      (FINE_STEP + (walker.has_stood ? 0 : FINE * turning_regret(walker, 1))) << 2 | 3;
  u32 keys[4];
  SF_UNROLL
  for (u32 way = 0; way < 4; ++way) {
    const u32 regret = regret_of(walker, way);
    const bool is_open = faced >> way & 1 && regret != CLOSED;
    const u32 cost = FINE * regret + (luck >> 8 * way & 0xFF) * FINE_STEP / 256 +
                     (walker.outlook.marks >> way & 1) * DEAD_END_REGRET;
    keys[way] = is_open ? cost << 2 | way : ~0u;
    mover.count += is_open, mover.wanted += keys[way] < staying;
  }
  const auto order = [&](u32 a, u32 b) {
    const u32 least = smaller(keys[a], keys[b]);
    keys[b] = larger(keys[a], keys[b]), keys[a] = least;
  };
  order(0, 1), order(2, 3), order(0, 2), order(1, 3), order(1, 2);
  mover.ways = u8((keys[0] & 3) | (keys[1] & 3) << 2 | (keys[2] & 3) << 4 | (keys[3] & 3) << 6);
  return mover;
}

// It can leave in any direction but backward, so it turns its back on the worst: a wall, if any.
SF_FN u32 resting_heading(const Walker& walker, u32 luck) {
  u32 best = 0;
  SF_UNROLL
  for (u32 turn = 3; turn < 6; ++turn) {
    const u32 heading = (walker.heading + turn) & 3;
    const u32 worth =
        FINE * regret_of(walker, heading ^ 2) + (luck >> 8 * heading & 0xFF) * RESTING_NOISE / 256;
    best = larger(best, worth << 2 | heading);
  }
  return best & 3;
}

struct alignas(4) CellUse {
  // Who is there, plus one, and whether it is taken for the next step.
  u16 occupant, is_taken;
};

struct Crowd {
  Mover* movers;
  CellUse* cells;
  u32 width;

  SF_FN u32 beside(u32 cell, u32 way) const {
    const u32 stride = way & 1 ? width : 1;
    return way & 2 ? cell - stride : cell + stride;
  }

  // Finds a move for a robot and all whom it pushes. Those that find none stay.
  SF_FN void push_from(u32 root) const {
    u32 robot = root;
    Mover mover = movers[root];
    if (mover.move != UNDECIDED) return;
    mover.count = mover.wanted;
    for (;;) {
      if (mover.count == 0) {
        movers[robot].move = STAYS;
        cells[mover.cell].is_taken = 1;
        if (robot == root) return;
        mover = movers[robot = mover.pusher];
        continue;
      }
      const u32 way = mover.ways & 3, next = beside(mover.cell, way);
      mover.ways >>= 2, --mover.count;
      const CellUse use = cells[next];
      if (use.is_taken) continue;
      const Mover other = movers[use.occupant ? use.occupant - 1 : robot];
      if (use.occupant && other.move == (way ^ 2)) continue;
      cells[next].is_taken = 1;
      mover.move = u8(way);
      movers[robot] = mover;
      if (!use.occupant || other.move != UNDECIDED) return;
      mover = other, mover.pusher = u16(robot), robot = use.occupant - 1;
    }
  }
};
