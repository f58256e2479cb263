#include "abi/lab_hopper.h"
#include "lab/tensor_tiles.cuh"

// Each group of four warps makes 64 rows of the tile. While the tensor cores work on one stage and
// have the next queued, the other two are being filled.
SF_KERNEL_RESIDENT(hgemm_warpgroups, 1) {
  using Tiles = TensorTiles<HOPPER_ROWS, HOPPER_COLUMNS, hgemm_warpgroups_block>;
  constexpr u32 AHEAD = HOPPER_STAGES - 2;
  Uint4* shared = thread.dynamic_shared<Uint4>();
  shared += (0 - shared_address(shared)) % HOPPER_ALIGNMENT / sizeof(Uint4);
  const auto stage = [&](u32 turn) { return shared + turn % HOPPER_STAGES * Tiles::STAGE_CHUNKS; };
  const Tiles tiles(args.gemm, thread);
  const u32 top = thread.warp() / 4 * 64;
  f32 sums[HOPPER_COLUMNS / 8][4] = {};

  for (u32 turn = 0; turn < AHEAD; ++turn) tiles.fetch(stage(turn), turn * TENSOR_DEPTH);
  for (u32 turn = 0; turn * TENSOR_DEPTH < args.gemm.size.k; ++turn) {
    wait_for_copies<AHEAD - 1>();
    publish_copies();
    thread.sync_block();
    open_product_group();
    SF_UNROLL
    for (u32 slice = 0; slice < TENSOR_DEPTH / 16; ++slice) {
      const Uint4* a = stage(turn) + top * 8 + 2 * slice;
      warpgroup_multiply(sums, a, stage(turn) + Tiles::A_CHUNKS + 16 * slice * 8, thread);
    }
    close_product_group();
    tiles.fetch(stage(turn + AHEAD), (turn + AHEAD) * TENSOR_DEPTH);
    wait_for_products<1>();
  }
  finish_products(sums);

  thread.sync_block();
  SF_UNROLL
  for (u32 j = 0; j < HOPPER_COLUMNS / 8; ++j)
    tiles.stash_result(shared, 16 * thread.warp(), 8 * j, sums[j]);
  thread.sync_block();
  tiles.write_result(shared);
}
