// Plummer-softened gravity between two bodies, and how accelerations from many threads are added
// up.
#pragma once

#include "abi/nbody.h"

struct Float3 {
  f32 x, y, z;
};

struct Pair {
  Float3 offset;
  f32 inverse_cube;
};

SF_FN f32 softened_square(Float3 d, f32 softening_squared) {
  return multiply_add(d.x, d.x, multiply_add(d.y, d.y, multiply_add(d.z, d.z, softening_squared)));
}

// Softening is never quite 0 and no mass is over 1, so a body's pull on itself is a finite 0.
SF_FN Pair pair_of(Float4 body, Float4 other, f32 softening_squared) {
  const Float3 offset = {other.x - body.x, other.y - body.y, other.z - body.z};
  const f32 inverse = fast_inverse_root(softened_square(offset, softening_squared));
  return {offset, inverse * inverse * inverse};
}

SF_FN void pull(Float3& acceleration, const Pair& pair, f32 mass) {
  const f32 strength = mass * pair.inverse_cube;
  acceleration.x = multiply_add(pair.offset.x, strength, acceleration.x);
  acceleration.y = multiply_add(pair.offset.y, strength, acceleration.y);
  acceleration.z = multiply_add(pair.offset.z, strength, acceleration.z);
}

// An array for each coordinate, so that the host compiler turns a loop over lanes into vectors.
template <u32 LANES>
struct Lanes {
  f32 x[LANES], y[LANES], z[LANES];

  SF_FN void load(const Float4* bodies) {
    for (u32 lane = 0; lane < LANES; ++lane)
      set(lane, {bodies[lane].x, bodies[lane].y, bodies[lane].z});
  }
  SF_FN Float3 at(u32 lane) const { return {x[lane], y[lane], z[lane]}; }
  SF_FN void set(u32 lane, Float3 value) {
    x[lane] = value.x, y[lane] = value.y, z[lane] = value.z;
  }
};

template <u32 LANES>
SF_FN void pull_lanes(Lanes<LANES>& accelerations, const Lanes<LANES>& bodies, Float4 other,
                      f32 softening_squared) {
  for (u32 lane = 0; lane < LANES; ++lane) {
    const Float4 body = {bodies.x[lane], bodies.y[lane], bodies.z[lane], 0};
    Float3 acceleration = accelerations.at(lane);
    pull(acceleration, pair_of(body, other, softening_squared), other.w);
    accelerations.set(lane, acceleration);
  }
}

// Integers add up the same in any order. Two words give them over a hundred bits of range, and an
// ordinary part of a sum needs only the low one.
constexpr f32 LOW_PER_HIGH = 1099511627776.0f;  // 2^40
constexpr f32 MAX_PART = 1e15f;

SF_FN void add_component(const Gravity& gravity, u32 body, u32 axis, f32 acceleration) {
  const f32 value = clamped(acceleration * gravity.to_fixed, -MAX_PART, MAX_PART);
  const f32 high = truncf(value);
  u64* low_word = gravity.sums + (axis * gravity.padded + body);
  atomic_add(low_word, u64(i64((value - high) * LOW_PER_HIGH)));
  if (high != 0) atomic_add(low_word + 3 * gravity.padded, u64(i64(high)));
}

SF_FN void add_acceleration(const Gravity& gravity, u32 body, Float3 acceleration) {
  add_component(gravity, body, 0, acceleration.x);
  add_component(gravity, body, 1, acceleration.y);
  add_component(gravity, body, 2, acceleration.z);
}

// In the unit of the high word. Clears the sum.
SF_FN f32 take_component(u64* sums, u32 padded, u32 body, u32 axis) {
  u64* low_word = sums + (axis * padded + body);
  u64* high_word = low_word + 3 * padded;
  const f64 value = f64(i64(*high_word)) + f64(i64(*low_word)) * (1 / f64(LOW_PER_HIGH));
  *low_word = *high_word = 0;
  return f32(value);
}
