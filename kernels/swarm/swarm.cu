#include "common/random.cuh"
#include "swarm/crowd.cuh"
#include "swarm/floor.cuh"

// The share of the way to the wanted velocity that one step goes.
constexpr f32 AGILITY = 0.55f;

// `move`, bent round other agents and along walls, and then cut short to what all of them allow.
SF_FN Float2 constrained(const SwarmStep& step, Float2 at, Ground ground, Float2 move,
                         const Contacts& contacts) {
  SF_UNROLL_BY(1)
  for (u32 index = 0; index < contacts.count; ++index) {
    const Contact contact = contacts.list[index];
    move -= contact.toward * larger(dot(move, contact.toward) - contact.allowed, 0.0f);
  }
  if (ground.forbidden() != 0) move = not_against(move, way_vector(ground.forbidden()) * -1.0f);
  move = slide(step.floor, at, move);
  SF_UNROLL_BY(1)
  for (u32 index = 0; index < contacts.count; ++index) {
    const Contact contact = contacts.list[index];
    const f32 along = dot(move, contact.toward);
    // A slide along a contact leaves a rounding error toward it, which must not stop the agent.
    if (along > contact.allowed + 1e-5f * step.rule.diameter)
      move = move * (contact.allowed * fast_reciprocal(along));
  }
  // A move is shorter than the radius, and both of its ends clear the walls, so it crosses none.
  return can_stand(step.floor, at + move) ? move : Float2{};
}

template <class ReadField>
SF_FN void step_agent(const SwarmStep& step, u32 agent, ReadField read_field) {
  if (agent >= step.agents.count) return;
  const SwarmRule& rule = step.rule;
  const Float4 state = read_only(step.agents.states + agent);
  const Float2 at = {state.x, state.y};
  const u32 key = read_only(step.agents.keys + agent), id = key >> KEY_ID_SHIFT;
  const u64 chance = random_bits(rule.seed, u64(read_only(step.agents.sorts)) << 32 | id);
  const Ground ground = ground_at(step.floor, at);

  u32 goal = key % (1 << KEY_HEADING_SHIFT);
  if (ground.way_in(field_of(step.floor, goal)) == GROUND_ARRIVED) {
    if (goal & KEY_TO_DROP_OFF) {
      if (goal & KEY_LOADED) atomic_add(step.deliveries, 1ull);
      goal = random_below(chance, step.floor.groups[0]);
    } else {
      goal = KEY_LOADED | KEY_TO_DROP_OFF | random_below(chance, step.floor.groups[1]);
    }
  }

  const Float2 route =
      route_from(step.floor, read_field, at, ground, field_of(step.floor, goal), rule.wall_push);
  Contacts contacts;
  const Neighbourhood crowd = sense_neighbours(step.agents, agent, at, route, key, rule, contacts);
  const f32 top_speed = rule.speed * ground.speed();
  const Float2 velocity = at_most(Float2{state.z, state.w} * fast_reciprocal(top_speed), 1.0f);
  const Float2 noise = Float2{f32(i16(chance)), f32(i16(chance >> 16))} * (1.0f / 32768);
  const Float2 want = steer(rule, crowd, route, velocity, noise);
  const Float2 stride = (velocity + (want - velocity) * AGILITY) * (top_speed * rule.dt);
  const Float2 move = constrained(step, at, ground, stride, contacts);

  // Those that give up on a queue spread the traffic over the other stations.
  const f32 blocked = 1 - dot(velocity, route);
  if (f32(u32(chance)) * 0x1p-32f < rule.impatience * blocked * blocked) {
    goal =
        goal - goal % KEY_TO_DROP_OFF +
        random_below(chance, goal & KEY_TO_DROP_OFF ? step.floor.groups[1] : step.floor.groups[0]);
  }

  const Float2 to = at + move, moving = move * fast_reciprocal(rule.dt);
  const u32 heading = number_of(route, KEY_HEADINGS);
  store_moved(step.moved, step.agents.shape, agent, {to.x, to.y, moving.x, moving.y},
              id << KEY_ID_SHIFT | heading << KEY_HEADING_SHIFT | goal);
}

#if SF_GPU
SF_CONSTANT u8 swarm_fields[SWARM_CONSTANT_BYTES];
#endif

SF_KERNEL(swarm_step_constant) {
#if !SF_GPU
  // A global array could not serve two scenes at once.
  const u8* swarm_fields = args.step.floor.fields;
#endif
  step_agent(args.step, thread.global(), [&](u32 index) { return swarm_fields[index]; });
}

SF_KERNEL(swarm_step_global) {
  step_agent(args.step, thread.global(),
             [&](u32 index) { return read_only(args.step.floor.fields + index); });
}

SF_KERNEL(swarm_draw) {
  if (thread.global() >= args.drawing.count) return;
  const SwarmRule& rule = args.rule;
  const u32 agent = args.drawing.first + thread.global();
  const Float4 state = read_only(args.agents.states + agent);
  const u32 key = read_only(args.agents.keys + agent);
  const Float2 velocity = {state.z, state.w};
  // A waiting agent faces the way that it wants to go.
  const Float2 facing =
      velocity +
      direction_of((key >> KEY_HEADING_SHIFT) % KEY_HEADINGS, KEY_HEADINGS) * (0.7f * rule.speed);
  f32 shade;
  if (args.drawing.colouring == SWARM_BY_GOAL) {
    shade = key & KEY_TO_DROP_OFF ? 1 : 0;
  } else if (args.drawing.colouring == SWARM_BY_SPEED) {
    shade = fast_root(dot(velocity, velocity)) / rule.speed;
  } else {
    const f32 disc = 0.78539816f * rule.diameter * rule.diameter;
    shade = density_near(args.agents, state.x, state.y, SIGHT * rule.diameter) * disc;
  }
  const Float2 at = Float2{state.x, state.y} - velocity * ((1 - args.drawing.blend) * rule.dt);
  args.drawing.out[thread.global()] = {at.x, at.y, atan2f(facing.y, facing.x),
                                       smaller(shade, 1.0f)};
}
