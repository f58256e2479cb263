// The boids rule (Reynolds 1987): separation, alignment and cohesion. What a neighbour adds, and
// how a boid moves once all have been added.
#pragma once

#include "abi/boids.h"

struct Flock {
  f32 push_x = 0, push_y = 0, offset_x = 0, offset_y = 0, velocity_x = 0, velocity_y = 0;
  f32 count = 0;

  SF_FN void consider(const BoidsRule& rule, Float4 self, Float4 other) {
    const f32 dx = other.x - self.x, dy = other.y - self.y;
    const f32 squared = multiply_add(dx, dx, dy * dy);
    const bool sees = (squared < rule.radius * rule.radius) & (squared > 0);
    add_if(sees, dx, dy, squared + rule.softening, other);
  }

  // Two instructions shorter, for a boid that cannot be in the same place.
  SF_FN void consider_distinct(const BoidsRule& rule, Float4 self, Float4 other) {
    const f32 dx = other.x - self.x, dy = other.y - self.y;
    const f32 softened = multiply_add(dx, dx, multiply_add(dy, dy, rule.softening));
    add_if(softened < rule.radius * rule.radius + rule.softening, dx, dy, softened, other);
  }

  SF_FN void add_if(bool sees, f32 dx, f32 dy, f32 softened, Float4 other) {
    // A GPU predicates the additions. A CPU would mispredict the branch, so it adds zeros.
    const f32 share = SF_GPU || sees;
    const f32 weight = fast_reciprocal(softened) * share;
    if (sees || !SF_GPU) {
      push_x = multiply_add(dx, weight, push_x);
      push_y = multiply_add(dy, weight, push_y);
      offset_x += dx * share;
      offset_y += dy * share;
      velocity_x += other.z * share;
      velocity_y += other.w * share;
      count += share;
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
    ax = rule.alignment * (flock.velocity_x * share - boid.z) +
         rule.cohesion * flock.offset_x * share - rule.separation * flock.push_x;
    ay = rule.alignment * (flock.velocity_y * share - boid.w) +
         rule.cohesion * flock.offset_y * share - rule.separation * flock.push_y;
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
