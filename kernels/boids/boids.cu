#include "boids/rule.cuh"
#include "common/grid.cuh"

SF_KERNEL(boids_step) {
  const u32 agent = thread.global();
  if (agent >= args.agents.count) return;
  const Float4 self = read_only(args.agents.states + agent);
  Flock flock;
  for_each_near(args.agents, self.x, self.y, args.rule.radius, [&](u32 other) {
    flock.consider(args.rule, self, read_only(args.agents.states + other));
  });
  store_moved(args.moved, args.agents.shape, agent, fly(args.rule, self, flock));
}

SF_KERNEL(boids_draw) {
  if (thread.global() >= args.drawing.count) return;
  const BoidsRule& rule = args.rule;
  const Float4 boid = read_only(args.agents.states + args.drawing.first + thread.global());
  const f32 heading = atan2f(boid.w, boid.z);
  f32 shade;
  if (args.drawing.colouring == BOIDS_BY_HEADING) {
    const f32 turns = heading * 0.15915494f;
    shade = turns - floorf(turns);
  } else if (args.drawing.colouring == BOIDS_BY_SPEED) {
    shade = fast_root(boid.z * boid.z + boid.w * boid.w) / rule.max_speed;
  } else {
    shade = density_near(args.agents, boid.x, boid.y, 0.5f * rule.radius) / args.densest;
  }
  const f32 behind = (1 - args.drawing.blend) * rule.dt;
  args.drawing.out[thread.global()] = {boid.x - behind * boid.z, boid.y - behind * boid.w, heading,
                                       smaller(shade, 1.0f)};
}
