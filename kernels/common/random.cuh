// Counter-based random numbers: no state, so no dependence on which thread runs first.
// crates/base/src/random.rs gives the same numbers on the host.
#pragma once

#include "common/portability.cuh"

// Output number `counter` of SplitMix64 (Steele, Lea and Flood 2014), started from `seed`.
SF_FN u64 random_bits(u64 seed, u64 counter) {
  u64 bits = seed + (counter + 1) * 0x9E3779B97F4A7C15ull;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
  return bits ^ (bits >> 31);
}

// From 0 up to but not including `bound`.
SF_FN u32 random_below(u64 bits, u32 bound) { return u32(((bits >> 32) * bound) >> 32); }
