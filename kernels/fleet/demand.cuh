// Demand: which orders exist. One always waits for each robot, and depends only on the seed, the
// robot's number and its district, never on other robots.
#pragma once

#include "common/random.cuh"
#include "fleet/grid.cuh"

// A random bay of a random station of a kind.
SF_FN u32 draw_stop(const FleetTasks& tasks, Span32 stations, u64 bits) {
  const Span32 bays =
      tasks.stations[tasks.items[stations.first + random_below(bits, stations.count)]];
  return bays.first + random_below(bits << 32, bays.count);
}

SF_FN void release_order(const Release& args, u32 id) {
  Order& order = args.state.orders[id];
  if (order.errands != 0) return;
  const FleetTasks& tasks = args.tasks;
  const Motion& motion = args.state.motions[id];
  const Run& run = args.state.runs[motion.run];
  const u32 robot = id - run.first_robot;
  if (tasks.source != TASKS_FROM_STATIONS) {
    const Span32 errands = tasks.lists[(u64(order.number) * run.robots + robot) % tasks.count];
    order = {order.number, errands.count, {errands.first, 0}};
    return;
  }
  const u32 district = tasks.districts[cell_of(args.grid, motion.place)];
  order.errands = 2;
  for (u32 kind = 0; kind < 2; ++kind) {
    const u64 bits = random_bits(random_bits(run.seed, robot), 2 * u64(order.number) + kind);
    order.stops[kind] = draw_stop(tasks, tasks.lists[2 * district + kind], bits);
  }
}
