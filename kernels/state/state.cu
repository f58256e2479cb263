#include "abi/state.h"

SF_FN void write_position(const MapFrame& frame, f64 x, f64 y, f64* row) {
  x -= frame.left;
  row[0] = frame.x + frame.cos * x - frame.sin * y;
  row[1] = frame.y + frame.sin * x + frame.cos * y;
}

SF_KERNEL(state_of_particles) {
  if (thread.global() >= args.count) return;
  const Float4 agent = args.states[thread.global()];
  f64* row = args.rows + u64(args.keys[thread.global()] >> args.id_shift) * 4;
  write_position(args.frame, agent.x, agent.y, row);
  row[2] = args.frame.cos * agent.z - args.frame.sin * agent.w;
  row[3] = args.frame.sin * agent.z + args.frame.cos * agent.w;
}

SF_KERNEL(state_of_bodies) {
  if (thread.global() >= args.count) return;
  const Float4 at = args.positions[thread.global()], moving = args.velocities[thread.global()];
  f64* row = args.rows + u64(thread.global()) * 7;
  row[0] = at.x, row[1] = at.y, row[2] = at.z;
  row[3] = moving.x, row[4] = moving.y, row[5] = moving.z;
  row[6] = at.w * args.mass_unit;
}

SF_KERNEL(state_of_robots) {
  if (thread.global() >= args.count) return;
  constexpr f64 HALF_TURN = 3.141592653589793;
  const Instance robot = args.by_activity[thread.global()];
  f64* row = args.rows + u64(thread.global()) * args.columns;
  u32 level = args.level_count - 1;
  while (level > 0 && robot.x < args.levels[level].left) --level;
  const MapFrame& frame = args.levels[level];
  write_position(frame, robot.x, robot.y, row);
  // A half turn is +π, as in the tracks, whichever way single precision has rounded it.
  const f64 heading = robot.heading_or_z + frame.yaw;
  const f32 turns = floorf(f32((HALF_TURN + 1e-4 - heading) / (2 * HALF_TURN)));
  row[2] = smaller(heading + 2 * HALF_TURN * turns, HALF_TURN);
  row[3] = robot.shade;
  if (args.has_batteries) row[4] = 100.0 * args.by_battery[thread.global()].shade;
  if (args.level_count > 1) row[args.columns - 1] = level;
}
