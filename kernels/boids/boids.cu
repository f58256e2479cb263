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

SF_KERNEL(boids_vector) {
  const BoidsStep& step = args.step;
  const Float4* states = step.agents.states;
  const u32 end = smaller((thread.global() + 1) * BOIDS_LANES, step.agents.count);
  for (u32 first = thread.global() * BOIDS_LANES, held; first < end; first += held) {
    Huddle huddle = Huddle::of(states[first]);
    for (held = 1; first + held < end && huddle.admits(step, states[first + held]); ++held)
      huddle = huddle.with(states[first + held]);
    // Lanes past the huddle hold boids or guards too, whose sums are not used.
    static_assert(BOIDS_LANES <= GRID_GUARDS);
    FlockLanes lanes{};
    for (u32 lane = 0; lane < BOIDS_LANES; ++lane)
      lanes.x[lane] = states[first + lane].x, lanes.y[lane] = states[first + lane].y;
    const Chords chords = chords_of(step, huddle);
    lanes.consider<false>(step, chords.below);
    lanes.consider<true>(step, chords.level);
    lanes.consider<false>(step, chords.above);
    // Apart from the atomics, which would make each boid's arithmetic wait for the last one's.
    Float4 moved[BOIDS_LANES];
    for (u32 lane = 0; lane < held; ++lane)
      moved[lane] = fly(step.rule, states[first + lane], lanes.at(lane));
    for (u32 lane = 0, agent = first; lane < held; ++lane, ++agent)
      store_moved(step.moved, step.agents.shape, agent, moved[lane], step.agents.keys[agent]);
  }
}

SF_FN void step_pair(const BoidsStep& step, u32 first) {
  const GridShape& shape = step.agents.shape;
  if (first >= step.agents.count) return;
  // An odd count's last boid is paired with a guard, which is never close to it.
  const bool has_second = first + 1 < step.agents.count;
  const Float4 selves[2] = {read_only(step.agents.states + first),
                            read_only(step.agents.states + first + 1)};
  const u32 keys[2] = {read_only(step.agents.keys + first),
                       read_only(step.agents.keys + first + has_second)};
  const Huddle alone = Huddle::of(selves[0]);
  const bool are_close = alone.admits(step, selves[1]);
  const Chords chords = chords_of(step, are_close ? alone.with(selves[1]) : alone);
  Flock flocks[2];
  const bool is_shared = !batches_overlap<1>(chords);
  if (is_shared) flocks_on_chords<1, 2>(step, chords, 0, selves, flocks);
  if (!is_shared) flocks[0] = flock_in_cells(step, selves[0]);
  if (!(is_shared && are_close) && has_second) flocks[1] = flock_on_chords<1>(step, selves[1], 0);

  // Both are counted before either is stored, so that the atomics' waits overlap.
  Float4 moved[2];
  u32 next[2];
  SF_UNROLL
  for (u32 own = 0; own < 2; ++own) moved[own] = fly(step.rule, selves[own], flocks[own]);
  SF_UNROLL
  for (u32 own = 0; own < 2; ++own) {
    if (own == 0 || has_second) next[own] = enter_cell(step.moved, shape, first + own, moved[own]);
  }
  SF_UNROLL
  for (u32 own = 0; own < 2; ++own) {
    if (own == 0 || has_second) step.moved.links[first + own] = {next[own], keys[own]};
  }
}

SF_KERNEL_RESIDENT(boids_pairs, 8) { step_pair(args.step, 2 * thread.global()); }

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
  pool(flock.push_x), pool(flock.push_y), pool(flock.course_x), pool(flock.course_y);
  pool(flock.count);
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
