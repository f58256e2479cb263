// Arithmetic on plane vectors.
#pragma once

#include "common/portability.cuh"

SF_FN Float2 operator+(Float2 a, Float2 b) { return {a.x + b.x, a.y + b.y}; }
SF_FN Float2 operator-(Float2 a, Float2 b) { return {a.x - b.x, a.y - b.y}; }
SF_FN Float2 operator*(Float2 a, f32 scale) { return {a.x * scale, a.y * scale}; }
SF_FN void operator+=(Float2& a, Float2 b) { a = a + b; }
SF_FN void operator-=(Float2& a, Float2 b) { a = a - b; }
SF_FN f32 dot(Float2 a, Float2 b) { return a.x * b.x + a.y * b.y; }
SF_FN Float2 to_the_right(Float2 a) { return {a.y, -a.x}; }

// Zero stays zero.
SF_FN Float2 normalized(Float2 a) { return a * fast_inverse_root(larger(dot(a, a), 1e-30f)); }

SF_FN Float2 at_most(Float2 a, f32 length) {
  return a * smaller(length * fast_inverse_root(larger(dot(a, a), 1e-30f)), 1.0f);
}

// `a` without whatever part of it goes against the unit vector `way`.
SF_FN Float2 not_against(Float2 a, Float2 way) { return a - way * smaller(dot(a, way), 0.0f); }

// Directions are numbered anticlockwise from +x in equal steps round a diamond, not a circle, which
// needs neither trigonometry nor a table. The swarm's direction.rs numbers them alike.
SF_FN Float2 direction_of(u32 number, u32 directions) {
  const f32 quarters = f32(number) * (4.0f / directions);
  const f32 x = fabsf(quarters - 2) - 1;
  return normalized({x, copysignf(1 - fabsf(x), 2 - quarters)});
}

SF_FN u32 number_of(Float2 direction, u32 directions) {
  const f32 x =
      direction.x * fast_reciprocal(larger(fabsf(direction.x) + fabsf(direction.y), 1e-30f));
  const f32 quarters = direction.y < 0 ? 3 + x : 1 - x;
  return u32(i32(quarters * (directions / 4) + 0.5f)) % directions;
}
