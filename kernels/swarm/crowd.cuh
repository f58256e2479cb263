// How an agent steers among others, and how it is kept from touching them.
// Separation, alignment and cohesion are those of Reynolds (1987). Following is a collision-free
// speed model (Tordeux, Chraibi and Seyfried, 2016). Lengths are in diameters.
#pragma once

#include "abi/swarm.h"
#include "common/grid.cuh"
#include "common/vector.cuh"

// Separation fades from full strength at contact to nothing here.
constexpr f32 PERSONAL_SPACE = 1.55f;
// Two agents never come closer than this.
constexpr f32 MIN_DISTANCE = 0.94f;
// Behind a leader at rest, a follower stops at the first distance and is at full speed by the
// second. Queues then carry no pressure, and stay loose enough for oncoming agents to pass through.
constexpr f32 STOPPING_GAP = 1.25f, FREE_GAP = 1.75f;
// The share of a moving leader's speed that a follower adds, so that files move as one.
constexpr f32 FOLLOWING = 0.85f;
// The share of its speed at which a follower that is too close backs off.
constexpr f32 BACKING = 0.3f;
// Cosines between two routes.
constexpr f32 SAME_WAY = 0.38f, OPPOSED = -0.28f, HEAD_ON = -0.8f;
// How far to the side a leader may be, and an oncoming agent that is still passed on the right.
constexpr f32 LANE_REACH = 0.95f, PASSING_REACH = 0.7f;
// The weight of any other dodge beside one to the right.
constexpr f32 MINOR_DODGE = 0.3f;

struct Neighbourhood {
  Float2 separation{}, mean_offset{}, mean_velocity{};
  f32 companions = 0;
  // To the right of the route.
  f32 avoidance = 0;
  // The share of its top speed that the agents ahead leave room for.
  f32 pace = 1;
  bool gives_way = false;
};

// No more than this many agents that keep MIN_DISTANCE apart fit in sight, or within a stride of
// contact. Only a start with agents on top of each other has more; they part on what the first ones
// tell them.
constexpr u32 MAX_IN_SIGHT = 24, MAX_CONTACTS = 12;

// A move may go no further than `allowed` metres along the unit vector `toward`. That is half of
// the gap, and the other agent keeps to its half, so no two moves can close it: a buffered Voronoi
// cell (Zhou, Wang, Bandyopadhyay and Schwager, 2017).
struct alignas(16) Contact {
  Float2 toward;
  f32 allowed;
};

struct Contacts {
  u32 count = 0;
  Contact list[MAX_CONTACTS];
};

SF_FN Neighbourhood sense_neighbours(const SortedAgents& agents, u32 self, Float2 at, Float2 route,
                                     u32 key, const SwarmRule& rule, Contacts& contacts) {
  // Listing them first keeps the threads of a warp together through the long loop below.
  u32 in_sight[MAX_IN_SIGHT + 1], count = 0;
  const f32 sight = SIGHT * rule.diameter;
  for_each_near(agents, at.x, at.y, sight, [&](u32 index) {
    const Float4 other = read_only(agents.states + index);
    const Float2 offset = Float2{other.x, other.y} - at;
    const bool seen =
        (dot(offset, offset) < sight * sight) & (index != self) & (count < MAX_IN_SIGHT);
    // A CPU would mispredict the branch, so it writes every index and keeps some.
    if (seen || !SF_GPU) in_sight[count] = index;
    count += seen;
  });

  const f32 per_metre = fast_reciprocal(rule.diameter);
  const Float2 following = route * (FOLLOWING * fast_reciprocal(rule.speed));
  const Float2 right = to_the_right(route);
  const f32 contact_reach = MIN_DISTANCE + 2 * rule.speed * rule.dt * per_metre;
  Neighbourhood crowd;
  SF_UNROLL_BY(1)
  for (u32 entry = 0; entry < count; ++entry) {
    const u32 index = in_sight[entry];
    const Float4 other = read_only(agents.states + index);
    const Float2 offset = (Float2{other.x, other.y} - at) * per_metre;
    const f32 squared = larger(dot(offset, offset), 1e-12f);
    const f32 inverse = fast_inverse_root(squared), distance = squared * inverse;
    if (distance < contact_reach && contacts.count < MAX_CONTACTS) {
      contacts.list[contacts.count++] = {
          offset * inverse, 0.5f * rule.diameter * larger(distance - MIN_DISTANCE, 0.0f)};
    }
    const f32 intrusion = larger(PERSONAL_SPACE - distance, 0.0f) * (1 / (PERSONAL_SPACE - 1));
    crowd.separation -= offset * (inverse * intrusion * intrusion);

    const u32 other_key = read_only(agents.keys + index);
    if (((other_key ^ key) & KEY_GOAL) == 0) {
      crowd.mean_offset += offset;
      crowd.mean_velocity += {other.z, other.w};
      crowd.companions += 1;
    }

    const f32 ahead = dot(offset, route), aside = dot(offset, right);
    if (ahead <= 0) continue;
    const Float2 heading =
        direction_of((other_key >> KEY_HEADING_SHIFT) % KEY_HEADINGS, KEY_HEADINGS);
    const f32 agreement = dot(heading, route);
    const f32 urgency = (SIGHT - distance) * (1 / (SIGHT - 1)) * ahead * inverse;
    if (agreement > SAME_WAY) {
      // Of two that converge, only the one behind gives way.
      if (fabsf(aside) < LANE_REACH && dot(offset, heading) > 0) {
        const f32 room = (distance - STOPPING_GAP) * (1 / (FREE_GAP - STOPPING_GAP));
        crowd.pace = smaller(crowd.pace, room + larger(dot({other.z, other.w}, following), 0.0f));
      }
    } else if (agreement < OPPOSED) {
      // Everyone passes oncoming agents on the same side, which sorts counterflow into lanes.
      crowd.avoidance += aside < PASSING_REACH ? urgency : -MINOR_DODGE * urgency;
      // Nose to nose, the one that is bound for a drop-off has the right of way.
      crowd.gives_way |= agreement < HEAD_ON && fabsf(aside) < PASSING_REACH &&
                         distance < PERSONAL_SPACE && (other_key & ~key & KEY_TO_DROP_OFF);
    } else {
      // Crossing agents pass behind each other.
      crowd.avoidance -= dot(heading, right) * urgency * MINOR_DODGE;
    }
  }
  return crowd;
}

// The velocity that an agent wants, as a share of its top speed.
SF_FN Float2 steer(const SwarmRule& rule, const Neighbourhood& crowd, Float2 route, Float2 velocity,
                   Float2 noise) {
  Float2 want = route * (crowd.gives_way ? -1 : larger(crowd.pace, -BACKING));
  want += to_the_right(route) * (rule.avoidance * clamped(crowd.avoidance, -1.0f, 1.0f));
  want += crowd.separation * rule.separation;
  if (crowd.companions > 0) {
    const f32 share = fast_reciprocal(crowd.companions);
    want +=
        (crowd.mean_velocity * (share * fast_reciprocal(rule.speed)) - velocity) * rule.alignment;
    want += crowd.mean_offset * (share * rule.cohesion * (1 / SIGHT));
  }
  // An agent that gets nowhere fidgets, which breaks arches at doors and stand-offs.
  const f32 frustration = clamped(1 - dot(velocity, route), 0.0f, 1.0f);
  return at_most(want + noise * (rule.jitter * frustration * frustration), 1.0f);
}
