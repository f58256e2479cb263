// For loops that the CPU should run in the lanes of a vector register.
#pragma once

#include "common/portability.cuh"

// Marks such a loop. A host compiler that unrolled it first would no longer see the vectors.
#if SF_GPU || defined(_MSC_VER)
#define SF_ACROSS_LANES SF_UNROLL
#else
#define SF_ACROSS_LANES _Pragma("GCC unroll 1")
#endif

template <class To, class From>
SF_FN To bits_as(From value) {
  To same;
  memcpy(&same, &value, sizeof same);
  return same;
}

// The value or 0, with no branch that would keep a loop from becoming vectors.
SF_FN f32 masked(f32 value, bool keeps) {
  if (SF_GPU) return keeps ? value : 0;
  return bits_as<f32>(bits_as<u32>(value) & -u32(keeps));
}
