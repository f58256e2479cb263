#include "common/random.cuh"
#include "swarm/crowd.cuh"
#include "swarm/fields.cuh"
#include "swarm/floor.cuh"
#include "swarm/passages.cuh"
#include "swarm/stats.cuh"

// The share of the way to the wanted velocity that one step goes.
constexpr f32 AGILITY = 0.55f;

// `move`, bent round other agents and along walls, and then cut short to what all of them allow.
SF_FN Float2 constrained(const SwarmStep& step, Float2 at, Ground ground, Float2 move,
                         const Contacts& contacts, bool may_enter_passage) {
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
  const Ground end = ground_at(step.floor, at + move);
  const bool is_barred =
      end.kind() == GROUND_BLOCKED || (end.is_in_passage() && !may_enter_passage);
  return is_barred ? Float2{} : move;
}

// A queue for a passage counts as traffic in its mouth, at this fraction. Routes then choose
// between passages by their queues, and do not bend round the queue itself.
constexpr u32 QUEUE_DISCOUNT = 4;

SF_FN void report_traffic(const TrafficGrid& grid, const Traveller& agent, const Turn& turn) {
  const bool waits = turn.rank == RANK_WAITING;
  const bool is_in_a_mouth = turn.rank >= RANK_ENTERING && turn.rank < RANK_INSIDE;
  const u32 interval = grid.interval * (waits ? QUEUE_DISCOUNT : 1);
  if (((agent.now + agent.id) & (interval - 1)) == 0 && !is_in_a_mouth)
    sample_traffic(grid, waits ? turn.waits_at : agent.at, agent.velocity);
}

// A floor without narrow passages gets a copy of the step without their rules.
template <bool HAS_PASSAGES, class ReadField>
SF_FN void step_agent(const SwarmStep& step, u32 agent, ReadField read_field) {
  const SwarmRule& rule = step.rule;
  const Float4 state = read_only(step.agents.states + agent);
  const Float2 at = {state.x, state.y};
  const u32 key = read_only(step.agents.keys + agent), id = key >> KEY_ID_SHIFT;
  const u32 now = read_only(step.agents.sorts);
  const u64 chance = random_bits(rule.seed, u64(now) << 32 | id);
  const Ground ground = ground_at(step.floor, at);

  u32 goal = key % (1 << KEY_HEADING_SHIFT);
  const bool has_arrived = ground.way_in(field_of(step.floor, goal)) == GROUND_ARRIVED;
  if (has_arrived) {
    step.trips[id] = {now, now, 0, 0};
    if (goal & KEY_TO_DROP_OFF) {
      atomic_add(step.deliveries + (goal & KEY_LOADED ? 0 : 1), 1ull);
      goal = random_below(chance, step.floor.groups[0]);
    } else {
      goal = KEY_LOADED | KEY_TO_DROP_OFF | random_below(chance, step.floor.groups[1]);
    }
  }

  const auto route_at = [&](Float2 place, Ground there, u32 field) {
    return route_from(step.floor, read_field, place, there, field, rule.wall_push);
  };
  const f32 top_speed = rule.speed * ground.speed();
  const Float2 velocity = at_most(Float2{state.z, state.w} * fast_reciprocal(top_speed), 1.0f);
  const bool is_near_passage = HAS_PASSAGES && ground.is_near_passage();
  const auto ticket_of = [&](u32 holder) {
    return is_near_passage ? step.passages.tickets[2 * (holder >> KEY_ID_SHIFT) + now % 2] : 0;
  };
  const u32 field = field_of(step.floor, goal), ticket = ticket_of(key);
  const u32 mouth = has_arrived ? SERVED_INSIDE : ticket / RANKS;
  const Traveller traveller{id, field,           now,    mouth,   ticket % RANKS,
                            at, heading_of(key), ground, velocity};
  Turn turn{route_at(at, ground, field)};
  if (is_near_passage) {
    turn = ground.is_in_passage() ? turn_inside(step, traveller, turn.route, route_at)
                                  : turn_outside(step, traveller, turn.route, route_at);
  }
  if (HAS_PASSAGES) step.passages.tickets[2 * id + (now + 1) % 2] = turn.mouth * RANKS + turn.rank;
  report_traffic(step.traffic, traveller, turn);

  const Float2 route = turn.route;
  const auto rank_of = [&](u32 holder) { return ticket_of(holder) % RANKS; };
  Contacts contacts;
  Neighbourhood crowd = sense_neighbours(step.agents, {agent, key, turn.rank, now, at, route},
                                         rank_of, rule, contacts);
  crowd.limit_pace(turn.pace);
  crowd.make_way += turn.make_way;
  // Those who leave a station have the right of way, or it would fill up with them.
  if (ground.is_at_a_station()) crowd.parting = {};
  const Float2 noise = Float2{f32(i16(chance)), f32(i16(chance >> 16))} * (1.0f / 32768);
  const Float2 want = steer(rule, crowd, route, velocity, noise);
  const Float2 stride = (velocity + (want - velocity) * AGILITY) * (top_speed * rule.dt);
  const Float2 move =
      constrained(step, at, ground, stride, contacts, turn.may_enter() || !HAS_PASSAGES);

  // Those that give up on a queue spread the traffic over the other stations.
  const f32 blocked = 1 - dot(velocity, route);
  if (!turn.may_enter() && f32(u32(chance)) * 0x1p-32f < rule.impatience * blocked * blocked) {
    goal =
        goal - goal % KEY_TO_DROP_OFF +
        random_below(chance, goal & KEY_TO_DROP_OFF ? step.floor.groups[1] : step.floor.groups[0]);
  }

  const Float2 to = at + move, moving = move * fast_reciprocal(rule.dt);
  const u32 heading = number_of(route, KEY_HEADINGS);
  store_moved(step.moved, step.agents.shape, agent, {to.x, to.y, moving.x, moving.y},
              id << KEY_ID_SHIFT | heading << KEY_HEADING_SHIFT | goal);
}

template <class ReadField>
SF_FN void step_any_agent(const SwarmStep& step, u32 agent, ReadField read_field) {
  if (agent >= step.agents.count) return;
  if (step.passages.count == 0) {
    step_agent<false>(step, agent, read_field);
  } else {
    step_agent<true>(step, agent, read_field);
  }
}

#if SF_GPU
SF_CONSTANT u8 swarm_fields[SWARM_CONSTANT_BYTES];
#endif

SF_KERNEL(swarm_step_constant) {
#if !SF_GPU
  // A global array could not serve two scenes at once.
  const u8* swarm_fields = args.step.floor.fields;
#endif
  step_any_agent(args.step, thread.global(), [&](u32 index) { return swarm_fields[index]; });
}

SF_KERNEL(swarm_step_global) {
  step_any_agent(args.step, thread.global(),
                 [&](u32 index) { return read_only(args.step.floor.fields + index); });
}

SF_KERNEL(swarm_signal) {
  if (thread.global() < args.passages.count) set_signal(args.passages.list[thread.global()]);
}

SF_KERNEL(swarm_draw) {
  if (thread.global() >= args.drawing.count) return;
  const SwarmRule& rule = args.rule;
  const u32 agent = args.drawing.first + thread.global();
  const Float4 state = read_only(args.agents.states + agent);
  const u32 key = read_only(args.agents.keys + agent);
  const Float2 velocity = {state.z, state.w};
  // A waiting agent faces the way that it wants to go.
  const Float2 facing = velocity + heading_of(key) * (0.7f * rule.speed);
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
