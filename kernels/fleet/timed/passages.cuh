// Taking turns in one-lane passages: convoys go one way at a time, and the others wait a cell short
// of the mouth. A passage in one direction is named by its last cell and the way out of that.
#pragma once

#include "abi/fleet_timed.h"
#include "fleet/planning/reservations.cuh"

constexpr u32 NO_PASSAGE = 0;
// In cells. A longer passage is taken for a ring.
constexpr u32 MAX_PASSAGE = 512;
// In steps: how long a robot lets a convoy go on before that has to stop for it.
constexpr u32 STEPS_BEFORE_TURN = 200;

SF_FN u32 passage_of(const FleetGrid& grid, u32 last_place, u32 way_out) {
  return cell_of(grid, last_place) * 4 + way_out + 1;
}

SF_FN Convoy& convoy_of(const Queues& queues, u32 run, u32 passage) {
  return queues.convoys[u64(run) * queues.planner.grid.count * 4 + passage - 1];
}

// The one that a move goes along, from a cell that is in it or at its mouth.
SF_FN u32 passage_ahead(const FleetGrid& grid, u32 place, u32 way) {
  for (u32 length = 0; length < MAX_PASSAGE; ++length) {
    const u32 next = neighbour(grid, place, way), flags = flags_of(grid, next);
    if (!is_passage(flags)) return passage_of(grid, place, way);
    const u32 onward = ways_of(flags) & ~(1u << (way ^ 2));
    if (count_ones(onward) != 1) break;
    place = next, way = trailing_zeros(onward);
  }
  return NO_PASSAGE;
}

// Those that have waited longest ask loudest.
SF_FN u32 request_of(u32 delay, u32 number) { return delay << 24 | (number + 1); }
SF_FN u32 number_of(u32 request) { return (request & 0xFFFFFF) - 1; }

SF_FN void ask_for_passage(const Queues& queues, const Robot& robot, u32 number, Aim& aim) {
  if (aim.step == 0) return;
  const FleetGrid& grid = queues.planner.grid;
  const u32 place = robot.motion.place, way = aim.step - 1u, next = neighbour(grid, place, way);
  const auto is_narrow = [&](u32 at) { return is_passage(flags_of(grid, at)); };
  if (!is_narrow(next) && aim.onward != NO_WAY && is_narrow(neighbour(grid, next, aim.onward))) {
    aim.entrance = passage_of(grid, neighbour(grid, next, aim.onward), aim.onward ^ 2);
    aim.passage = passage_ahead(grid, next, aim.onward);
    if (aim.passage != NO_PASSAGE) {
      atomic_max(&convoy_of(queues, robot.motion.run, aim.passage).waiting,
                 request_of(robot.course.delay, number));
    }
  }
  if (!is_narrow(place) && !is_narrow(next)) return;
  aim.within = passage_ahead(grid, place, way);
  if (aim.within != NO_PASSAGE)
    atomic_max(&convoy_of(queues, robot.motion.run, aim.within).inside, request_of(0, number));
}

// The robot from the other end that one before a mouth must wait for, plus one.
SF_FN u32 oncoming(const Queues& queues, u32 run, const Aim& aim) {
  if (aim.entrance == NO_PASSAGE) return NOBODY;
  const u32 first = queues.planner.state.runs[run].first_robot + 1;
  const Convoy other = convoy_of(queues, run, aim.entrance);
  if (other.inside) return first + number_of(other.inside);
  if (!other.waiting || aim.passage == NO_PASSAGE) return NOBODY;
  const Convoy own = convoy_of(queues, run, aim.passage);
  const bool yields =
      own.inside ? other.waiting >> 24 >= STEPS_BEFORE_TURN : other.waiting > own.waiting;
  return yields ? first + number_of(other.waiting) : NOBODY;
}

SF_FN void withdraw_requests(const Queues& queues, u32 run, const Aim& aim) {
  if (aim.passage != NO_PASSAGE) atomic_store(&convoy_of(queues, run, aim.passage).waiting, 0u);
  if (aim.within != NO_PASSAGE) atomic_store(&convoy_of(queues, run, aim.within).inside, 0u);
}
