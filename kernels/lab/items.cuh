// Reading and writing singles and halves as f32, one at a time or 8 or 16 bytes at once.
#pragma once

#include "common/portability.cuh"

SF_FN f32 widen(f32 item) { return item; }
SF_FN f32 widen(u16 item) { return half_to_float(item); }
SF_FN void store(f32* at, f32 value) { *at = value; }
SF_FN void store(u16* at, f32 value) { *at = float_to_half(value); }

SF_FN u32 divide_up(u32 count, u32 by) { return (count + by - 1) / by; }

SF_FN u32 pack_halves(f32 first, f32 second) {
  return float_to_half(first) | u32(float_to_half(second)) << 16;
}

SF_FN void unpack_halves(u32 pair, f32* values) {
  values[0] = half_to_float(u16(pair));
  values[1] = half_to_float(u16(pair >> 16));
}

// COUNT neighbouring items as one load leaves them. Their address is a multiple of their size.
template <class T, u32 COUNT>
struct Pack;

template <>
struct Pack<f32, 4> {
  Float4 bits;
  SF_FN static Pack load(const f32* at) { return {read_only(reinterpret_cast<const Float4*>(at))}; }
  SF_FN static Pack of(const f32* values) { return {{values[0], values[1], values[2], values[3]}}; }
  SF_FN void unpack(f32* values) const {
    values[0] = bits.x, values[1] = bits.y, values[2] = bits.z, values[3] = bits.w;
  }
  SF_FN void store(f32* at) const { *reinterpret_cast<Float4*>(at) = bits; }
};

template <>
struct Pack<u16, 4> {
  u64 bits;
  SF_FN static Pack load(const u16* at) { return {read_only(reinterpret_cast<const u64*>(at))}; }
  SF_FN static Pack of(const f32* values) {
    return {pack_halves(values[0], values[1]) | u64(pack_halves(values[2], values[3])) << 32};
  }
  SF_FN void unpack(f32* values) const {
    unpack_halves(u32(bits), values);
    unpack_halves(u32(bits >> 32), values + 2);
  }
  SF_FN void store(u16* at) const { *reinterpret_cast<u64*>(at) = bits; }
};

template <>
struct Pack<u16, 8> {
  Uint4 bits;
  SF_FN static Pack load(const u16* at) { return {read_only(reinterpret_cast<const Uint4*>(at))}; }
  SF_FN static Pack of(const f32* values) {
    return {{pack_halves(values[0], values[1]), pack_halves(values[2], values[3]),
             pack_halves(values[4], values[5]), pack_halves(values[6], values[7])}};
  }
  SF_FN void unpack(f32* values) const {
    unpack_halves(bits.x, values);
    unpack_halves(bits.y, values + 2);
    unpack_halves(bits.z, values + 4);
    unpack_halves(bits.w, values + 6);
  }
  SF_FN void store(u16* at) const { *reinterpret_cast<Uint4*>(at) = bits; }
};

using Four = Pack<f32, 4>;

SF_FN void read_shared_four(const f32* at, f32* values) {
  Four{*reinterpret_cast<const Float4*>(at)}.unpack(values);
}
