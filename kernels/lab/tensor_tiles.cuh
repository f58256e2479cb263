// Moving a block's tiles of halves between global and shared memory, for the tensor cores.
#pragma once

#include "abi/lab_tensor.h"
#include "common/nvidia.cuh"
#include "lab/items.cuh"

// Shared memory holds rows of 64 halves, as 8 chunks. A row's chunks are permuted by its number, so
// that the same chunk of eight rows lies in eight different banks.
SF_FN u32 chunk_at(u32 row, u32 chunk) { return row * 8 + (chunk ^ row % 8); }

// A stage has ROWS rows of A, then TENSOR_DEPTH rows of B for each panel of 64 columns.
template <u32 ROWS, u32 COLUMNS, u32 BLOCK>
struct TensorTiles {
  static constexpr u32 A_CHUNKS = ROWS * 8, STAGE_CHUNKS = (ROWS + COLUMNS) * 8;
  static constexpr u32 PANEL_CHUNKS = TENSOR_DEPTH * 8, ROWS_AT_ONCE = BLOCK / 8;
  static_assert(TENSOR_DEPTH == 64 && PANEL_CHUNKS * sizeof(Uint4) == WARPGROUP_PANEL_BYTES);

  const Hgemm& gemm;
  const u32 index;
  u32 top, left;

  // Blocks go down bands of rows, so that those that run together share tiles in the L2 cache.
  SF_FN TensorTiles(const Hgemm& gemm, const Thread& thread) : gemm(gemm), index(thread.index()) {
    constexpr u32 BAND = 16;
    const u32 band_top = thread.block_y() / BAND * BAND;
    const u32 band_rows = smaller(BAND, thread.blocks_y() - band_top);
    const u32 in_band = (thread.block_y() - band_top) * thread.blocks() + thread.block();
    top = (band_top + in_band % band_rows) * ROWS;
    left = in_band / band_rows * COLUMNS;
  }

  // Starts copying the stage whose k begins at `first`, as one group, which is empty past the end.
  SF_FN void fetch(Uint4* stage, u32 first) const {
    if (first + TENSOR_DEPTH <= gemm.size.k) {
      copy<true>(stage, first);
    } else if (first < gemm.size.k) {
      copy<false>(stage, first);
    }
    close_copy_group();
  }

  // Rows and columns past the edge repeat the last, and their results are not stored.
  template <bool WHOLE>
  SF_FN void copy(Uint4* stage, u32 first) const {
    const GemmSize& size = gemm.size;
    const u32 row = index / 8, along = index % 8 * 8;
    Uint4* to = stage + chunk_at(row, index % 8);
    const u32 a_bytes = WHOLE ? 16 : 2 * clamped(i32(size.k - first - along), 0, 8);
    SF_UNROLL
    for (u32 down = 0; down < ROWS; down += ROWS_AT_ONCE) {
      const u32 at = smaller(top + row + down, size.m - 1) * size.a_pitch + along;
      copy_async(to + down * 8, gemm.a + first + at, a_bytes);
    }
    SF_UNROLL
    for (u32 down = 0; down < TENSOR_DEPTH; down += ROWS_AT_ONCE) {
      const bool inside = WHOLE || first + row + down < size.k;
      const u16* from = gemm.b + (inside ? first + row + down : 0) * size.b_pitch + along;
      SF_UNROLL
      for (u32 panel = 0; panel < COLUMNS / 64; ++panel) {
        copy_async(to + A_CHUNKS + panel * PANEL_CHUNKS + down * 8,
                   from + smaller(left + panel * 64, size.b_pitch - 64), inside ? 16 : 0);
      }
    }
  }

  // C leaves through shared memory, so that each thread stores 16 bytes at a time.
  SF_FN static u32 result_at(u32 row, u32 column) {
    return column / 64 * ROWS * 8 + chunk_at(row, column / 8 % 8);
  }

  // Takes a warp's 16×8 sums, whose corner is at this place in the tile.
  SF_FN void stash_result(Uint4* shared, u32 row, u32 column, const f32 (&sums)[4]) const {
    SF_UNROLL
    for (u32 i = 0; i < 2; ++i) {
      u32* chunk = reinterpret_cast<u32*>(shared + result_at(row + index % 32 / 4 + 8 * i, column));
      chunk[index % 4] = pack_halves(sums[2 * i], sums[2 * i + 1]);
    }
  }

  SF_FN void write_result(const Uint4* shared) const {
    const GemmSize& size = gemm.size;
    SF_UNROLL
    for (u32 first = 0; first < ROWS * COLUMNS / 8; first += BLOCK) {
      const u32 row = (first + index) / (COLUMNS / 8), column = index % (COLUMNS / 8) * 8;
      if (top + row < size.m && left + column < size.n) {
        Uint4* chunks = reinterpret_cast<Uint4*>(gemm.c);
        chunks[((top + row) * size.c_pitch + left + column) / 8] = shared[result_at(row, column)];
      }
    }
  }
};
