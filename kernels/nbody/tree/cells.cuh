// The binary radix tree of the sorted keys (Karras 2012), built in one pass from the leaves up
// (Apetrei 2014): the thread that finishes a cell's second child goes on to the cell.
#pragma once

#include "common/fence.cuh"
#include "nbody/rule.cuh"
#include "nbody/tree/morton.cuh"

// Marks a child that is one body, and has no cell.
constexpr u32 LONE_BODY = 1u << 31;

SF_FN u32 length(Run run) { return run.end - run.first; }

SF_FN u32 root_of(const Tree& tree) { return tree.count == 1 ? LONE_BODY : 0; }

SF_FN bool is_left_child(const Tree& tree, Run run) {
  return tree.levels[run.end] < tree.levels[run.first];
}

SF_FN u32 cell_number(Run run, bool is_left) {
  return length(run) == 1 ? LONE_BODY | run.first : is_left ? run.end - 1 : run.first;
}

SF_KERNEL(tree_gather) {
  const Tree& tree = args.tree;
  const u32 place = thread.global();
  if (place >= tree.count) return;
  const MortonKey key = tree.keys[place];
  tree.bodies[place] = read_only(args.bodies + id_of(key));
  tree.levels[place] = place == 0 ? LEVEL_OF_ENDS : level_between(tree.keys[place - 1], key);
  if (place == 0) tree.levels[tree.count] = LEVEL_OF_ENDS;
}

// The parent of a cell; or, if that is too large for a leaf, some run that is too.
SF_FN Run small_parent(const Tree& tree, Run run) {
  const bool is_left = is_left_child(tree, run);
  const u32 split = tree.levels[is_left ? run.end : run.first];
  do run = is_left ? Run{run.first, run.end + 1} : Run{run.first - 1, run.end};
  while (length(run) <= TREE_LEAF && tree.levels[is_left ? run.end : run.first] < split);
  return run;
}

SF_KERNEL(tree_leaves) {
  const Tree& tree = args.tree;
  if (thread.global() >= tree.count) return;
  Run run = {thread.global(), thread.global() + 1};
  while (run.first == thread.global() && length(run) < tree.count) {
    const Run parent = small_parent(tree, run);
    if (length(parent) > TREE_LEAF) break;
    run = parent;
  }
  if (run.first == thread.global()) tree.leaves[atomic_add(tree.tallies + TALLY_LEAVES, 1u)] = run;
}

struct Cluster {
  Float3 centre;
  Moments moments;
};

SF_FN Cluster cluster_of(Float4 body) { return {{body.x, body.y, body.z}, {body.w, {}, 0}}; }

SF_FN Float3 offset_between(Float3 from, Float3 to) {
  return {to.x - from.x, to.y - from.y, to.z - from.z};
}

SF_FN f32 distance_between(Float3 a, Float3 b) {
  return fast_root(softened_square(offset_between(a, b), 0));
}

// The centre moves from the heavier by a share of the offset, so that bodies in one place make a
// cell exactly there.
SF_FN Cluster joined(const Cluster& a, const Cluster& b) {
  const f32 mass = a.moments.mass + b.moments.mass;
  const bool is_a_heavier = a.moments.mass >= b.moments.mass;
  const Float3 from = is_a_heavier ? a.centre : b.centre;
  const Float3 d = offset_between(from, is_a_heavier ? b.centre : a.centre);
  const f32 share = mass > 0 ? smaller(a.moments.mass, b.moments.mass) / mass : 0.5f;
  const f32 reduced_mass = share * larger(a.moments.mass, b.moments.mass);
  const f32 products[6] = {d.x * d.x, d.y * d.y, d.z * d.z, d.x * d.y, d.x * d.z, d.y * d.z};
  Cluster both = {{from.x + share * d.x, from.y + share * d.y, from.z + share * d.z}, {mass}};
  SF_UNROLL
  for (u32 i = 0; i < 6; ++i)
    both.moments.second[i] = a.moments.second[i] + b.moments.second[i] + reduced_mass * products[i];
  both.moments.radius = larger(distance_between(both.centre, a.centre) + a.moments.radius,
                               distance_between(both.centre, b.centre) + b.moments.radius);
  return both;
}

SF_FN Cluster leaf_cluster(const Tree& tree, Run run) {
  Cluster leaf = cluster_of(tree.bodies[run.first]);
  for (u32 body = run.first + 1; body < run.end; ++body)
    leaf = joined(leaf, cluster_of(tree.bodies[body]));
  leaf.moments.radius = 0;
  for (u32 body = run.first; body < run.end; ++body) {
    const f32 distance = distance_between(leaf.centre, cluster_of(tree.bodies[body]).centre);
    leaf.moments.radius = larger(leaf.moments.radius, distance);
  }
  return leaf;
}

SF_FN Cluster stored_cluster(const Tree& tree, u32 number) {
  if (number & LONE_BODY) return cluster_of(tree.bodies[number - LONE_BODY]);
  const Float4 centre = tree.cells[number].outline.centre;
  return {{centre.x, centre.y, centre.z}, tree.cells[number].moments};
}

// A sphere round two spheres grows looser with each level. The cell's corners do not.
SF_FN void tighten(Cluster& cluster, Float4 member, u32 level) {
  if (level < ID_BITS || level >= LEVEL_OF_SIGNS) return;
  const CellBox box = box_around(member, level);
  const Float3 centre = cluster.centre;
  const auto reach = [&](f32 at, u32 axis) {
    return larger(at - box.low[axis], box.high[axis] - at);
  };
  const f32 corner =
      distance_between({}, {reach(centre.x, 0), reach(centre.y, 1), reach(centre.z, 2)});
  cluster.moments.radius = smaller(cluster.moments.radius, corner);
}

// A light cell's error counts for less, so it may look larger (Dehnen 2002): where the density is
// even, that error goes as the cube root of the mass and the fifth power of the angle.
constexpr f32 ANGLE_BY_MASS = -1 / 15.0f;
// The expansion diverges within a cell's radius, however light it is.
constexpr f32 NEAREST_RADII = 1.15f;
// The error follows the mean square radius more closely than the largest, so a size has both.
constexpr f32 SIZE_BY_RADIUS = 0.4f, SIZE_BY_RMS = 1;

SF_FN f32 opening_distance(const TreeCells& build, const Moments& moments, Run run) {
  const f32 share = larger(moments.mass / build.total_mass, f32(length(run)) / build.tree.count);
  const f32 angle = build.opening_angle * powf(share, ANGLE_BY_MASS);
  const f32 spread = moments.second[0] + moments.second[1] + moments.second[2];
  const f32 rms = moments.mass > 0 ? fast_root(spread / moments.mass) : 0;
  const f32 size = SIZE_BY_RADIUS * moments.radius + SIZE_BY_RMS * rms;
  return larger(NEAREST_RADII * moments.radius, size / angle);
}

SF_FN void climb(const TreeCells& build, Run run) {
  const Tree& tree = build.tree;
  Cluster cluster = leaf_cluster(tree, run);
  u32 fuller = 0, emptier = 0;
  while (true) {
    const bool is_left = is_left_child(tree, run), is_root = length(run) == tree.count;
    const u32 number = cell_number(run, is_left);
    if (!(number & LONE_BODY)) {
      const f32 reach = opening_distance(build, cluster.moments, run);
      const Float4 centre = {cluster.centre.x, cluster.centre.y, cluster.centre.z, reach * reach};
      tree.cells[number] = {{centre, run, {fuller, emptier}}, cluster.moments};
    }
    const auto list_if_group = [&](Run part) {
      if (length(part) <= TREE_GROUP)
        tree.groups[atomic_add(tree.tallies + TALLY_GROUPS, 1u)] = part;
    };
    if (is_root) return list_if_group(run);

    const u32 split = is_left ? run.end : run.first;
    memory_fence();
    const u32 arrival =
        atomic_exchange(build.arrivals + split, (is_left ? run.first : run.end) + 1);
    if (arrival == 0) return;
    memory_fence();
    build.arrivals[split] = 0;

    run = is_left ? Run{run.first, arrival - 1} : Run{arrival - 1, run.end};
    const Run left = {run.first, split}, right = {split, run.end};
    if (length(run) > TREE_GROUP) list_if_group(left), list_if_group(right);
    // Both are read back, so that the bits do not depend on which thread came second.
    const u32 first = cell_number(left, true), second = cell_number(right, false);
    cluster = joined(stored_cluster(tree, first), stored_cluster(tree, second));
    tighten(cluster, tree.bodies[split], tree.levels[split]);
    fuller = length(left) >= length(right) ? first : second;
    emptier = first ^ second ^ fuller;
  }
}

SF_KERNEL(tree_cells) {
  const u32 leaves = args.tree.tallies[TALLY_LEAVES];
  for (u32 leaf = thread.global(); leaf < leaves; leaf += thread.blocks() * tree_cells_block)
    climb(args, args.tree.leaves[leaf]);
}
