// The Morton order of floats, as by Connor and Kumar (2010), held in keys. Cells are those of an
// endless octree with a corner at the origin. It needs no bounding box, so a far outlier costs the
// other bodies no resolution.
//
// From its top a key has three signs, the exponent of the largest coordinate, 24 bits of each
// coordinate at that exponent, interleaved, and the id, which makes every key different.
#pragma once

#include "abi/nbody_tree.h"

constexpr u32 SIGNS_AT = 61, EXPONENT_AT = 48, EXPONENT_BIAS = 100;
constexpr u32 ID_BITS = 32, COORDINATE_BITS = 24, LOW_MORTON_BITS = 24;
constexpr u64 HIGH_MORTON = (1ull << EXPONENT_AT) - 1;

// A level numbers the bit that tells two keys apart: those of the ids, then three for each power of
// two, then the signs.
constexpr u32 LEVEL_OF_SIGNS = 1000, LEVEL_OF_ENDS = 2000;

SF_FN u32 id_of(MortonKey key) { return u32(key.low); }

SF_FN bool operator<(MortonKey a, MortonKey b) {
  return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

// Two zeros after each of eight bits.
SF_FN u32 spread(u32 bits) {
  bits &= 0xFF;
  bits = (bits | bits << 8) & 0x00F00F;
  bits = (bits | bits << 4) & 0x0C30C3;
  return (bits | bits << 2) & 0x249249;
}

SF_FN MortonKey morton_key(Float4 body, u32 id) {
  const auto size = [](f32 coordinate) { return smaller(1e38f, fabsf(coordinate)); };
  const f32 x = size(body.x), y = size(body.y), z = size(body.z);
  const i32 exponent = ilogbf(larger(larger(x, y), larger(z, 0x1p-100f)));
  const f32 scale = ldexpf(1.0f, i32(COORDINATE_BITS) - 1 - exponent);
  const auto interleaved = [&](u32 from) -> u64 {
    return spread(u32(x * scale) >> from) << 2 | spread(u32(y * scale) >> from) << 1 |
           spread(u32(z * scale) >> from);
  };
  const u64 signs = u32(body.x < 0) << 2 | u32(body.y < 0) << 1 | u32(body.z < 0);
  const u64 scaled = signs << SIGNS_AT | u64(exponent + i32(EXPONENT_BIAS)) << EXPONENT_AT;
  return {interleaved(0) << ID_BITS | id, scaled | interleaved(16) << 24 | interleaved(8)};
}

// Of fewer than 54 bits.
SF_FN u32 highest_bit(u64 bits) { return ilogb(f64(bits)); }

SF_FN u32 level_between(MortonKey before, MortonKey after) {
  const u64 high = before.high ^ after.high, low = before.low ^ after.low;
  if (high >> SIGNS_AT) return LEVEL_OF_SIGNS + highest_bit(high >> SIGNS_AT);
  const u32 lowest = ID_BITS + 3 * u32(u8(after.high >> EXPONENT_AT));
  // At the larger exponent, the earlier key starts with three zeros.
  const u64 differing = high >> EXPONENT_AT ? after.high & HIGH_MORTON : high;
  if (differing) return lowest + LOW_MORTON_BITS + highest_bit(differing);
  return low >> ID_BITS ? lowest + highest_bit(low >> ID_BITS) : highest_bit(low);
}

// The cell around a body that is split at this level, which is below that of the signs.
SF_FN CellBox box_around(Float4 body, u32 level) {
  const f32 at[3] = {body.x, body.y, body.z};
  CellBox box;
  for (u32 axis = 0; axis < 3; ++axis) {
    const i32 doublings = (larger(level, ID_BITS) - ID_BITS + 1 + axis) / 3;
    const f32 side = ldexpf(1.0f, doublings - i32(EXPONENT_BIAS + COORDINATE_BITS - 1));
    const f32 inner = level < ID_BITS ? fabsf(at[axis]) : floorf(fabsf(at[axis]) / side) * side;
    box.low[axis] = at[axis] < 0 ? -inner - side : inner;
    box.high[axis] = at[axis] < 0 ? -inner : inner + side;
  }
  return box;
}

SF_KERNEL(tree_keys) {
  if (thread.global() >= args.count) return;
  MortonKey& key = args.keys[thread.global()];
  key = morton_key(read_only(args.bodies + id_of(key)), id_of(key));
}
