// What the window says of one robot: where it is headed, and who is in its way.
#pragma once

#include "fleet/heuristic.cuh"

// An entry may be left from an earlier step, so it counts only if its robot is still there.
SF_FN u32 occupant(const Inspect& args, u32 place) {
  const u32 id = args.occupants[cell_of(args.grid, place)];
  return id < args.state.count && args.state.motions[id].place == place ? id : NO_ROBOT;
}

SF_FN Route route_of(const Inspect& args, const Robot& robot) {
  return {args.heuristic,       args.grid,         robot.job, args.turns, robot.motion.place,
          robot.motion.heading, robot.course.level};
}

SF_FN u32 robot_near(const Inspect& args) {
  const i32 reach = i32(args.reach) + 1, rows = i32(args.grid.count / args.grid.width);
  u32 found = NO_ROBOT;
  f32 least = args.reach * args.reach;
  for (i32 y = i32(args.pointer[1]) - reach; y <= i32(args.pointer[1]) + reach; ++y) {
    for (i32 x = i32(args.pointer[0]) - reach; x <= i32(args.pointer[0]) + reach; ++x) {
      if (x < 0 || y < 0 || x >= i32(args.grid.width) || y >= rows) continue;
      const u32 id = occupant(args, u32(y) << 16 | u32(x));
      if (id == NO_ROBOT) continue;
      const u32 from = args.state.motions[id].previous_place;
      const f32 back = 1 - args.blend;
      const f32 across = f32(x) + back * f32(i32(column_of(from)) - x) + 0.5f - args.pointer[0];
      const f32 down = f32(y) + back * f32(i32(row_of(from)) - y) + 0.5f - args.pointer[1];
      const f32 square = across * across + down * down;
      if (square < least) least = square, found = id;
    }
  }
  return found;
}

SF_FN void inspect(const Inspect& args) {
  Inspection& found = *args.found;
  found.hovered = args.reach > 0 ? robot_near(args) : NO_ROBOT;
  if (found.hovered != NO_ROBOT) args.seen[MAX_QUEUE] = robot_of(args.state, found.hovered);
  found.queue = found.route = 0;
  if (args.followed >= args.state.count) return;

  const Robot followed = robot_of(args.state, args.followed);
  Route route = route_of(args, followed);
  while (found.route < MAX_ROUTE && route.advance() != NO_WAY) {
    args.route[found.route++] = route.place;
  }
  for (u32 id = args.followed; id != NO_ROBOT && found.queue < MAX_QUEUE;) {
    const Robot robot = args.seen[found.queue] = robot_of(args.state, id);
    args.queue[found.queue++] = id;
    Route ahead = route_of(args, robot);
    const bool is_held_up = robot.motion.activity == WAITING && ahead.advance() != NO_WAY;
    id = is_held_up ? occupant(args, ahead.place) : NO_ROBOT;
  }
}
