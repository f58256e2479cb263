// What the window says of one robot: where it is headed, and who is in its way.
#pragma once

#include "fleet/fields.cuh"

// An entry may be left from an earlier step, so it counts only if its robot is still there.
SF_FN u32 occupant(const Inspect& args, u32 place) {
  const u32 id = args.occupants[cell_of(args.grid, place)];
  return id < args.count && args.robots[id].place == place ? id : NO_ROBOT;
}

// Moves a robot to the next cell of its route, if it has one.
SF_FN bool follow_route(const Inspect& args, Robot& robot) {
  if (robot.place == robot.goal_place) return false;
  robot.level = u8(level_for(args.heuristic, args.grid, robot));
  const u32 entry = FieldView(args.heuristic, args.grid, robot.goal, robot.level).at(robot.place);
  if (entry == NO_ROUTE) return false;
  u32 way = robot.heading;
  for (u32 turn = 1; turn < 4; ++turn) {
    const u32 other = (robot.heading + turn) & 3;
    const u32 turning = args.turns * STEP_COST;
    if (regret_of(entry, other) + turning * quarter_turns(robot.heading, other) <
        regret_of(entry, way) + turning * quarter_turns(robot.heading, way)) {
      way = other;
    }
  }
  if ((flags_of(args.grid, robot.place) >> way & 1) == 0) return false;
  robot.heading = u8(way);
  robot.place = neighbour(robot.place, way);
  return true;
}

SF_FN u32 robot_near(const Inspect& args) {
  const i32 reach = i32(args.reach) + 1, rows = i32(args.grid.cells / args.grid.width);
  u32 found = NO_ROBOT;
  f32 least = args.reach * args.reach;
  for (i32 y = i32(args.pointer[1]) - reach; y <= i32(args.pointer[1]) + reach; ++y) {
    for (i32 x = i32(args.pointer[0]) - reach; x <= i32(args.pointer[0]) + reach; ++x) {
      if (x < 0 || y < 0 || x >= i32(args.grid.width) || y >= rows) continue;
      const u32 id = occupant(args, u32(y) << 16 | u32(x));
      if (id == NO_ROBOT) continue;
      const u32 from = args.robots[id].previous_place;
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
  if (found.hovered != NO_ROBOT) args.seen[MAX_QUEUE] = args.robots[found.hovered];
  found.queue = found.route = 0;
  if (args.followed >= args.count) return;

  Robot walker = args.robots[args.followed];
  while (found.route < MAX_ROUTE && follow_route(args, walker)) {
    args.route[found.route++] = walker.place;
  }
  for (u32 id = args.followed; id != NO_ROBOT && found.queue < MAX_QUEUE;) {
    Robot robot = args.seen[found.queue] = args.robots[id];
    args.queue[found.queue++] = id;
    id = robot.activity == WAITING && follow_route(args, robot) ? occupant(args, robot.place)
                                                                : NO_ROBOT;
  }
}
