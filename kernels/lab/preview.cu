#include "abi/lab_preview.h"

SF_KERNEL(density_count) {
  if (thread.global() >= args.count) return;
  const Instance agent = args.agents[thread.global()];
  const f32 x = (agent.x - args.corner[0]) * args.pixels_per_unit;
  const f32 y = (agent.y - args.corner[1]) * args.pixels_per_unit;
  if (!(x >= 0.0f && y >= 0.0f && x <= f32(args.plane.width) && y <= f32(args.plane.height)))
    return;
  const u32 column = smaller(u32(x), args.plane.width - 1),
            row = smaller(u32(y), args.plane.height - 1);
  atomic_add(args.counts + row * args.plane.pitch + column, 1u);
}

SF_KERNEL(density_image) {
  const u32 at = thread.global();
  if (at < args.count) args.image[at] = f32(args.counts[at]) * args.scale;
}

SF_KERNEL(image_to_half) {
  const u32 at = thread.global();
  if (at < args.count) args.to[at] = float_to_half(args.from[at]);
}

SF_KERNEL(image_from_half) {
  const u32 at = thread.global();
  if (at < args.count) args.to[at] = half_to_float(args.from[at]);
}

SF_KERNEL(preview_paint) {
  const u32 column = thread.global() % args.screen_size[0],
            row = thread.global() / args.screen_size[0];
  if (row >= args.screen_size[1]) return;
  const f32 spacing = 1.0f / f32(args.samples);
  f32 sum = 0.0f;
  u32 inside = 0;
  for (u32 down = 0; down < args.samples; ++down) {
    const f32 y = args.corner[1] + (f32(row) + (f32(down) + 0.5f) * spacing) * args.step;
    for (u32 across = 0; across < args.samples; ++across) {
      const f32 x = args.corner[0] + (f32(column) + (f32(across) + 0.5f) * spacing) * args.step;
      if (x >= 0.0f && y >= 0.0f && x < f32(args.plane.width) && y < f32(args.plane.height)) {
        sum += args.image[u32(y) * args.plane.pitch + u32(x)];
        ++inside;
      }
    }
  }
  const f32 level = sum / (f32(inside) * args.high) * 255.0f + 0.5f;
  // NaN takes the top colour.
  const u32 shade = level < 255.0f ? u32(larger(level, 0.0f)) : 255;
  args.screen[thread.global()] = inside == 0 ? 0 : args.palette[shade];
}
