// Taking turns in passages where two agents cannot pass, as with a railway's single-line token or
// the same-direction blocks of openTCS.
//
// A turn belongs to one mouth. The routes from one place form a tree, so its convoy never meets
// itself head-on, however the passage branches. Agents that are inside out of turn, having started
// there or been served there, get turns of their own, in which all inside follow one flow field:
// the routes to one goal form a tree too.
#pragma once

#include "swarm/crowd.cuh"
#include "swarm/floor.cuh"

// How far from a mouth those without a ticket wait, in radii, and how far inside that line they
// still count as level with each other.
constexpr f32 WAITING_LINE = 7, LINE_DEPTH = 2;
// The pace at which they step back to it, and to the right, which leaves a lane for those who
// leave.
constexpr f32 STEP_BACK = 0.5f, STEP_ASIDE = 0.2f;
// More than this many between the line and the mouth would wedge each other in it.
constexpr u32 MAX_ENTERING = 4;
// A convoy loses its turn once it has stood for this many steps more than it has moved.
constexpr u32 MAX_STALL = 50;

// A ticket holds an agent's rank, and the mouth that let it in or else one of these.
constexpr u32 NO_MOUTH = 0, SERVED_INSIDE = 1 << MOUTH_BITS;

// Of two bids, the one from the longer trip is the greater.
SF_FN u64 seniority(const Trip& trip, u32 now) { return u64(smaller(now - trip.began, 1u << 30)); }

// A claim is: whether it comes from inside, seniority, mouth, field. None is 0.
constexpr u32 CLAIM_MOUTH_SHIFT = 3, CLAIM_SENIORITY_SHIFT = 32;
SF_FN void claim_next_turn(Passage& passage, u64 seniority, u32 mouth, u32 field) {
  const u64 rank = u64(mouth == NO_MOUTH) << 31 | (seniority + 1);
  atomic_max(&passage.claim,
             rank << CLAIM_SENIORITY_SHIFT | u64(mouth) << CLAIM_MOUTH_SHIFT | field);
}

// The first in the queue goes first. All at the waiting line are level, and go by seniority.
SF_FN void apply_to_enter(Passage& passage, u64 seniority, f32 distance, u32 id) {
  const u32 place = u32(distance < WAITING_LINE - LINE_DEPTH ? distance : WAITING_LINE);
  atomic_max(&passage.applicant, u64(63 - place) << 56 | seniority << 25 | (id + 1));
}

struct Ahead {
  u32 mouth = NO_MOUTH;
  // In radii, in a straight line.
  f32 distance = 0;
  Float2 at{};
};

// The mouth that the route leads into within PASSAGE_LOOK_AHEAD.
template <class Route>
SF_FN Ahead look_ahead(const SwarmStep& step, Float2 at, u32 field, Route route_at) {
  Ground ground = ground_at(step.floor, at);
  f32 distance = 0;
  const Float2 from = at;
  SF_UNROLL_BY(1)
  for (u32 probe = 0; probe < 2 * PASSAGE_LOOK_AHEAD && distance < PASSAGE_LOOK_AHEAD; ++probe) {
    const Float2 radius = route_at(at, ground, field) * (0.5f * step.rule.diameter);
    // Long strides would zigzag across a mouth that is hardly wider than an agent.
    f32 stride = 1;
    while (stride > 0.2f && !can_stand(step.floor, at + radius * stride)) stride *= 0.5f;
    at += slide(step.floor, at, radius * stride);
    distance += stride;
    ground = ground_at(step.floor, at);
    if (ground.way_in(field) == GROUND_ARRIVED || ground.kind() == GROUND_BLOCKED) break;
    if (ground.is_in_passage())
      return {mouth_at(step.floor, at),
              fast_root(dot(at - from, at - from)) * 2 / step.rule.diameter, at};
  }
  return {};
}

// What the passages ask of one agent.
struct Turn {
  Float2 route;
  u32 mouth = NO_MOUTH, rank = RANK_FREE;
  // As in `Neighbourhood`.
  f32 pace = 1;
  Float2 make_way{};
  // Where the mouth is that it waits for.
  Float2 waits_at{};

  SF_FN bool may_enter() const { return mouth != NO_MOUTH || rank == RANK_INSIDE; }
};

struct Traveller {
  u32 id, field, now, mouth, rank;
  Float2 at, heading;
  Ground ground;
  // As a share of its top speed.
  Float2 velocity;
};

SF_FN void join_convoy(Passage& passage, const Traveller& agent, Float2 route) {
  atomic_add(&passage.convoy, 1u);
  if (dot(agent.velocity, route) > 0.5f) atomic_store(&passage.moving, 1u);
}

template <class Route>
SF_FN Turn turn_inside(const SwarmStep& step, const Traveller& agent, Float2 route,
                       Route route_at) {
  Passage& passage = step.passages.list[mouth_at(step.floor, agent.at) >> MOUTH_BITS];
  Turn turn{route, agent.mouth, RANK_INSIDE};
  const bool is_for_insiders = passage.mouth == NO_MOUTH;
  if (is_for_insiders ? agent.field == passage.field : agent.mouth == passage.mouth) {
    join_convoy(passage, agent, route);
    return turn;
  }
  claim_next_turn(passage, seniority(step.trips[agent.id], agent.now), NO_MOUTH, agent.field);
  const bool awaits_convoy = !is_for_insiders && agent.mouth == SERVED_INSIDE;
  if (awaits_convoy ? agent.ground.is_at_a_station()
                    : agent.ground.way_in(passage.field) == GROUND_ARRIVED) {
    // It goes on into the station, to make room for those behind.
    turn.route = agent.heading;
  } else if (awaits_convoy) {
    turn.route = agent.heading;
    turn.pace = 0;
  } else {
    turn.route = route_at(agent.at, agent.ground, passage.field);
  }
  return turn;
}

template <class Route>
SF_FN Turn turn_outside(const SwarmStep& step, const Traveller& agent, Float2 route,
                        Route route_at) {
  const Ahead ahead = look_ahead(step, agent.at, agent.field, route_at);
  if (ahead.mouth == NO_MOUTH)
    return {route, NO_MOUTH, agent.rank >= RANK_LEAVING ? RANK_LEAVING : RANK_FREE};
  Passage& passage = step.passages.list[ahead.mouth >> MOUTH_BITS];
  if (ahead.mouth != passage.mouth) {
    claim_next_turn(passage, seniority(step.trips[agent.id], agent.now), ahead.mouth, agent.field);
  } else if (agent.mouth == ahead.mouth || passage.invited == agent.id + 1) {
    join_convoy(passage, agent, route);
    atomic_add(&passage.entering, 1u);
    return {route, ahead.mouth,
            RANK_LEAVING - 1 - u32(smaller(ahead.distance, 15.0f) * RANKS_PER_RADIUS)};
  } else {
    apply_to_enter(passage, seniority(step.trips[agent.id], agent.now), ahead.distance, agent.id);
  }
  const f32 pace = 0.5f * (ahead.distance - WAITING_LINE);
  const Float2 retreat = normalized(agent.at - ahead.at) * smaller(-pace, STEP_BACK) +
                         to_the_right(route) * STEP_ASIDE;
  return {route,   NO_MOUTH, RANK_WAITING, larger(pace, 0.0f), pace < 0 ? retreat : Float2{},
          ahead.at};
}

// Reads one step's reports, and sets the signal for the next.
SF_FN void set_signal(Passage& passage) {
  const bool is_claimed = passage.claim != 0;
  passage.stalled = passage.convoy != 0 && passage.moving == 0
                        ? passage.stalled + 1
                        : passage.stalled - (passage.stalled > 0);
  const bool is_stalled = passage.stalled > MAX_STALL;
  const bool is_closed = is_claimed && (passage.age > passage.green_time || passage.claim >> 63);
  // A new turn's applicants take a step to report.
  const bool is_over =
      passage.convoy == 0 && passage.age > 2 && (is_closed || passage.applicant == 0);
  passage.invited = 0;
  passage.age = smaller(passage.age + 1, 1u << 30);
  if (is_claimed && (is_over || is_stalled)) {
    passage.mouth = u32(passage.claim) >> CLAIM_MOUTH_SHIFT;
    passage.field = u32(passage.claim) % (1 << CLAIM_MOUTH_SHIFT);
    passage.age = passage.stalled = 0;
  } else if ((!is_closed || passage.age <= 2) && passage.convoy < passage.capacity &&
             passage.entering < MAX_ENTERING) {
    passage.invited = u32(passage.applicant) % (1 << 25);
  }
  passage.claim = passage.applicant = 0;
  passage.convoy = passage.entering = passage.moving = 0;
}
