#include "abi/render.h"

// Sums of integers do not depend on the order of the agents, so a still scene does not shimmer.
SF_FN void deposit(u64* sums, u32 pixel, u32 colour, u32 weight) {
  const u64 red = colour & 255, green = colour >> 8 & 255, blue = colour >> 16 & 255;
  atomic_add(sums + 2 * pixel, (1 | red << 32) * weight);
  atomic_add(sums + 2 * pixel + 1, (green | blue << 32) * weight);
}

// How much of a pixel the glyph covers. `ahead` and `aside` are in pixels from the agent's centre.
// shaders/glyphs.frag draws the same shapes.
SF_FN f32 coverage(const SplatView& view, const f32* outline, f32 ahead, f32 aside) {
  const f32 radius =
      view.shape == SPLAT_BOX ? smaller(outline[0], outline[1]) * view.radius : view.radius;
  aside = fabsf(aside);
  if (view.shape == SPLAT_DART) {
    const f32 flank = 0.33f * (ahead - 1.5f * radius) + 0.944f * aside;
    const f32 tail = -0.87f * (ahead + 0.5f * radius) - 0.5f * aside;
    return clamped(0.5f - larger(flank, tail), 0.0f, 1.0f);
  }
  const f32 outside = view.shape == SPLAT_BOX ? larger(fabsf(ahead) - outline[0] * view.radius,
                                                       aside - outline[1] * view.radius)
                                              : fast_root(ahead * ahead + aside * aside) - radius;
  const f32 body = clamped(0.5f - outside, 0.0f, 1.0f);
  const f32 mark = larger(0.45f * (ahead - 0.8f * radius) + 0.89f * aside,
                          -0.87f * (ahead + 0.1f * radius) - 0.5f * aside);
  const f32 mark_shows = clamped(0.5f * radius - 1.0f, 0.0f, 0.8f);
  return body * (1 - mark_shows * clamped(0.5f - mark, 0.0f, 1.0f));
}

SF_KERNEL(splat_add) {
  if (thread.global() >= args.count) return;
  const SplatView& view = args.view;
  const Instance agent = args.instances[thread.global()];
  const f32 x = multiply_add(agent.x, view.pixels_per_unit, view.origin[0]);
  const f32 y = multiply_add(agent.y, view.pixels_per_unit, view.origin[1]);
  const f32 reach = view.shape == SPLAT_DOT ? 0.0f : 1.5f * view.radius + 0.5f;
  // Written so that a position that is not a number is left out.
  if (!(x >= -reach && x < view.width + reach && y >= -reach && y < view.height + reach)) return;
  const f32 index = clamped(agent.shade * view.palette_stretch + 0.5f, 0.0f, 255.0f);
  const u32 colour = read_only(args.palette + u32(index));
  if (view.shape == SPLAT_DOT) {
    deposit(args.sums, u32(y) * view.width + u32(x), colour, SPLAT_WHOLE);
    return;
  }

  const f32 cosine = cosf(agent.heading_or_z), sine = sinf(agent.heading_or_z);
  const f32* outline = view.outlines[u32(
      clamped(agent.heading_or_z / 12.566371f + 0.25f, 0.0f, MAX_OUTLINES - 1.0f))];
  const u32 left = larger(x - reach + 0.5f, 0.0f), bottom = larger(y - reach + 0.5f, 0.0f);
  const u32 right = smaller(u32(x + reach + 0.5f), view.width);
  const u32 top = smaller(u32(y + reach + 0.5f), view.height);
  for (u32 row = bottom; row < top; ++row) {
    for (u32 column = left; column < right; ++column) {
      const f32 dx = column + 0.5f - x, dy = row + 0.5f - y;
      const f32 covered = coverage(view, outline, dx * cosine + dy * sine, dy * cosine - dx * sine);
      const u32 weight = covered * SPLAT_WHOLE + 0.5f;
      if (weight > 0) deposit(args.sums, row * view.width + column, colour, weight);
    }
  }
}

SF_KERNEL(splat_resolve) {
  const u32 pixel = thread.global();
  if (pixel >= args.pixels) return;
  const u64 first = args.sums[2 * pixel], second = args.sums[2 * pixel + 1];
  const f32 weight = u32(first);
  if (weight == 0) {
    args.image[pixel] = 0;
    return;
  }
  args.sums[2 * pixel] = args.sums[2 * pixel + 1] = 0;

  // Roots keep both a lone agent and the core of a flock within the range of a screen.
  const f32 density = weight / args.opaque_weight;
  const f32 root = fast_root(density);
  const f32 opacity = smaller(root * fast_root(root), 1.0f);
  const f32 paleness = larger(1 - fast_inverse_root(root), 0.0f);
  const auto channel = [&](u32 sum) {
    const f32 mean = sum / weight;
    return u32(opacity * smaller(mean + paleness * (255 - mean), 255.0f) + 0.5f);
  };
  args.image[pixel] = channel(first >> 32) | channel(u32(second)) << 8 |
                      channel(second >> 32) << 16 | u32(opacity * 255 + 0.5f) << 24;
}

// A star of magnitude 1 has this weight. Four million fit in a pixel before its hue is lost.
constexpr f32 STAR_WHOLE = 4;

// shaders/stars.vert gives a star the same light.
SF_KERNEL(stars_add) {
  if (thread.global() >= args.count) return;
  const StarView& view = args.view;
  const Instance body = args.instances[thread.global()];
  const auto clip = [&](u32 axis) {
    const f32* row = view.projection + axis;
    return row[0] * body.x + row[4] * body.y + row[8] * body.heading_or_z + row[12];
  };
  const f32 depth = clip(3), inverse = fast_reciprocal(depth);
  const f32 x = (clip(0) * inverse + 1) * 0.5f * view.width;
  const f32 y = (clip(1) * inverse + 1) * 0.5f * view.height;
  if (!(fabsf(clip(2)) < depth && x >= 0 && x < view.width && y >= 0 && y < view.height)) return;

  const u32 hash = (args.first + thread.global()) * 2654435761u;
  const f32 luck = f32((hash ^ hash >> 15) * 2246822519u >> 8) * 0x1p-24f,
            cube = luck * luck * luck;
  const f32 magnitude = 0.55f + 7 * cube * cube * cube * cube * cube;
  const f32 weight = magnitude * clamped(view.focus * inverse, 0.5f, 2.5f) * STAR_WHOLE;
  const f32 index = clamped(body.shade * view.palette_stretch + 0.5f, 0.0f, 255.0f);
  const u32 tint = read_only(args.palette + u32(index));
  const auto squared = [&](u32 shift) {
    return u8(tint >> shift) * u8(tint >> shift) / 255 << shift;
  };
  // Each star rounds at a threshold of its own, so that no step in brightness crosses the picture.
  const u32 rounded = weight + f32(hash >> 8) * 0x1p-24f;
  deposit(args.sums, u32(y) * view.width + u32(x), squared(0) | squared(8) | squared(16), rounded);
}

SF_KERNEL(stars_resolve) {
  const u32 pixel = thread.global();
  if (pixel >= args.pixels) return;
  const u64 first = args.sums[2 * pixel], second = args.sums[2 * pixel + 1];
  args.sums[2 * pixel] = args.sums[2 * pixel + 1] = 0;
  const auto level = [](u32 sum) { return f32(sum) * (1 / (255 * STAR_WHOLE)); };
  args.light[pixel] = {level(first >> 32), level(u32(second)), level(second >> 32), 0};
}

SF_KERNEL(stars_bin) {
  const u32 bin = thread.global(), width = args.size[0], height = args.size[1];
  const u32 columns = args.bins[0], rows = args.bins[1];
  if (bin >= columns * rows) return;
  const u32 left = bin % columns * width / columns, right = (bin % columns + 1) * width / columns;
  const u32 bottom = bin / columns * height / rows, top = (bin / columns + 1) * height / rows;
  Float4 sum{};
  for (u32 row = bottom; row < top; ++row) {
    for (u32 column = left; column < right; ++column) {
      const Float4 light = args.light[row * width + column];
      sum.x += light.x, sum.y += light.y, sum.z += light.z;
    }
  }
  // Bins differ by a pixel, which would show as stripes.
  const f32 scale =
      f32(width * height) / f32(columns * rows) / f32((right - left) * (top - bottom));
  args.light[args.first + bin] = {sum.x * scale, sum.y * scale, sum.z * scale, 0};
}
