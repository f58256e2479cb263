// What a body, or a cell up to its quadrupole, adds to the field at a point. The expansion is that
// of the softened kernel, so it holds even inside a cell that is small beside the softening.
#pragma once

#include "nbody/tree/cells.cuh"

struct Field {
  Float3 acceleration;
  // The potential, without its sign.
  f32 depth;
};

SF_FN void add_body(Field& field, Float3 at, Float4 body, f32 softening_squared) {
  const Float3 offset = offset_between(at, {body.x, body.y, body.z});
  const f32 inverse = fast_inverse_root(softened_square(offset, softening_squared));
  pull(field.acceleration, {offset, inverse * inverse * inverse}, body.w);
  field.depth = multiply_add(body.w, inverse, field.depth);
}

// A cell's second moments times -3, in the form that takes the fewest operations.
struct Quadrupole {
  // xx, yy, zz and half of their sum; xy, xz and yz.
  Float4 diagonal, mixed;
};

SF_FN Quadrupole quadrupole_of(const Moments& moments) {
  const f32* second = moments.second;
  const f32 trace = second[0] + second[1] + second[2];
  return {{-3 * second[0], -3 * second[1], -3 * second[2], -1.5f * trace},
          {-3 * second[3], -3 * second[4], -3 * second[5], 0}};
}

// No power of the distance beyond the third is formed, as it would leave the range of a float.
SF_FN void add_cell(Field& field, Float3 at, Float4 centre, const Quadrupole& quadrupole,
                    f32 softening_squared) {
  const Float3 d = offset_between(at, {centre.x, centre.y, centre.z});
  const f32 inverse = fast_inverse_root(softened_square(d, softening_squared));
  const f32 square = inverse * inverse, cube = square * inverse;
  const Float3 w = {d.x * square, d.y * square, d.z * square};
  const auto times_w = [&](f32 x, f32 y, f32 z) {
    return multiply_add(x, w.x, multiply_add(y, w.y, z * w.z));
  };
  const Float4 diagonal = quadrupole.diagonal, mixed = quadrupole.mixed;
  const Float3 turned = {times_w(diagonal.x, mixed.x, mixed.y),
                         times_w(mixed.x, diagonal.y, mixed.z),
                         times_w(mixed.y, mixed.z, diagonal.z)};
  const f32 along = times_w(turned.x, turned.y, turned.z);
  const f32 radial = multiply_add(-2.5f, along, multiply_add(square, diagonal.w, centre.w));
  Float3& sum = field.acceleration;
  sum.x = multiply_add(multiply_add(radial, d.x, turned.x), cube, sum.x);
  sum.y = multiply_add(multiply_add(radial, d.y, turned.y), cube, sum.y);
  sum.z = multiply_add(multiply_add(radial, d.z, turned.z), cube, sum.z);
  field.depth += inverse * (centre.w + square * diagonal.w * (1 / 3.0f) - 0.5f * along);
}
