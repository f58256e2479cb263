#include "abi/lab_blur.h"
#include "lab/blur_fused.cuh"

#if SF_GPU
// One side of the window, since all of it would overflow the 2 KB cache of constant memory.
SF_CONSTANT f32 blur_weights[2 * BLUR_MAX_RADIUS + 1];
SF_FN f32 constant_weight(const f32*, i32 tap) { return blur_weights[tap]; }
#else
SF_FN f32 constant_weight(const f32* weights, i32 tap) { return weights[tap]; }
#endif

SF_FN f32 pixel_near(const BlurSingle& blur, i32 x, i32 y) {
  return row_near(blur, y)[clamped(x, 0, i32(blur.plane.width) - 1)];
}

// Has the thread write `value(x, y)` to its one pixel.
template <class Value>
SF_FN void each_pixel(const BlurSingle& blur, const Thread& thread, Value value) {
  const u32 across = divide_up(blur.plane.width, BLUR_PATCH_WIDTH);
  const u32 x = thread.block() % across * BLUR_PATCH_WIDTH + thread.index() % BLUR_PATCH_WIDTH;
  const u32 y = thread.block() / across * BLUR_PATCH_HEIGHT + thread.index() / BLUR_PATCH_WIDTH;
  if (x < blur.plane.width && y < blur.plane.height) {
    blur.to[y * blur.plane.pitch + x] = value(i32(x), i32(y));
  }
}

template <class Weight, class Pixel>
SF_FN f32 window_sum(i32 radius, i32 x, i32 y, Weight weight, Pixel pixel) {
  f32 sum = 0.0f;
  for (i32 down = 0; down <= 2 * radius; ++down) {
    f32 row = 0.0f;
    for (i32 along = 0; along <= 2 * radius; ++along) {
      row = multiply_add(weight(along), pixel(x + along - radius, y + down - radius), row);
    }
    sum = multiply_add(weight(down), row, sum);
  }
  return sum;
}

SF_KERNEL(blur_naive) {
  const auto weight = [&](i32 tap) { return args.weights[tap]; };
  const auto pixel = [&](i32 x, i32 y) { return pixel_near(args.blur, x, y); };
  each_pixel(args.blur, thread, [&](i32 x, i32 y) {
    return window_sum(args.blur.filter.radius, x, y, weight, pixel);
  });
}

SF_KERNEL(blur_constant) {
  const auto weight = [&](i32 tap) { return constant_weight(args.weights, tap); };
  const auto pixel = [&](i32 x, i32 y) { return pixel_near(args.blur, x, y); };
  each_pixel(args.blur, thread, [&](i32 x, i32 y) {
    return window_sum(args.blur.filter.radius, x, y, weight, pixel);
  });
}

SF_KERNEL(blur_texture) {
  const auto weight = [&](i32 tap) { return constant_weight(args.weights, tap); };
  const auto pixel = [&](i32 x, i32 y) { return texture_pixel(args.texture, x, y); };
  each_pixel(args.blur, thread, [&](i32 x, i32 y) {
    return window_sum(args.blur.filter.radius, x, y, weight, pixel);
  });
}

SF_KERNEL(blur_tiles) {
  constexpr i32 TILE = BLUR_TILE, SIDE = TILE + 2 * BLUR_MAX_RADIUS;
  constexpr i32 ROWS_AT_ONCE = blur_tiles_block / TILE, PIXELS = TILE / ROWS_AT_ONCE;
  SF_SHARED f32 tile[SIDE][SIDE];
  const BlurSingle& blur = args.blur;
  const i32 radius = blur.filter.radius, across = divide_up(blur.plane.width, TILE);
  const i32 left = thread.block() % across * TILE, top = thread.block() / across * TILE;
  const i32 column = thread.index() % TILE, row = thread.index() / TILE;

  for (i32 y = row; y < TILE + 2 * radius; y += ROWS_AT_ONCE) {
    for (i32 x = column; x < TILE + 2 * radius; x += TILE) {
      tile[y][x] = pixel_near(blur, left + x - radius, top + y - radius);
    }
  }
  thread.sync_block();

  f32 sums[PIXELS] = {};
  for (i32 down = 0; down <= 2 * radius; ++down) {
    for (i32 along = 0; along <= 2 * radius; ++along) {
      const f32 weight = constant_weight(args.weights, down) * constant_weight(args.weights, along);
      SF_UNROLL
      for (i32 i = 0; i < PIXELS; ++i) {
        sums[i] =
            multiply_add(weight, tile[row + i * ROWS_AT_ONCE + down][column + along], sums[i]);
      }
    }
  }
  SF_UNROLL
  for (i32 i = 0; i < PIXELS; ++i) {
    const u32 x = left + column, y = top + row + i * ROWS_AT_ONCE;
    if (x < blur.plane.width && y < blur.plane.height) blur.to[y * blur.plane.pitch + x] = sums[i];
  }
}

SF_FN void blur_along(const BlurSingle& blur, const Thread& thread, i32 across, i32 down) {
  each_pixel(blur, thread, [&](i32 x, i32 y) {
    f32 sum = blur.filter.weights[0] * pixel_near(blur, x, y);
    // Unrolled, since an index that is not a constant would copy the weights to local memory.
    SF_UNROLL
    for (i32 gap = 1; gap <= BLUR_MAX_RADIUS; ++gap) {
      if (gap > blur.filter.radius) break;
      const f32 pair = pixel_near(blur, x - gap * across, y - gap * down) +
                       pixel_near(blur, x + gap * across, y + gap * down);
      sum = multiply_add(blur.filter.weights[gap], pair, sum);
    }
    return sum;
  });
}

SF_KERNEL(blur_rows) { blur_along(args.blur, thread, 1, 0); }
SF_KERNEL(blur_columns) { blur_along(args.blur, thread, 0, 1); }

SF_KERNEL(blur3_fused) { blur3<f32, BLUR3_ROWS, blur3_fused_block>(args.blur, thread); }
SF_KERNEL(blur3_half) { blur3<u16, BLUR3_ROWS, blur3_half_block>(args.blur, thread); }

SF_KERNEL_RESIDENT(gaussian_fused, GAUSSIAN_RESIDENT) {
  gaussian<f32, 4, gaussian_fused_block>(args.blur, args.strip_rows, thread);
}
SF_KERNEL_RESIDENT(gaussian_half, GAUSSIAN_RESIDENT) {
  gaussian<u16, 4, gaussian_half_block>(args.blur, args.strip_rows, thread);
}
