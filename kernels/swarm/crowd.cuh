// How an agent steers among others, and how it is kept from touching them.
// Separation, alignment and cohesion are those of Reynolds (1987). Following is a collision-free
// speed model (Tordeux, Chraibi and Seyfried, 2016). Lengths are in diameters.
#pragma once

#include "abi/swarm.h"
#include "common/grid.cuh"
#include "common/lanes.cuh"
#include "common/random.cuh"
#include "swarm/floor.cuh"

// The weight of the route among the other urges, whose sum is then cut to the top speed. An agent
// with room to go is deflected by them, but hardly slowed.
constexpr f32 DRIVE = 2.7f;
// Separation fades from this strength at contact to nothing at this distance. It counts for less
// from behind, or a crowd would push its front rows into whatever they wait for.
constexpr f32 CONTACT_PUSH = 1.45f, PERSONAL_SPACE = 1.9f, FROM_BEHIND = 0.55f;
// Two agents never come closer than this.
constexpr f32 MIN_DISTANCE = 0.94f;
// Behind a leader at rest, a follower stops at the first distance and has all its drive by the
// second. Queues then carry no pressure, and stay loose enough for oncoming agents to pass through.
constexpr f32 STOPPING_GAP = 1.05f, FREE_GAP = 1.85f;
// The share of a moving leader's speed that a follower adds, so that files move as one.
constexpr f32 FOLLOWING = 1.05f;
// Cosines between two routes.
constexpr f32 SAME_WAY = 0.5f, OPPOSED = -0.28f;
// How far to the side a leader may be, and an oncoming agent that is still passed on the right.
constexpr f32 LANE_REACH = 0.95f, PASSING_REACH = 0.7f;
// The weight of any other dodge beside one to the right.
constexpr f32 MINOR_DODGE = 0.25f;
// An agent that is stalled among more than this many of its own kind steps back and aside, this
// hard, from one of the other kind. A crowd would else seal the way out of what it waits for.
constexpr f32 CROWDED = 2, PARTING_BACK = 9, PARTING_ASIDE = 2;

// Near a narrow passage agents have ranks. Those that enter it rank higher the nearer they are.
constexpr u32 RANK_FREE = 0, RANK_WAITING = 1, RANK_ENTERING = 2, RANK_LEAVING = 126,
              RANK_INSIDE = 127, RANKS = 128, RANKS_PER_RADIUS = 8;
// How hard others step out of a convoy's way, and from how far to its side.
constexpr f32 MAKE_WAY = 2.5f, CONVOY_REACH = 1.2f;
// Those that enter merge like a zip: each keeps this much further from the mouth than the one
// before, less a share of that one's speed.
constexpr f32 ZIP_GAP = 0.65f, ZIP_STIFFNESS = 1.3f, ZIP_FOLLOWING = 0.8f;
// Two of a convoy that are in each other's way settle who yields at the first distance. At the
// second they are wedged, and draw lots every so many steps.
constexpr f32 MERGING_DISTANCE = 1.4f, WEDGED_DISTANCE = 1;
constexpr u32 STEPS_PER_LOT = 16;
// The share of its separation and its avoidance that an agent in a convoy keeps.
constexpr f32 CONVOY_SEPARATION = 0.4f, CONVOY_AVOIDANCE = 0.6f;

struct Neighbourhood {
  Float2 separation{}, make_way{}, parting{}, mean_offset{}, mean_velocity{};
  // Those with the same goal, and those with the same kind of goal.
  f32 companions = 0, kin = 0;
  // To the right of the route.
  f32 avoidance = 0;
  // The share of its drive that the agents ahead leave room for. If negative, it backs off.
  f32 pace = 1;

  SF_FN void limit_pace(f32 most) { pace = smaller(pace, most); }
};

struct Self {
  u32 index, key, rank, now;
  Float2 at, route;
};

struct Neighbour {
  u32 key, rank;
  // The velocity is a share of the top speed.
  Float2 offset, velocity;
  f32 distance;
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
  // With room for one that the CPU writes and does not keep.
  Contact list[MAX_CONTACTS + 1];
};

SF_FN bool is_kin(const Self& self, u32 key) { return ((key ^ self.key) & KEY_TO_DROP_OFF) == 0; }

// The rules near a narrow passage. True if they leave nothing for those of the open floor to say.
SF_FN bool mind_ranks(Neighbourhood& crowd, const Self& self, const Neighbour& other) {
  if (other.rank < RANK_ENTERING) return self.rank >= RANK_ENTERING;
  const Float2 heading = heading_of(other.key);
  const f32 before_it = -dot(other.offset, heading);
  if (self.rank < RANK_ENTERING) {
    const f32 beside_it = -dot(other.offset, to_the_right(heading));
    if (before_it > 0 && fabsf(beside_it) < CONVOY_REACH)
      crowd.make_way +=
          to_the_right(heading) * copysignf(MAKE_WAY * (SIGHT - other.distance), beside_it);
    return false;
  }
  const bool is_outranked = self.rank != other.rank ? self.rank < other.rank : self.key > other.key;
  if (other.rank < RANK_LEAVING) {
    const f32 lead = f32(other.rank - self.rank) * (0.5f / RANKS_PER_RADIUS);
    const f32 speed = fast_root(dot(other.velocity, other.velocity));
    if (is_outranked)
      crowd.limit_pace(larger((lead - ZIP_GAP) * ZIP_STIFFNESS + speed * ZIP_FOLLOWING, 0.0f));
    return true;
  }
  if (other.distance >= MERGING_DISTANCE || before_it <= 0 || dot(other.offset, self.route) <= 0)
    return false;
  if (other.distance < WEDGED_DISTANCE) {
    const auto lot = [&](u32 key) {
      return random_bits(key >> KEY_ID_SHIFT, self.now / STEPS_PER_LOT);
    };
    if (lot(self.key) < lot(other.key)) crowd.limit_pace(-1);
    return true;
  }
  // The one that has the other more squarely ahead yields.
  const f32 lag = dot(other.offset, heading_of(self.key)) - before_it;
  if (self.rank >= RANK_LEAVING && fabsf(lag) > 0.3f ? lag > 0 : is_outranked)
    crowd.limit_pace(-0.1f);
  return true;
}

// The rules of the open floor have no branches, so that the CPU takes neighbours in vectors.
SF_FN Float2 parting_for(const Self& self, const Neighbour& other, Float2 heading) {
  const Float2 side = to_the_right(heading);
  const f32 beside_it = -dot(other.offset, side);
  const bool parts = (self.rank == RANK_FREE) & !is_kin(self, other.key) &
                     (dot(other.offset, heading) < 0) & (fabsf(beside_it) < CONVOY_REACH) &
                     (dot(heading, self.route) < SAME_WAY);
  const Float2 away = other.offset * (-PARTING_BACK * fast_reciprocal(other.distance));
  return (away + side * copysignf(PARTING_ASIDE, beside_it)) *
         masked(SIGHT - other.distance, parts);
}

struct Dodge {
  f32 avoidance, pace;
};

SF_FN Dodge follow_or_dodge(const Self& self, const Neighbour& other, Float2 heading, f32 cosine) {
  const Float2 right = to_the_right(self.route);
  const f32 aside = dot(other.offset, right), agreement = dot(heading, self.route);
  const f32 urgency = (SIGHT - other.distance) * (1 / (SIGHT - 1)) * cosine;
  // Of two that converge, only the one behind gives way.
  const bool follows = (cosine > 0) & (agreement > SAME_WAY) & (fabsf(aside) < LANE_REACH) &
                       (dot(other.offset, heading) > 0);
  const f32 room = (other.distance - STOPPING_GAP) * (1 / (FREE_GAP - STOPPING_GAP));
  const f32 pace = room + FOLLOWING * larger(dot(other.velocity, self.route), 0.0f);
  // Everyone passes oncoming agents on the same side, which sorts counterflow into lanes.
  const f32 passing = urgency * (aside < PASSING_REACH ? 1 : -MINOR_DODGE);
  // Crossing agents pass behind each other.
  const f32 crossing = -dot(heading, right) * urgency * MINOR_DODGE;
  const f32 dodge = agreement < OPPOSED ? passing : crossing;
  return {masked(dodge, (cosine > 0) & (agreement <= SAME_WAY)), follows ? pace : 1};
}

// A CPU thread works out this many neighbours at once, in an array for each value.
constexpr u32 SIGHTING_LANES = SF_GPU ? 1 : 8;

struct Sightings {
  struct Vectors {
    f32 x[SIGHTING_LANES], y[SIGHTING_LANES];

    SF_FN Float2 at(u32 lane) const { return {x[lane], y[lane]}; }
    SF_FN void set(u32 lane, Float2 value) { x[lane] = value.x, y[lane] = value.y; }
  };

  u32 keys[SIGHTING_LANES];
  Vectors offsets, velocities, separations, partings;
  f32 inverses[SIGHTING_LANES], distances[SIGHTING_LANES];
  f32 avoidances[SIGHTING_LANES], paces[SIGHTING_LANES];

  SF_FN void load(u32 lane, const SortedAgents& agents, u32 index) {
    const Float4 other = read_only(agents.states + index);
    keys[lane] = read_only(agents.keys + index);
    offsets.set(lane, {other.x, other.y});
    velocities.set(lane, {other.z, other.w});
  }

  // Turns what was loaded into a neighbour's units, and applies the rules of the open floor.
  SF_FN void weigh(u32 lane, const Self& self, f32 per_metre, f32 per_top_speed) {
    const Float2 offset = (offsets.at(lane) - self.at) * per_metre;
    const f32 squared = larger(dot(offset, offset), 1e-12f);
    const f32 inverse = fast_inverse_root(squared), distance = squared * inverse;
    const Neighbour other{keys[lane], 0, offset, velocities.at(lane) * per_top_speed, distance};
    const f32 intrusion = larger(PERSONAL_SPACE - distance, 0.0f) * (1 / (PERSONAL_SPACE - 1));
    const f32 ahead = dot(offset, self.route);
    const Float2 heading = heading_of(other.key);
    const Dodge dodge = follow_or_dodge(self, other, heading, ahead * inverse);
    offsets.set(lane, offset);
    velocities.set(lane, other.velocity);
    separations.set(lane,
                    offset * (inverse * intrusion * intrusion * (ahead < 0 ? FROM_BEHIND : 1)));
    partings.set(lane, parting_for(self, other, heading));
    inverses[lane] = inverse, distances[lane] = distance;
    avoidances[lane] = dodge.avoidance, paces[lane] = dodge.pace;
  }
};

// `rank_of` takes a neighbour's key.
template <class Rank>
SF_FN Neighbourhood sense_neighbours(const SortedAgents& agents, const Self& self, Rank rank_of,
                                     const SwarmRule& rule, Contacts& contacts) {
  const Float2 at = self.at;
  // Listing them first keeps the threads of a warp together through the long loop below.
  u32 in_sight[MAX_IN_SIGHT + 1], count = 0;
  const f32 sight = SIGHT * rule.diameter;
  for_each_near(agents, at.x, at.y, sight, [&](u32 index) {
    const Float4 other = read_only(agents.states + index);
    const Float2 offset = Float2{other.x, other.y} - at;
    const bool seen =
        (dot(offset, offset) < sight * sight) & (index != self.index) & (count < MAX_IN_SIGHT);
    // A CPU would mispredict the branch, so it writes every index and keeps some.
    if (seen || !SF_GPU) in_sight[count] = index;
    count += seen;
  });

  const f32 per_metre = fast_reciprocal(rule.diameter);
  const f32 per_top_speed = fast_reciprocal(rule.speed);
  const f32 contact_reach = MIN_DISTANCE + 2 * rule.speed * rule.dt * per_metre;
  Neighbourhood crowd;
  SF_UNROLL_BY(1)
  for (u32 first = 0; first < count; first += SIGHTING_LANES) {
    const u32 lanes = smaller(count - first, SIGHTING_LANES);
    Sightings seen;
    SF_ACROSS_LANES
    for (u32 lane = 0; lane < SIGHTING_LANES; ++lane)
      seen.load(lane, agents, in_sight[first + smaller(lane, lanes - 1)]);
    SF_ACROSS_LANES
    for (u32 lane = 0; lane < SIGHTING_LANES; ++lane)
      seen.weigh(lane, self, per_metre, per_top_speed);

    for (u32 lane = 0; lane < (SF_GPU ? 1 : lanes); ++lane) {
      const u32 key = seen.keys[lane];
      const Neighbour other{key, rank_of(key), seen.offsets.at(lane), seen.velocities.at(lane),
                            seen.distances[lane]};
      const bool touches = (other.distance < contact_reach) & (contacts.count < MAX_CONTACTS);
      if (touches || !SF_GPU) {
        contacts.list[contacts.count] = {
            other.offset * seen.inverses[lane],
            0.5f * rule.diameter * larger(other.distance - MIN_DISTANCE, 0.0f)};
      }
      contacts.count += touches;
      const f32 is_companion = masked(1, ((key ^ self.key) & KEY_GOAL) == 0);
      crowd.mean_offset += other.offset * is_companion;
      crowd.mean_velocity += other.velocity * is_companion;
      crowd.companions += is_companion;
      crowd.kin += masked(1, is_kin(self, key));
      crowd.separation -= seen.separations.at(lane);
      crowd.parting += seen.partings.at(lane);
      if (!mind_ranks(crowd, self, other)) {
        crowd.avoidance += seen.avoidances[lane];
        crowd.limit_pace(seen.paces[lane]);
      }
    }
  }
  if (self.rank >= RANK_ENTERING) {
    crowd.separation = crowd.separation * CONVOY_SEPARATION;
    crowd.avoidance *= CONVOY_AVOIDANCE;
  }
  return crowd;
}

// The velocity that an agent wants, as a share of its top speed.
SF_FN Float2 steer(const SwarmRule& rule, const Neighbourhood& crowd, Float2 route, Float2 velocity,
                   Float2 noise) {
  Float2 want = route * (crowd.pace > 0 ? crowd.pace * DRIVE : crowd.pace) + crowd.make_way;
  want += to_the_right(route) * (rule.avoidance * clamped(crowd.avoidance, -1.0f, 1.0f));
  want += crowd.separation * (rule.separation * CONTACT_PUSH);
  if (crowd.kin > CROWDED)
    want += crowd.parting * clamped(1 - 2 * dot(velocity, route), 0.0f, 1.0f);
  if (crowd.companions > 0) {
    const f32 share = fast_reciprocal(crowd.companions);
    want += (crowd.mean_velocity * share - velocity) * rule.alignment;
    want += crowd.mean_offset * (share * rule.cohesion * (1 / SIGHT));
  }
  // An agent that gets nowhere fidgets, which breaks arches at doors and stand-offs.
  const f32 frustration = clamped(1 - dot(velocity, route), 0.0f, 1.0f);
  return at_most(want + noise * (rule.jitter * frustration * frustration), 1.0f);
}
