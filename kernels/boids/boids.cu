#include "boids/neighbours.cuh"

struct Boid {
  Float4 state;
  u32 key;
};

SF_FN Boid load_boid(const BoidsStep& step, u32 agent) {
  return {read_only(step.agents.states + agent), read_only(step.agents.keys + agent)};
}

SF_FN void move_boid(const BoidsStep& step, u32 agent, const Boid& boid, const Flock& flock) {
  store_moved(step.moved, step.agents.shape, agent, fly(step.rule, boid.state, flock), boid.key);
}

SF_KERNEL(boids_simple) {
  const u32 agent = thread.global();
  if (agent >= args.step.agents.count) return;
  const Boid boid = load_boid(args.step, agent);
  move_boid(args.step, agent, boid, flock_in_cells(args.step, boid.state));
}

SF_KERNEL(boids_chords) {
  const u32 agent = thread.global();
  if (agent >= args.step.agents.count) return;
  const Boid boid = load_boid(args.step, agent);
  move_boid(args.step, agent, boid, flock_on_chords<1>(args.step, boid.state, 0));
}

SF_KERNEL(boids_teams) {
  const u32 agent = thread.block() * (boids_teams_block / BOIDS_TEAM) + thread.index() / BOIDS_TEAM;
  const u32 member = thread.index() % BOIDS_TEAM, count = args.step.agents.count;
  // Teams past the last boid repeat it, as every lane must take part in the shuffles.
  const Boid boid = load_boid(args.step, smaller(agent, count - 1));
  Flock flock = flock_on_chords<BOIDS_TEAM>(args.step, boid.state, member);
  const auto pool = [&](f32& sum) {
    SF_UNROLL
    for (u32 mask = 1; mask < BOIDS_TEAM; mask *= 2) sum += thread.shuffle_xor(sum, mask);
  };
  pool(flock.push_x), pool(flock.push_y), pool(flock.offset_x), pool(flock.offset_y);
  pool(flock.velocity_x), pool(flock.velocity_y), pool(flock.count);
  if (member == 0 && agent < count) move_boid(args.step, agent, boid, flock);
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
