// The host's side of common/portability.cuh.
//
// Each module is compiled once per instruction set, and SF_ENTRY_PREFIX tells the copies apart.
// Every function is forced inline, or the linker could hand AVX2 code to the baseline copy.
// Nothing is contracted or reassociated, so all copies give the same bits.
#pragma once

#include <math.h>
#include <string.h>

#include <atomic>

#define SF_GPU 0
#if defined(_MSC_VER)
#define SF_FN __forceinline
#else
#define SF_FN inline __attribute__((always_inline))
#endif
// A block's fibers all run on one thread.
#define SF_SHARED static thread_local
#define SF_UNROLL
#define SF_UNROLL_BY(times)

// Mirrored by compute's `Fiber`, and by `HostWork` in src/host.rs.
struct HostFiber {
  void (*wait)(const void* context, bool whole_block);
  const void* context;
  u64* exchange;
  void* shared;
  u32 warp_size;
};

struct HostWork {
  const void* args;
  const HostFiber* fiber;
  u32 blocks[2];
  u32 first_block, end_block, first_thread, end_thread;
};

struct Thread {
  u32 in_block, x, y, across, down, size;
  const HostFiber* fiber;

  SF_FN u32 index() const { return in_block; }
  SF_FN u32 block() const { return x; }
  SF_FN u32 block_y() const { return y; }
  SF_FN u32 blocks() const { return across; }
  SF_FN u32 blocks_y() const { return down; }
  SF_FN u32 block_size() const { return size; }
  SF_FN u32 global() const { return x * size + in_block; }
};

struct BlockThread : Thread {
  SF_FN u32 warp_size() const { return fiber->warp_size; }
  SF_FN u32 lane() const { return index() % warp_size(); }
  SF_FN u32 warp() const { return index() / warp_size(); }
  SF_FN void sync_block() const { fiber->wait(fiber->context, true); }
  SF_FN void sync_warp() const { fiber->wait(fiber->context, false); }

  SF_FN u64 ballot(bool vote) const {
    const u64* lanes = offer(u64(vote));
    u64 votes = 0;
    for (u32 other = 0; other < warp_size(); ++other) votes |= (lanes[other] & 1) << other;
    sync_warp();
    return votes;
  }
  template <class T>
  SF_FN T shuffle(T value, u32 from_lane) const {
    memcpy(&value, offer(value) + from_lane % warp_size(), sizeof value);
    sync_warp();
    return value;
  }
  template <class T>
  SF_FN T shuffle_xor(T value, u32 mask) const {
    return shuffle(value, lane() ^ mask);
  }
  template <class T>
  SF_FN T shuffle_up(T value, u32 distance) const {
    return shuffle(value, lane() >= distance ? lane() - distance : lane());
  }
  template <class T>
  SF_FN T* dynamic_shared() const {
    return static_cast<T*>(fiber->shared);
  }

 private:
  // Publishes this lane's value and returns the warp's, once all are there.
  template <class T>
  SF_FN const u64* offer(T value) const {
    static_assert(sizeof value <= sizeof(u64));
    memcpy(fiber->exchange + index(), &value, sizeof value);
    sync_warp();
    return fiber->exchange + index() - lane();
  }
};

#define SF_JOIN_TOKENS(a, b) a##b
#define SF_JOIN(a, b) SF_JOIN_TOKENS(a, b)
#define SF_KERNEL(name)                                                             \
  SF_FN void name##_body(const name##_args& args, const name##_thread thread);      \
  extern "C" void SF_JOIN(SF_ENTRY_PREFIX, name)(const HostWork* given) {           \
    const HostWork work = *given;                                                   \
    name##_args args;                                                               \
    memcpy(&args, work.args, sizeof args);                                          \
    for (u32 block = work.first_block; block < work.end_block; ++block) {           \
      const u32 x = block % work.blocks[0], y = block / work.blocks[0];             \
      for (u32 index = work.first_thread; index < work.end_thread; ++index) {       \
        const Thread thread{                                                        \
            index, x, y, work.blocks[0], work.blocks[1], name##_block, work.fiber}; \
        name##_body(args, name##_thread{thread});                                   \
      }                                                                             \
    }                                                                               \
  }                                                                                 \
  SF_FN void name##_body(const name##_args& args, const name##_thread thread)
#define SF_KERNEL_RESIDENT(name, blocks) SF_KERNEL(name)

constexpr std::memory_order RELAXED = std::memory_order_relaxed;

template <class T>
SF_FN std::atomic<T>& as_atomic(const T* at) {
  return *reinterpret_cast<std::atomic<T>*>(const_cast<T*>(at));
}
template <class T>
SF_FN T atomic_load(const T* at) {
  return as_atomic(at).load(RELAXED);
}
template <class T>
SF_FN void atomic_store(T* at, T value) {
  as_atomic(at).store(value, RELAXED);
}
template <class T>
SF_FN T atomic_add(T* at, T value) {
  return as_atomic(at).fetch_add(value, RELAXED);
}
template <class T>
SF_FN T atomic_or(T* at, T value) {
  return as_atomic(at).fetch_or(value, RELAXED);
}
template <class T>
SF_FN T atomic_exchange(T* at, T value) {
  return as_atomic(at).exchange(value, RELAXED);
}
template <class T>
SF_FN T atomic_compare_exchange(T* at, T expected, T value) {
  as_atomic(at).compare_exchange_strong(expected, value, RELAXED, RELAXED);
  return expected;
}
template <class T>
SF_FN T atomic_min(T* at, T value) {
  T old = atomic_load(at);
  while (value < old && !as_atomic(at).compare_exchange_weak(old, value, RELAXED, RELAXED)) {
  }
  return old;
}
template <class T>
SF_FN T atomic_max(T* at, T value) {
  T old = atomic_load(at);
  while (value > old && !as_atomic(at).compare_exchange_weak(old, value, RELAXED, RELAXED)) {
  }
  return old;
}

template <class T>
SF_FN T read_only(const T* at) {
  return *at;
}

// Asks for memory that a later thread of the loop will read. A GPU hides that wait by itself.
SF_FN void prefetch(const void* at) {
#if !defined(_MSC_VER)
  __builtin_prefetch(at);
#endif
}

// Mirrored by `HostTexture` in crates/compute/src/cpu.
struct HostTexture {
  const f32* pixels;
  i32 width, height, pitch;
};

SF_FN f32 texture_pixel(u64 texture, i32 x, i32 y) {
  const HostTexture& image = *reinterpret_cast<const HostTexture*>(texture);
  const auto inside = [](i32 at, i32 size) { return at < 0 ? 0 : at < size ? at : size - 1; };
  return image.pixels[i64(inside(y, image.height)) * image.pitch + inside(x, image.width)];
}

SF_FN f32 half_to_float(u16 half) {
  // Scaling moves the exponent's bias, and makes subnormal halves normal.
  const u32 bits = u32(half & 0x7FFF) << 13 | ((half & 0x7C00) == 0x7C00 ? 0x7F800000 : 0);
  f32 magnitude;
  memcpy(&magnitude, &bits, sizeof bits);
  return magnitude * (half & 0x8000 ? -0x1p112f : 0x1p112f);
}
SF_FN u16 float_to_half(f32 value) {
  u32 bits;
  memcpy(&bits, &value, sizeof bits);
  const u32 sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return 0x7FFF;
  if (fabsf(value) >= 65520.0f) return u16(sign | 0x7C00);
  if (fabsf(value) < 0x1p-14f) return u16(sign | u32(rintf(fabsf(value) * 0x1p24f)));
  const u32 ties_to_even = 0xFFF + (magnitude >> 13 & 1);
  return u16(sign | (magnitude - (112u << 23) + ties_to_even) >> 13);
}

SF_FN f32 multiply_add(f32 a, f32 b, f32 c) { return a * b + c; }
SF_FN f64 product(f64 a, f64 b) { return a * b; }
SF_FN f32 fast_reciprocal(f32 x) { return 1.0f / x; }
SF_FN f32 fast_inverse_root(f32 x) { return 1.0f / sqrtf(x); }
SF_FN f32 fast_root(f32 x) { return sqrtf(x); }

#if defined(_MSC_VER)
#include <intrin.h>
SF_FN u32 count_ones(u64 bits) { return u32(__popcnt64(bits)); }
#else
SF_FN u32 count_ones(u64 bits) { return __builtin_popcountll(bits); }
#endif
SF_FN u32 trailing_zeros(u64 bits) { return count_ones(~bits & (bits - 1)); }
