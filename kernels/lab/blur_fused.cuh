// The top of the blur ladder: both passes of a separable filter in one trip through memory.
#pragma once

#include "abi/lab_blur.h"
#include "lab/items.cuh"

template <class Blur>
SF_FN auto row_near(const Blur& blur, i32 y) {
  return blur.from + u32(clamped(y, 0, i32(blur.plane.height) - 1)) * blur.plane.pitch;
}

// A thread makes 16 bytes of each of ROWS rows. All its loads are in flight before it uses one.
template <class T, u32 ROWS, u32 BLOCK, class Blur>
SF_FN void blur3(const Blur& blur, const Thread& thread) {
  constexpr u32 COLUMNS = 16 / sizeof(T);
  using Pixels = Pack<T, COLUMNS>;
  const u32 width = blur.plane.width, across = divide_up(width, BLOCK * COLUMNS);
  const u32 x = (thread.block() % across * BLOCK + thread.index()) * COLUMNS;
  const u32 top = thread.block() / across * ROWS;
  if (x >= width) return;
  const f32 centre = blur.filter.weights[0], side = blur.filter.weights[1];

  Pixels middles[ROWS + 2];
  T lefts[ROWS + 2], rights[ROWS + 2];
  SF_UNROLL
  for (u32 row = 0; row < ROWS + 2; ++row) {
    const T* pixels = row_near(blur, i32(top + row) - 1);
    middles[row] = Pixels::load(pixels + x);
    lefts[row] = read_only(pixels + larger(x, 1u) - 1);
    rights[row] = read_only(pixels + smaller(x + COLUMNS, width - 1));
  }

  f32 rows[ROWS + 2][COLUMNS];
  SF_UNROLL
  for (u32 row = 0; row < ROWS + 2; ++row) {
    f32 line[COLUMNS + 2];
    line[0] = widen(lefts[row]);
    middles[row].unpack(line + 1);
    line[COLUMNS + 1] = widen(rights[row]);
    SF_UNROLL
    for (u32 i = 0; i < COLUMNS; ++i) {
      const f32 next = x + i + 1 < width ? line[i + 2] : line[i + 1];
      rows[row][i] = multiply_add(side, line[i] + next, centre * line[i + 1]);
    }
  }

  SF_UNROLL
  for (u32 row = 0; row < ROWS; ++row) {
    f32 out[COLUMNS];
    SF_UNROLL
    for (u32 i = 0; i < COLUMNS; ++i) {
      out[i] = multiply_add(side, rows[row][i] + rows[row + 2][i], centre * rows[row + 1][i]);
    }
    if (top + row < blur.plane.height)
      Pixels::of(out).store(blur.to + (top + row) * blur.plane.pitch + x);
  }
}

// A block streams down a strip of the image, ROWS rows at a time, loading the next while it works.
// A row passes through shared memory to be filtered across. The result is added to each of the 33
// output rows that it belongs to, whose sums wait in registers, so it is never stored.
template <class T, u32 ROWS, u32 BLOCK, class Blur>
SF_FN void gaussian(const Blur& blur, u32 strip_rows, const BlockThread& thread) {
  constexpr i32 R = BLUR_MAX_RADIUS, COLUMNS = GAUSSIAN_COLUMNS, SPAN = BLOCK * COLUMNS;
  using Pixels = Pack<T, COLUMNS>;
  alignas(16) SF_SHARED f32 lines[2][ROWS][SPAN + 2 * R];

  const i32 width = blur.plane.width, across = divide_up(width, SPAN), index = thread.index();
  const i32 left = thread.block() % across * SPAN, x = left + index * COLUMNS;
  const i32 top = thread.block() / across * strip_rows;
  const i32 bottom = smaller(top + strip_rows, blur.plane.height);
  // The first threads also fetch a pixel of the margins.
  const bool has_margin = index < 2 * R;
  const i32 margin_slot = index < R ? index : SPAN + index;
  const i32 margin_x = clamped(left - R + margin_slot, 0, width - 1);
  const i32 last_pack = (width - 1) / COLUMNS * COLUMNS, fetched_x = smaller(x, last_pack);
  const auto weight = [&](i32 tap) { return blur.filter.weights[tap < R ? R - tap : tap - R]; };

  Pixels fetched[ROWS];
  T margins[ROWS] = {};
  const auto fetch = [&](i32 y) {
    SF_UNROLL
    for (u32 row = 0; row < ROWS; ++row) {
      const T* pixels = row_near(blur, y + row);
      fetched[row] = Pixels::load(pixels + fetched_x);
      if (has_margin) margins[row] = read_only(pixels + margin_x);
    }
  };

  f32 sums[2 * R][COLUMNS] = {};
  fetch(top - R);
  for (i32 y = top - R, turn = 0; y < bottom + R; y += ROWS, turn ^= 1) {
    SF_UNROLL
    for (u32 row = 0; row < ROWS; ++row) {
      f32 pixels[COLUMNS];
      fetched[row].unpack(pixels);
      if (x + COLUMNS > width) {
        const i32 last = width - 1 - last_pack;
        const f32 edge = last == 0   ? pixels[0]
                         : last == 1 ? pixels[1]
                         : last == 2 ? pixels[2]
                                     : pixels[3];
        SF_UNROLL
        for (i32 i = 0; i < COLUMNS; ++i) pixels[i] = x + i < width ? pixels[i] : edge;
      }
      Four::of(pixels).store(&lines[turn][row][R + index * COLUMNS]);
      if (has_margin) lines[turn][row][margin_slot] = widen(margins[row]);
    }
    fetch(y + ROWS);
    thread.sync_block();

    SF_UNROLL
    for (u32 row = 0; row < ROWS; ++row) {
      f32 window[COLUMNS + 2 * R], out[COLUMNS];
      SF_UNROLL
      for (i32 i = 0; i < COLUMNS + 2 * R; i += 4) {
        read_shared_four(&lines[turn][row][index * COLUMNS + i], window + i);
      }
      SF_UNROLL
      for (i32 i = 0; i < COLUMNS; ++i) {
        f32 filtered = weight(0) * window[i];
        SF_UNROLL
        for (i32 tap = 1; tap <= 2 * R; ++tap)
          filtered = multiply_add(weight(tap), window[i + tap], filtered);
        // Each sum moves up a place as it takes its term, so the shift costs nothing.
        out[i] = multiply_add(weight(0), filtered, sums[0][i]);
        SF_UNROLL
        for (i32 tap = 1; tap < 2 * R; ++tap)
          sums[tap - 1][i] = multiply_add(weight(tap), filtered, sums[tap][i]);
        sums[2 * R - 1][i] = weight(2 * R) * filtered;
      }
      const i32 done = y + i32(row) - R;
      if (done >= top && done < bottom && x < width) {
        Pixels::of(out).store(blur.to + (u32(done) * blur.plane.pitch + x));
      }
    }
  }
}
