// What the window shows of the tree: its error against exact sums, and its cells.
#pragma once

#include "nbody/tree/cells.cuh"

// With fewer bodies than samples, some are taken twice.
SF_FN u32 spread_evenly(u32 sample, u32 samples, u32 count) {
  return u32(u64(sample) * count / samples);
}

SF_KERNEL(tree_exact_sample) {
  constexpr u32 LANES = SF_GPU ? 1 : VECTOR_BODIES;
  const u32 first = thread.global() * LANES, part = thread.block_y();
  Lanes<LANES> bodies, sums{};
  for (u32 lane = 0; lane < LANES; ++lane) {
    const Float4 body = args.bodies[spread_evenly(first + lane, ERROR_SAMPLE, args.count)];
    bodies.set(lane, {body.x, body.y, body.z});
  }
  const u32 end = spread_evenly(part + 1, ERROR_PARTS, args.count);
  // In two stages, which keeps each float sum short.
  for (u32 start = spread_evenly(part, ERROR_PARTS, args.count); start < end; start += 256) {
    Lanes<LANES> stage{};
    SF_UNROLL_BY(8)
    for (u32 index = start; index < smaller(start + 256, end); ++index)
      pull_lanes(stage, bodies, read_only(args.bodies + index), args.softening_squared);
    for (u32 lane = 0; lane < LANES; ++lane)
      sums.x[lane] += stage.x[lane], sums.y[lane] += stage.y[lane], sums.z[lane] += stage.z[lane];
  }
  for (u32 lane = 0; lane < LANES; ++lane)
    args.parts[part * ERROR_SAMPLE + first + lane] = {sums.x[lane], sums.y[lane], sums.z[lane], 0};
}

SF_KERNEL(tree_errors) {
  const u32 sample = thread.global();
  f64 x = 0, y = 0, z = 0;
  for (u32 part = 0; part < ERROR_PARTS; ++part) {
    const Float4 sum = args.parts[part * ERROR_SAMPLE + sample];
    x += sum.x, y += sum.y, z += sum.z;
  }
  const Float4 found = args.accelerations[spread_evenly(sample, ERROR_SAMPLE, args.count)];
  const auto squared = [](f64 x, f64 y, f64 z) { return x * x + y * y + z * z; };
  args.errors[sample] = {squared(x, y, z), squared(found.x - x, found.y - y, found.z - z)};
}

SF_KERNEL(tree_boxes) {
  const Tree& tree = args.tree;
  if (thread.global() >= args.probes) return;
  const u32 body = spread_evenly(thread.global(), args.probes, tree.count);
  const auto run_of = [&](u32 number) {
    const u32 lone = number - LONE_BODY;
    return number & LONE_BODY ? Run{lone, lone + 1} : tree.cells[number].outline.bodies;
  };
  u32 number = root_of(tree);
  Run run = run_of(number);
  while (length(run) > larger(args.most, TREE_LEAF)) {
    const u32* children = tree.cells[number].outline.children;
    const Run fuller = run_of(children[0]);
    number = children[body < fuller.first || body >= fuller.end];
    run = run_of(number);
  }
  // The half of its parent that it is. One that has the axes for sides would be endless.
  const u32 level = smaller(tree.levels[run.first], tree.levels[run.end]);
  const bool is_bounded = level > 0 && level < LEVEL_OF_SIGNS;
  args.boxes[thread.global()] = is_bounded ? box_around(tree.bodies[body], level - 1) : CellBox{};
}
