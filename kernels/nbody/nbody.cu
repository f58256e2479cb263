#include "nbody/forces.cuh"
#include "nbody/leapfrog.cuh"

SF_KERNEL(nbody_leapfrog) {
  const u32 body = thread.global();
  if (body >= args.motion.count) return;
  const auto take = [&](u32 axis) { return take_component(args.sums, args.padded, body, axis); };
  leapfrog(args.motion, body, {take(0), take(1), take(2)}, args.from_fixed);
}

SF_KERNEL(nbody_potential) {
  constexpr u32 LANES = SF_GPU ? 1 : VECTOR_BODIES;
  const u32 first = thread.global() * LANES;
  Lanes<LANES> bodies;
  bodies.load(args.positions + first);
  f64 sums[LANES];
  for (u32 lane = 0; lane < LANES; ++lane)
    sums[lane] = args.begin == 0 ? 0 : -args.potentials[first + lane];
  for (u32 start = args.begin; start < args.end; start += NBODY_BLOCK) {
    f32 parts[LANES] = {};
    SF_UNROLL_BY(8)
    for (u32 index = start; index < start + NBODY_BLOCK; ++index) {
      const Float4 other = read_only(args.positions + index);
      for (u32 lane = 0; lane < LANES; ++lane) {
        const Float3 offset = {other.x - bodies.x[lane], other.y - bodies.y[lane],
                               other.z - bodies.z[lane]};
        const f32 inverse = fast_inverse_root(softened_square(offset, args.softening_squared));
        parts[lane] += (index == first + lane ? 0 : other.w) * inverse;
      }
    }
    for (u32 lane = 0; lane < LANES; ++lane) sums[lane] += parts[lane];
  }
  for (u32 lane = 0; lane < LANES; ++lane) args.potentials[first + lane] = -sums[lane];
}

SF_KERNEL(nbody_totals) {
  Totals totals{};
  for (u32 body = thread.global(); body < args.count; body += thread.blocks() * NBODY_BLOCK) {
    const f64 mass = args.positions[body].w;
    const Float4 velocity = args.velocities[body];
    const f64 v[3] = {velocity.x, velocity.y, velocity.z};
    const f64 speed_squared = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
    totals.kinetic += mass * speed_squared / 2;
    totals.potential += mass * args.potentials[body] / 2;
    for (u32 axis = 0; axis < 3; ++axis) totals.momentum[axis] += mass * v[axis];
    totals.motion += mass * sqrt(speed_squared);
  }
  args.totals[thread.global()] = totals;
}

SF_KERNEL(nbody_draw) {
  if (thread.global() >= args.drawing.count) return;
  const u32 body = args.drawing.first + thread.global();
  const Float4 position = args.positions[body], velocity = args.velocities[body];
  const f32 speed = fast_root(softened_square({velocity.x, velocity.y, velocity.z}, 0));
  const f32 shade = args.drawing.colouring == NBODY_BY_SPEED ? smaller(speed / args.fastest, 1.0f)
                                                             : f32(body >= args.second_galaxy);
  args.drawing.out[thread.global()] = {position.x, position.y, position.z, shade};
}
