// The one place that knows which compiler this is. Kernels use only what is defined here.
//
//   SF_KERNEL(name) { ... }    defines a kernel declared in src/abi; it sees `args` and `thread`
//   SF_FN                      marks a function that kernels call
//   SF_SHARED, SF_CONSTANT     place an array in shared or constant memory
//
// An independent kernel's `thread` is a Thread. Only a cooperative kernel gets a BlockThread, so a
// barrier in a kernel that the CPU would run as a plain loop does not compile.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;

struct alignas(8) Float2 {
  f32 x, y;
};

struct alignas(16) Float4 {
  f32 x, y, z, w;
};

struct alignas(16) Uint4 {
  u32 x, y, z, w;
};

// Enough for one value per warp of a block of 1,024 threads, at any warp size.
constexpr u32 MAX_WARPS = 32;

#if defined(__CUDACC__) || defined(__HIP__)

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#define SF_GPU 1
#define SF_FN __device__ __forceinline__
#define SF_SHARED __shared__
#define SF_CONSTANT __constant__
#define SF_PRAGMA(text) _Pragma(#text)
#define SF_UNROLL SF_PRAGMA(unroll)
#define SF_UNROLL_BY(times) SF_PRAGMA(unroll times)

#if !defined(__HIP__)  // NVIDIA

// What __launch_bounds__ takes to fit this many blocks on a multiprocessor.
#define SF_RESIDENT(threads, blocks) blocks

// Every lane of a warp must take part in a warp operation.
struct Warp {
  SF_FN u32 warp_size() const { return 32; }
  SF_FN void sync_warp() const { __syncwarp(); }
  SF_FN u64 ballot(bool vote) const { return __ballot_sync(~0u, vote); }
  template <class T>
  SF_FN T shuffle(T value, u32 from_lane) const {
    return __shfl_sync(~0u, value, from_lane);
  }
  template <class T>
  SF_FN T shuffle_xor(T value, u32 mask) const {
    return __shfl_xor_sync(~0u, value, mask);
  }
  template <class T>
  SF_FN T shuffle_up(T value, u32 distance) const {
    return __shfl_up_sync(~0u, value, distance);
  }
};

template <class T>
SF_FN T atomic_load(const T* at) {
  return *static_cast<const volatile T*>(at);
}
template <class T>
SF_FN void atomic_store(T* at, T value) {
  *static_cast<volatile T*>(at) = value;
}

// A load from memory that nothing writes during this launch.
template <class T>
SF_FN T read_only(const T* at) {
  return __ldg(at);
}
SF_FN Float4 read_only(const Float4* at) {
  const float4 value = __ldg(reinterpret_cast<const float4*>(at));
  return {value.x, value.y, value.z, value.w};
}
SF_FN Uint4 read_only(const Uint4* at) {
  const uint4 value = __ldg(reinterpret_cast<const uint4*>(at));
  return {value.x, value.y, value.z, value.w};
}

// The pixel of a compute::Texture, or the nearest one where x or y is outside it.
SF_FN f32 texture_pixel(u64 texture, i32 x, i32 y) {
  f32 value;
  asm("{ .reg .f32 g, b, a; tex.2d.v4.f32.f32 {%0, g, b, a}, [%1, {%2, %3}]; }"
      : "=f"(value)
      : "l"(texture), "f"(f32(x) + 0.5f), "f"(f32(y) + 0.5f));
  return value;
}

// IEEE half precision, held as its bits.
SF_FN f32 half_to_float(u16 bits) {
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
SF_FN u16 float_to_half(f32 value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

// One instruction each, good to about an ulp.
// Rounded, and never fused with a sum, so that every back end gives the same bits.
SF_FN f64 product(f64 a, f64 b) { return __dmul_rn(a, b); }

SF_FN f32 fast_reciprocal(f32 x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
SF_FN f32 fast_inverse_root(f32 x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
SF_FN f32 fast_root(f32 x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

#else  // AMD, where the host defines SF_WARP_SIZE as the card's 32 or 64.

// Here it counts warps on each of a compute unit's four SIMDs.
#define SF_RESIDENT(threads, blocks) (((threads) * (blocks)-1) / (4 * SF_WARP_SIZE) + 1)

struct Warp {
  SF_FN u32 warp_size() const { return SF_WARP_SIZE; }
  // Lanes run in step, so it is only memory accesses that must not move across this.
  SF_FN void sync_warp() const {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }
  SF_FN u64 ballot(bool vote) const { return __ballot(vote); }
  template <class T>
  SF_FN T shuffle(T value, u32 from_lane) const {
    return __shfl(value, from_lane % SF_WARP_SIZE);
  }
  template <class T>
  SF_FN T shuffle_xor(T value, u32 mask) const {
    return __shfl_xor(value, mask);
  }
  template <class T>
  SF_FN T shuffle_up(T value, u32 distance) const {
    return __shfl_up(value, distance);
  }
};

// A card can have several caches that only an atomic access keeps coherent.
template <class T>
SF_FN T atomic_load(const T* at) {
  return __hip_atomic_load(at, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T>
SF_FN void atomic_store(T* at, T value) {
  __hip_atomic_store(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T>
SF_FN T read_only(const T* at) {
  return *at;
}

SF_FN f32 texture_pixel(u64 texture, i32 x, i32 y) {
#if __HIP_NO_IMAGE_SUPPORT
  // The host makes no texture on such a card.
  __builtin_trap();
#else
  return tex2D<f32>(reinterpret_cast<hipTextureObject_t>(texture), f32(x) + 0.5f, f32(y) + 0.5f);
#endif
}

SF_FN f32 half_to_float(u16 bits) { return __builtin_bit_cast(_Float16, bits); }
SF_FN u16 float_to_half(f32 value) { return __builtin_bit_cast(u16, _Float16(value)); }

SF_FN f64 product(f64 a, f64 b) {
#pragma clang fp contract(off)
  return a * b;
}
SF_FN f32 fast_reciprocal(f32 x) { return __builtin_amdgcn_rcpf(x); }
SF_FN f32 fast_inverse_root(f32 x) { return __builtin_amdgcn_rsqf(x); }
SF_FN f32 fast_root(f32 x) { return __builtin_amdgcn_sqrtf(x); }

#endif

struct Thread {
  SF_FN u32 index() const { return threadIdx.x; }
  SF_FN u32 block() const { return blockIdx.x; }
  SF_FN u32 block_y() const { return blockIdx.y; }
  SF_FN u32 blocks() const { return gridDim.x; }
  SF_FN u32 blocks_y() const { return gridDim.y; }
  SF_FN u32 block_size() const { return blockDim.x; }
  SF_FN u32 global() const { return blockIdx.x * blockDim.x + threadIdx.x; }
};

struct BlockThread : Thread, Warp {
  SF_FN u32 lane() const { return index() % warp_size(); }
  SF_FN u32 warp() const { return index() / warp_size(); }
  SF_FN void sync_block() const { __syncthreads(); }
  // The shared memory asked for at launch.
  template <class T>
  SF_FN T* dynamic_shared() const {
    extern __shared__ Uint4 launch_shared[];
    return reinterpret_cast<T*>(launch_shared);
  }
};

#define SF_KERNEL_WITH_BOUNDS(name, ...)                                                   \
  SF_FN void name##_body(const name##_args& args, const name##_thread thread);             \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(const name##_args args) { \
    name##_body(args, {});                                                                 \
  }                                                                                        \
  SF_FN void name##_body(const name##_args& args, const name##_thread thread)
#define SF_KERNEL(name) SF_KERNEL_WITH_BOUNDS(name, name##_block)
// Caps the registers so that this many blocks fit on a multiprocessor.
#define SF_KERNEL_RESIDENT(name, blocks) \
  SF_KERNEL_WITH_BOUNDS(name, name##_block, SF_RESIDENT(name##_block, blocks))

// For u32 and u64. There are no float atomics: their order would show in the result.
template <class T>
SF_FN T atomic_add(T* at, T value) {
  return atomicAdd(at, value);
}
template <class T>
SF_FN T atomic_min(T* at, T value) {
  return atomicMin(at, value);
}
template <class T>
SF_FN T atomic_max(T* at, T value) {
  return atomicMax(at, value);
}
template <class T>
SF_FN T atomic_or(T* at, T value) {
  return atomicOr(at, value);
}
template <class T>
SF_FN T atomic_exchange(T* at, T value) {
  return atomicExch(at, value);
}
template <class T>
SF_FN T atomic_compare_exchange(T* at, T expected, T value) {
  return atomicCAS(at, expected, value);
}
SF_FN f32 multiply_add(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
SF_FN f32 smaller(f32 a, f32 b) { return fminf(a, b); }
SF_FN f32 larger(f32 a, f32 b) { return fmaxf(a, b); }
SF_FN u32 count_ones(u64 bits) { return __popcll(bits); }
SF_FN u32 trailing_zeros(u64 bits) { return __ffsll(bits) - 1; }

#else
#include "host/host.h"
#endif

template <class T>
SF_FN T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SF_FN T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SF_FN T clamped(T value, T low, T high) {
  return smaller(larger(value, low), high);
}
