#include "abi/lab_common.h"
#include "common/random.cuh"
#include "lab/items.cuh"

template <class Args>
SF_FN void fill_noise(const Args& args, u32 at) {
  const u32 x = at % args.plane.pitch, y = at / args.plane.pitch;
  if (y >= args.plane.height) return;
  const u64 bits = random_bits(args.noise.seed, u64(y) * args.plane.width + x);
  const f32 value = args.noise.low + f32(u32(bits >> 40)) / (1 << 24);
  const u16 half_nan = 0x7FFF;
  store(args.items + at, x < args.plane.width ? value : half_to_float(half_nan));
}

SF_KERNEL(noise_single) { fill_noise(args, thread.global()); }
SF_KERNEL(noise_half) { fill_noise(args, thread.global()); }

template <class Args>
SF_FN void find_nan(const Args& args, u32 at) {
  if (at / args.plane.pitch >= args.plane.height || at % args.plane.pitch >= args.plane.width)
    return;
  const f32 value = widen(args.items[at]);
  if (!(value - value == 0.0f)) atomic_store(args.found, 1u);
}

SF_KERNEL(find_nan_single) { find_nan(args, thread.global()); }
SF_KERNEL(find_nan_half) { find_nan(args, thread.global()); }

SF_KERNEL(ceiling_copy) {
  if (thread.global() < args.count)
    args.to[thread.global()] = read_only(args.from + thread.global());
}

SF_KERNEL(ceiling_arithmetic) {
  f32 chains[CEILING_CHAINS];
  SF_UNROLL
  for (u32 chain = 0; chain < CEILING_CHAINS; ++chain) chains[chain] = f32(thread.index() + chain);
  SF_UNROLL_BY(4)
  for (u32 round = 0; round < args.rounds; ++round) {
    SF_UNROLL
    for (u32 chain = 0; chain < CEILING_CHAINS; ++chain) {
      chains[chain] = multiply_add(chains[chain], args.factor, 0.375f);
    }
  }
  f32 sum = 0.0f;
  SF_UNROLL
  for (u32 chain = 0; chain < CEILING_CHAINS; ++chain) sum += chains[chain];
  args.out[thread.global()] = sum;
}
