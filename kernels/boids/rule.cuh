// The boids rule (Reynolds 1987): separation, alignment and cohesion. What a neighbour adds, and
// how a boid moves once all have been added.
#pragma once

#include "abi/boids.h"
#include "common/lanes.cuh"

// Alignment and cohesion both steer by a mean over the neighbours, so one sum serves both: that of
// each neighbour's velocity, leant away by its offset. The lean stays finite with no alignment.
SF_FN f32 alignment_of(const BoidsRule& rule) { return larger(rule.alignment, 1e-12f); }
SF_FN f32 lean_of(const BoidsRule& rule) {
  return rule.cohesion * fast_reciprocal(alignment_of(rule));
}

SF_FN Float2 course_of(Float4 other, Float4 self, f32 lean) {
  return {multiply_add(lean, other.x - self.x, other.z),
          multiply_add(lean, other.y - self.y, other.w)};
}

// One instruction on a GPU.
SF_FN bool is_not_zero(f32 x, f32 y) {
  return ((bits_as<u32>(x) | bits_as<u32>(y)) & 0x7FFFFFFF) != 0;
}

struct Flock {
  f32 push_x = 0, push_y = 0, course_x = 0, course_y = 0, count = 0;

  // A boid of another row cannot be in the same place.
  template <bool MAY_COINCIDE = true>
  SF_FN void consider(const BoidsRule& rule, Float4 self, Float4 other, Float2 course) {
    const f32 dx = other.x - self.x, dy = other.y - self.y;
    const f32 softened = multiply_add(dx, dx, multiply_add(dy, dy, rule.softening));
    const bool sees = (softened < rule.radius * rule.radius + rule.softening) &
                      (!MAY_COINCIDE | is_not_zero(dx, dy));
    // A GPU predicates the additions. A CPU would mispredict the branch, so it adds zeros.
    const auto if_seen = [&](f32 value) { return SF_GPU ? value : masked(value, sees); };
    const f32 weight = if_seen(fast_reciprocal(softened));
    if (sees || !SF_GPU) {
      push_x = multiply_add(dx, weight, push_x);
      push_y = multiply_add(dy, weight, push_y);
      course_x += if_seen(course.x);
      course_y += if_seen(course.y);
      count += if_seen(1);
    }
  }
};

SF_FN void reflect(f32& position, f32& velocity, f32 side) {
  if (position < 0) position = -position, velocity = -velocity;
  if (position > side) position = 2 * side - position, velocity = -velocity;
  // Only a step longer than the box is still outside.
  position = larger(position, 0.0f);
}

SF_FN Float4 fly(const BoidsRule& rule, Float4 boid, const Flock& flock) {
  f32 ax = 0, ay = 0;
  if (flock.count > 0) {
    const f32 share = fast_reciprocal(flock.count);
    ax = alignment_of(rule) * (flock.course_x * share - boid.z) - rule.separation * flock.push_x;
    ay = alignment_of(rule) * (flock.course_y * share - boid.w) - rule.separation * flock.push_y;
  }
  if (rule.pointer_pull != 0) {
    const f32 dx = rule.pointer[0] - boid.x, dy = rule.pointer[1] - boid.y;
    const f32 distance = larger(fast_root(dx * dx + dy * dy), 1e-6f);
    const f32 pull = rule.pointer_pull * larger(1 - distance / rule.pointer_reach, 0.0f) / distance;
    ax += pull * dx;
    ay += pull * dy;
  }
  boid.z += rule.dt * ax;
  boid.w += rule.dt * ay;
  const f32 speed = larger(fast_root(boid.z * boid.z + boid.w * boid.w), 1e-9f);
  const f32 allowed = clamped(speed, rule.min_speed, rule.max_speed);
  const f32 scale = allowed == speed ? 1 : allowed * fast_reciprocal(speed);
  boid.z *= scale;
  boid.w *= scale;
  boid.x += rule.dt * boid.z;
  boid.y += rule.dt * boid.w;
  reflect(boid.x, boid.z, rule.side);
  reflect(boid.y, boid.w, rule.side);
  return boid;
}
