#include "abi/lab_gemm.h"
#include "lab/items.cuh"

// Blocks are laid over C, with columns in x and rows in y.

template <class Gemm>
SF_FN void naive(const Gemm& gemm, const Thread& thread) {
  const GemmSize& size = gemm.size;
  const u32 column = thread.block() * GEMM_TILE + thread.index() % GEMM_TILE;
  const u32 row = thread.block_y() * GEMM_TILE + thread.index() / GEMM_TILE;
  if (row >= size.m || column >= size.n) return;
  f32 sum = 0.0f;
  for (u32 k = 0; k < size.k; ++k) {
    sum = multiply_add(widen(gemm.a[row * size.a_pitch + k]),
                       widen(gemm.b[k * size.b_pitch + column]), sum);
  }
  store(gemm.c + row * size.c_pitch + column, sum);
}

template <class Gemm>
SF_FN void shared_tiles(const Gemm& gemm, const BlockThread& thread) {
  SF_SHARED f32 a[GEMM_TILE][GEMM_TILE], b[GEMM_TILE][GEMM_TILE];
  const GemmSize& size = gemm.size;
  const u32 x = thread.index() % GEMM_TILE, y = thread.index() / GEMM_TILE;
  const u32 column = thread.block() * GEMM_TILE + x, row = thread.block_y() * GEMM_TILE + y;
  f32 sum = 0.0f;
  for (u32 first = 0; first < size.k; first += GEMM_TILE) {
    a[y][x] =
        row < size.m && first + x < size.k ? widen(gemm.a[row * size.a_pitch + first + x]) : 0.0f;
    b[y][x] = first + y < size.k && column < size.n
                  ? widen(gemm.b[(first + y) * size.b_pitch + column])
                  : 0.0f;
    thread.sync_block();
    SF_UNROLL
    for (u32 k = 0; k < GEMM_TILE; ++k) sum = multiply_add(a[y][k], b[k][x], sum);
    thread.sync_block();
  }
  if (row < size.m && column < size.n) store(gemm.c + row * size.c_pitch + column, sum);
}

// A block makes ROWS×COLUMNS of C, DEPTH steps of k at a time, and a thread TALL×WIDE of that in
// squares of 4×4. Threads sit in groups of 4×8, whose reads of shared memory have no bank
// conflicts.
template <class T, u32 ROWS, u32 COLUMNS, u32 DEPTH, u32 TALL, u32 WIDE>
struct RegisterTiles {
  static constexpr u32 BLOCK = ROWS / TALL * COLUMNS / WIDE;
  static constexpr u32 A_PACKS = ROWS * DEPTH / 4 / BLOCK, B_PACKS = COLUMNS * DEPTH / 4 / BLOCK;
  static constexpr u32 A_ROWS_AT_ONCE = ROWS / A_PACKS, B_ROWS_AT_ONCE = DEPTH / B_PACKS;

  struct alignas(16) Stage {
    // Transposed, and padded so that the transposing stores spread over the banks.
    f32 a[DEPTH][ROWS + 4];
    f32 b[DEPTH][COLUMNS];
  };
  struct Operands {
    f32 a[TALL], b[WIDE];
  };

  const GemmSize size;
  // Where this thread's loads sit in a stage, and where its first square sits in the tile.
  u32 a_row, a_step, b_step, b_column, row, column;
  const T *a_from[A_PACKS], *b_from;
  f32 fetched_a[A_PACKS][4], fetched_b[B_PACKS][4];
  f32 sums[TALL][WIDE] = {};

  // Rows and columns past the edge repeat the last, and their results are not stored.
  template <class Gemm>
  SF_FN RegisterTiles(const Gemm& gemm, const Thread& thread) : size(gemm.size) {
    const u32 index = thread.index(), group = index / 32, groups_across = COLUMNS / (8 * WIDE);
    a_row = index / (DEPTH / 4), a_step = index % (DEPTH / 4) * 4;
    b_step = index / (COLUMNS / 4), b_column = index % (COLUMNS / 4) * 4;
    row = group / groups_across * 4 * TALL + (index / 16 % 2 * 2 + index % 2) * 4;
    column = group % groups_across * 8 * WIDE + index / 2 % 8 * 4;
    SF_UNROLL
    for (u32 i = 0; i < A_PACKS; ++i) {
      const u32 from_row = thread.block_y() * ROWS + a_row + i * A_ROWS_AT_ONCE;
      a_from[i] = gemm.a + smaller(from_row, size.m - 1) * size.a_pitch + a_step;
    }
    b_from = gemm.b + b_step * size.b_pitch +
             smaller(thread.block() * COLUMNS + b_column, size.b_pitch - 4);
  }

  SF_FN void fetch(u32 first) {
    const auto b_at = [&](u32 i) { return b_from + (first + i * B_ROWS_AT_ONCE) * size.b_pitch; };
    if (first + DEPTH <= size.k) {
      SF_UNROLL
      for (u32 i = 0; i < A_PACKS; ++i) Pack<T, 4>::load(a_from[i] + first).unpack(fetched_a[i]);
      SF_UNROLL
      for (u32 i = 0; i < B_PACKS; ++i) Pack<T, 4>::load(b_at(i)).unpack(fetched_b[i]);
      return;
    }
    SF_UNROLL
    for (u32 j = 0; j < 4; ++j) {
      SF_UNROLL
      for (u32 i = 0; i < A_PACKS; ++i) {
        fetched_a[i][j] = first + a_step + j < size.k ? widen(a_from[i][first + j]) : 0.0f;
      }
      SF_UNROLL
      for (u32 i = 0; i < B_PACKS; ++i) {
        fetched_b[i][j] = first + b_step + i * B_ROWS_AT_ONCE < size.k ? widen(b_at(i)[j]) : 0.0f;
      }
    }
  }

  SF_FN void stash(Stage& stage) const {
    SF_UNROLL
    for (u32 i = 0; i < A_PACKS; ++i) {
      SF_UNROLL
      for (u32 j = 0; j < 4; ++j) stage.a[a_step + j][a_row + i * A_ROWS_AT_ONCE] = fetched_a[i][j];
    }
    SF_UNROLL
    for (u32 i = 0; i < B_PACKS; ++i)
      Four::of(fetched_b[i]).store(&stage.b[b_step + i * B_ROWS_AT_ONCE][b_column]);
  }

  SF_FN Operands read(const Stage& stage, u32 step) const {
    Operands operands;
    SF_UNROLL
    for (u32 i = 0; i < TALL; i += 4) read_shared_four(&stage.a[step][row + 4 * i], operands.a + i);
    SF_UNROLL
    for (u32 j = 0; j < WIDE; j += 4)
      read_shared_four(&stage.b[step][column + 8 * j], operands.b + j);
    return operands;
  }

  SF_FN void multiply(const Operands& operands) {
    SF_UNROLL
    for (u32 i = 0; i < TALL; ++i) {
      SF_UNROLL
      for (u32 along = 0; along < WIDE; ++along) {
        // Going back and forth lets every instruction reuse an operand of the one before.
        const u32 j = i % 2 ? WIDE - 1 - along : along;
        sums[i][j] = multiply_add(operands.a[i], operands.b[j], sums[i][j]);
      }
    }
  }

  SF_FN void write(T* c, const Thread& thread) const {
    SF_UNROLL
    for (u32 i = 0; i < TALL; ++i) {
      const u32 y = thread.block_y() * ROWS + row + i / 4 * 16 + i % 4;
      SF_UNROLL
      for (u32 j = 0; j < WIDE; j += 4) {
        const u32 x = thread.block() * COLUMNS + column + 8 * j;
        if (y < size.m && x < size.n) Pack<T, 4>::of(sums[i] + j).store(c + y * size.c_pitch + x);
      }
    }
  }
};

template <class T, class Gemm>
SF_FN void register_tiles(const Gemm& gemm, const BlockThread& thread) {
  constexpr u32 DEPTH = 8;
  using Tiles = RegisterTiles<T, GEMM_REGISTER_TILE, GEMM_REGISTER_TILE, DEPTH, 8, 8>;
  SF_SHARED typename Tiles::Stage stage;
  Tiles tiles(gemm, thread);
  for (u32 first = 0; first < gemm.size.k; first += DEPTH) {
    tiles.fetch(first);
    tiles.stash(stage);
    thread.sync_block();
    SF_UNROLL
    for (u32 step = 0; step < DEPTH; ++step) tiles.multiply(tiles.read(stage, step));
    thread.sync_block();
  }
  tiles.write(gemm.c, thread);
}

// Global memory is read a stage ahead, and shared memory a step ahead.
template <u32 ROWS, u32 COLUMNS, u32 DEPTH, u32 TALL, u32 WIDE>
SF_FN void pipelined(const Sgemm& gemm, const BlockThread& thread) {
  using Tiles = RegisterTiles<f32, ROWS, COLUMNS, DEPTH, TALL, WIDE>;
  SF_SHARED typename Tiles::Stage stages[2];
  Tiles tiles(gemm, thread);
  tiles.fetch(0);
  tiles.stash(stages[0]);
  thread.sync_block();
  typename Tiles::Operands operands[2];
  operands[0] = tiles.read(stages[0], 0);
  for (u32 first = 0, turn = 0; first < gemm.size.k; first += DEPTH) {
    tiles.fetch(first + DEPTH);
    SF_UNROLL
    for (u32 step = 0; step < DEPTH; ++step) {
      if (step == DEPTH - 1) {
        turn ^= 1;
        tiles.stash(stages[turn]);
        thread.sync_block();
      }
      operands[(step + 1) % 2] = tiles.read(stages[turn], (step + 1) % DEPTH);
      tiles.multiply(operands[step % 2]);
    }
  }
  tiles.write(gemm.c, thread);
}

SF_KERNEL(sgemm_naive) { naive(args.gemm, thread); }
SF_KERNEL(sgemm_tiles) { shared_tiles(args.gemm, thread); }
SF_KERNEL_RESIDENT(sgemm_registers, 2) { register_tiles<f32>(args.gemm, thread); }
SF_KERNEL_RESIDENT(sgemm_pipelined, 2) {
  pipelined<GEMM_REGISTER_TILE, GEMM_REGISTER_TILE, 16, 16, 8>(args.gemm, thread);
}

SF_KERNEL(hgemm_naive) { naive(args.gemm, thread); }
SF_KERNEL(hgemm_tiles) { shared_tiles(args.gemm, thread); }
SF_KERNEL_RESIDENT(hgemm_registers, 2) { register_tiles<u16>(args.gemm, thread); }
