#include "lab/tensor_tiles.cuh"

// A warp's TALL×WIDE part of the tile.
template <class Tiles, u32 TALL, u32 WIDE>
struct WarpTile {
  // For 16 steps of k.
  struct Operands {
    u32 a[TALL / 16][4], b[WIDE / 16][4];
  };

  const BlockThread thread;
  const u32 top, left;
  f32 sums[TALL / 16][WIDE / 8][4] = {};

  SF_FN void read(Operands& operands, const Uint4* stage, u32 slice) const {
    const u32 row = thread.lane() % 16, chunk = thread.lane() / 16;
    SF_UNROLL
    for (u32 i = 0; i < TALL / 16; ++i) {
      load_matrices<false>(operands.a[i],
                           stage + (top + 16 * i) * 8 + chunk_at(row, 2 * slice + chunk), thread);
    }
    SF_UNROLL
    for (u32 j = 0; j < WIDE / 16; ++j) {
      const u32 column = left + 16 * j;
      const Uint4* panel = stage + Tiles::A_CHUNKS + column / 64 * Tiles::PANEL_CHUNKS;
      load_matrices<true>(operands.b[j],
                          panel + 16 * slice * 8 + chunk_at(row, column / 8 % 8 + chunk), thread);
    }
  }

  SF_FN void multiply(const Operands& operands) {
    SF_UNROLL
    for (u32 i = 0; i < TALL / 16; ++i) {
      SF_UNROLL
      for (u32 j = 0; j < WIDE / 8; ++j) {
        warp_multiply(sums[i][j], operands.a[i], operands.b[j / 2] + j % 2 * 2, thread);
      }
    }
  }

  SF_FN void write(const Tiles& tiles, Uint4* shared) const {
    thread.sync_block();
    SF_UNROLL
    for (u32 i = 0; i < TALL / 16; ++i) {
      SF_UNROLL
      for (u32 j = 0; j < WIDE / 8; ++j)
        tiles.stash_result(shared, top + 16 * i, left + 8 * j, sums[i][j]);
    }
    thread.sync_block();
    tiles.write_result(shared);
  }
};

template <u32 ROWS, u32 COLUMNS, u32 TALL, u32 WIDE, u32 STAGES>
SF_FN void multiply_by_warps(const Hgemm& gemm, const BlockThread& thread) {
  constexpr u32 WARPS_ACROSS = COLUMNS / WIDE, SLICES = TENSOR_DEPTH / 16;
  using Tiles = TensorTiles<ROWS, COLUMNS, ROWS / TALL * WARPS_ACROSS * 32>;
  using Warp = WarpTile<Tiles, TALL, WIDE>;
  Uint4* const shared = thread.dynamic_shared<Uint4>();
  const Tiles tiles(gemm, thread);
  Warp warp{thread, thread.warp() / WARPS_ACROSS * TALL, thread.warp() % WARPS_ACROSS * WIDE};
  typename Warp::Operands operands[2];

  if constexpr (STAGES == 1) {
    for (u32 first = 0; first < gemm.size.k; first += TENSOR_DEPTH) {
      thread.sync_block();
      tiles.fetch(shared, first);
      wait_for_copies<0>();
      thread.sync_block();
      SF_UNROLL
      for (u32 slice = 0; slice < SLICES; ++slice) {
        warp.read(operands[0], shared, slice);
        warp.multiply(operands[0]);
      }
    }
  } else {
    // Global memory is read whole stages ahead, and shared memory a slice ahead.
    const auto stage = [&](u32 turn) { return shared + turn * Tiles::STAGE_CHUNKS; };
    for (u32 turn = 0; turn < STAGES; ++turn) tiles.fetch(stage(turn), turn * TENSOR_DEPTH);
    wait_for_copies<STAGES - 1>();
    thread.sync_block();
    warp.read(operands[0], stage(0), 0);
    for (u32 first = 0, turn = 0; first < gemm.size.k; first += TENSOR_DEPTH) {
      SF_UNROLL
      for (u32 slice = 0; slice < SLICES - 1; ++slice) {
        warp.read(operands[(slice + 1) % 2], stage(turn), slice + 1);
        warp.multiply(operands[slice % 2]);
      }
      const u32 spent = turn;
      turn = turn + 1 < STAGES ? turn + 1 : 0;
      wait_for_copies<STAGES - 2>();
      thread.sync_block();
      warp.read(operands[0], stage(turn), 0);
      warp.multiply(operands[1]);
      tiles.fetch(stage(spent), first + STAGES * TENSOR_DEPTH);
    }
  }
  warp.write(tiles, shared);
}

SF_KERNEL_RESIDENT(hgemm_mma, 2) {
  multiply_by_warps<TENSOR_TILE, TENSOR_TILE, 64, 64, 1>(args.gemm, thread);
}

SF_KERNEL_RESIDENT(hgemm_pipelined, 2) {
  multiply_by_warps<TENSOR_TILE, TENSOR_TILE, 64, 64, TENSOR_STAGES>(args.gemm, thread);
}
