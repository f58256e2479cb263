// One walk of the tree for a whole group of bodies (Barnes 1990), by a team of lanes as in Bonsai
// (Bédorf, Gaburov and Portegies Zwart 2012). Each lane judges a cell, and what they accept is
// listed until there is a batch for all the group's bodies to meet. The team is a warp, or one
// thread of the CPU.
#pragma once

#include "common/lanes.cuh"
#include "common/scan.cuh"
#include "nbody/tree/multipole.cuh"

struct OneLane {
  SF_FN u32 warp_size() const { return 1; }
  SF_FN u32 lane() const { return 0; }
  SF_FN void sync_warp() const {}
  template <class T>
  SF_FN T shuffle(T value, u32) const {
    return value;
  }
  template <class T>
  SF_FN T shuffle_xor(T value, u32) const {
    return value;
  }
};

SF_FN u32 warp_scan(OneLane, u32 value) { return value; }

// A team meets a batch in rounds: ACROSS lanes hold HELD bodies each, and the team's other lanes
// hold the same bodies and meet other sources. Narrow rounds waste little on a group's last one.
template <class Team>
struct Round {
  static constexpr u32 ACROSS = 8, HELD = 2;
};
template <>
struct Round<OneLane> {
  static constexpr u32 ACROSS = 1, HELD = 8;
};

constexpr u32 JUDGED_AT_ONCE = 32, SOURCE_BATCH = 64, SOURCES_UNROLLED = SF_GPU ? 4 : 1;
// Past the first size, cells are judged one at a time. The child with fewer bodies is judged first,
// so the stack then grows by less than the logarithm of the count, however deep the tree is.
constexpr u32 ROOMY_STACK = 288, WALK_STACK = ROOMY_STACK + 32;
// So few bodies cost less one by one than as a cell.
constexpr u32 ALWAYS_DIRECT = 2;

struct WalkMemory {
  Float4 sources[SOURCE_BATCH];
  Quadrupole quadrupoles[SOURCE_BATCH];
  Lanes<TREE_GROUP> group, accelerations;
  f32 depths[TREE_GROUP];
  u32 stack[WALK_STACK];
  u32 cells[SOURCE_BATCH + JUDGED_AT_ONCE], bodies[SOURCE_BATCH + JUDGED_AT_ONCE * TREE_LEAF];
};

template <class Team, bool WITH_POTENTIAL>
struct GroupWalk {
  static constexpr u32 ACROSS = Round<Team>::ACROSS, HELD = Round<Team>::HELD;

  const Walk& walk;
  const Team team;
  WalkMemory& memory;
  const Run group;
  // The group's bounding box.
  Float3 low, high;
  u32 stacked = 0, cells = 0, bodies = 0;

  SF_FN void load_group() {
    const Float4 first = walk.tree.bodies[group.first];
    low = high = {first.x, first.y, first.z};
    const auto widen = [&](Float3 least, Float3 most) {
      low = {smaller(low.x, least.x), smaller(low.y, least.y), smaller(low.z, least.z)};
      high = {larger(high.x, most.x), larger(high.y, most.y), larger(high.z, most.z)};
    };
    for (u32 own = team.lane(); own < TREE_GROUP; own += team.warp_size()) {
      const Float4 body = walk.tree.bodies[smaller(group.first + own, group.end - 1)];
      memory.group.set(own, {body.x, body.y, body.z});
      memory.accelerations.set(own, {});
      memory.depths[own] = 0;
      widen({body.x, body.y, body.z}, {body.x, body.y, body.z});
    }
    for (u32 mask = 1; mask < team.warp_size(); mask *= 2)
      widen(partners(low, mask), partners(high, mask));
  }

  SF_FN Float3 partners(Float3 own, u32 mask) const {
    return {team.shuffle_xor(own.x, mask), team.shuffle_xor(own.y, mask),
            team.shuffle_xor(own.z, mask)};
  }

  // The group's own cells never are, so that no body is in a potential that it feels.
  SF_FN bool is_far(const CellOutline& cell) const {
    const Float4 centre = cell.centre;
    const Float3 gap = {centre.x - clamped(centre.x, low.x, high.x),
                        centre.y - clamped(centre.y, low.y, high.y),
                        centre.z - clamped(centre.z, low.z, high.z)};
    return (softened_square(gap, walk.softening_squared) > centre.w) &
           ((cell.bodies.end <= group.first) | (cell.bodies.first >= group.end));
  }

  // Takes cells off the stack, and lists each, or its bodies, or stacks its children.
  SF_FN void judge() {
    const u32 room = ROOMY_STACK - smaller(stacked, ROOMY_STACK - 1);
    const u32 taken = smaller(smaller(team.warp_size(), JUDGED_AT_ONCE), smaller(stacked, room));
    stacked -= taken;
    u32 number = 0, opened = 0, accepted = 0, direct = 0;
    CellOutline cell{};
    if (team.lane() < taken) {
      number = memory.stack[stacked + team.lane()];
      if (number & LONE_BODY) {
        cell.bodies.first = number - LONE_BODY, direct = 1;
      } else {
        cell = walk.tree.cells[number].outline;
        const u32 inside = length(cell.bodies);
        accepted = is_far(cell) & (inside > ALWAYS_DIRECT);
        opened = !accepted & (inside > TREE_LEAF);
        direct = accepted | opened ? 0 : inside;
      }
    }
    // Three sums in one scan.
    const u32 own = 2 * opened | accepted << 8 | direct << 16;
    const u32 through = warp_scan(team, own), before = through - own;
    const u32 all = team.shuffle(through, team.warp_size() - 1);
    team.sync_warp();
    if (opened) {
      memory.stack[stacked + u8(before)] = cell.children[0];
      memory.stack[stacked + u8(before) + 1] = cell.children[1];
    }
    if (accepted) memory.cells[cells + u8(before >> 8)] = number;
    SF_UNROLL
    for (u32 body = 0; body < TREE_LEAF; ++body) {
      if (body < direct) memory.bodies[bodies + (before >> 16) + body] = cell.bodies.first + body;
    }
    stacked += u8(all), cells += u8(all >> 8), bodies += all >> 16;
    team.sync_warp();
  }

  // Fetches the listed sources, and after them some without mass, up to `padded`.
  template <bool ARE_CELLS>
  SF_FN void stage(const u32* listed, u32 count, u32 padded) {
    // Unrolled for one lane, this compiles to different PTX from one run of NVRTC to the next.
    SF_UNROLL_BY(1)
    for (u32 index = team.lane(); index < padded; index += team.warp_size()) {
      const u32 source = listed[smaller(index, count - 1)];
      Float4 point;
      if constexpr (ARE_CELLS) {
        const Cell& cell = walk.tree.cells[source];
        const Moments moments = cell.moments;
        point = cell.outline.centre, point.w = moments.mass;
        memory.quadrupoles[index] = index < count ? quadrupole_of(moments) : Quadrupole{};
      } else {
        point = walk.tree.bodies[source];
      }
      memory.sources[index] = {point.x, point.y, point.z, index < count ? point.w : 0};
    }
    team.sync_warp();
  }

  template <bool ARE_CELLS>
  SF_FN void meet(const u32* listed, u32 count) {
    const u32 shares = team.warp_size() / ACROSS, share = team.lane() / ACROSS;
    const u32 stride = shares * SOURCES_UNROLLED, padded = (count + stride - 1) / stride * stride;
    stage<ARE_CELLS>(listed, count, padded);
    SF_UNROLL_BY(1)
    for (u32 round = 0; round < length(group); round += ACROSS * HELD) {
      const u32 first = round + team.lane() % ACROSS * HELD;
      Lanes<HELD> at, sums{};
      f32 depths[HELD] = {};
      for (u32 held = 0; held < HELD; ++held) at.set(held, memory.group.at(first + held));
      const auto meet_source = [&](u32 index) {
        const Float4 source = memory.sources[index];
        const Quadrupole quadrupole = ARE_CELLS ? memory.quadrupoles[index] : Quadrupole{};
        const u32 itself = listed[index] - group.first - first;
        SF_ACROSS_LANES
        for (u32 held = 0; held < HELD; ++held) {
          Field field = {sums.at(held), depths[held]};
          if (ARE_CELLS) {
            add_cell(field, at.at(held), source, quadrupole, walk.softening_squared);
          } else {
            Float4 body = source;
            if (WITH_POTENTIAL) body.w = masked(body.w, held != itself);
            add_body(field, at.at(held), body, walk.softening_squared);
          }
          sums.set(held, field.acceleration);
          if (WITH_POTENTIAL) depths[held] = field.depth;
        }
      };
      SF_UNROLL_BY(1)
      for (u32 start = 0; start < padded; start += stride) {
        SF_UNROLL
        for (u32 turn = 0; turn < SOURCES_UNROLLED; ++turn)
          meet_source(start + turn * shares + share);
      }
      const auto pool = [&](f32& total, f32 part) {
        SF_UNROLL
        for (u32 mask = ACROSS; mask < team.warp_size(); mask *= 2)
          part += team.shuffle_xor(part, mask);
        if (share == 0) total += part;
      };
      SF_UNROLL
      for (u32 held = 0; held < HELD; ++held) {
        pool(memory.accelerations.x[first + held], sums.x[held]);
        pool(memory.accelerations.y[first + held], sums.y[held]);
        pool(memory.accelerations.z[first + held], sums.z[held]);
        if (WITH_POTENTIAL) pool(memory.depths[first + held], depths[held]);
      }
    }
    team.sync_warp();
  }

  // Meets whole batches from the end of a list, and at the end of the walk the rest too.
  template <bool ARE_CELLS>
  SF_FN void drain(const u32* list, u32& listed) {
    while (listed >= (stacked > 0 ? SOURCE_BATCH : 1)) {
      const u32 count = smaller(listed, SOURCE_BATCH);
      listed -= count;
      meet<ARE_CELLS>(list + listed, count);
    }
  }

  SF_FN void run(f64* potentials) {
    load_group();
    if (team.lane() == 0) memory.stack[0] = root_of(walk.tree);
    stacked = 1;
    team.sync_warp();
    while (stacked > 0) {
      judge();
      drain<true>(memory.cells, cells);
      drain<false>(memory.bodies, bodies);
    }
    for (u32 own = team.lane(); own < length(group); own += team.warp_size()) {
      const u32 id = id_of(walk.tree.keys[group.first + own]);
      const Float3 sum = memory.accelerations.at(own);
      walk.accelerations[id] = {sum.x, sum.y, sum.z, 0};
      if (WITH_POTENTIAL) potentials[id] = -memory.depths[own];
    }
    team.sync_warp();
  }
};

// Teams take groups until none is left. A group's sums do not depend on which team takes it.
template <bool WITH_POTENTIAL, class Team>
SF_FN void walk_groups(const Walk& walk, Team team, WalkMemory& memory, f64* potentials) {
  u32* tallies = walk.tree.tallies;
  const u32 groups = tallies[TALLY_GROUPS];
  while (true) {
    const u32 ticket = team.lane() == 0 ? atomic_add(tallies + TALLY_TAKEN + walk.slice, 1u) : 0;
    const u32 group = team.shuffle(ticket, 0) * walk.slices + walk.slice;
    if (group >= groups) return;
    GroupWalk<Team, WITH_POTENTIAL>{walk, team, memory, walk.tree.groups[group]}.run(potentials);
  }
}

template <bool WITH_POTENTIAL>
SF_FN void walk_in_warps(const Walk& walk, BlockThread thread, f64* potentials) {
  SF_SHARED WalkMemory memories[WALK_BLOCK / 32];
  walk_groups<WITH_POTENTIAL>(walk, thread, memories[thread.warp()], potentials);
}

template <bool WITH_POTENTIAL>
SF_FN void walk_alone(const Walk& walk, f64* potentials) {
  WalkMemory memory;
  walk_groups<WITH_POTENTIAL>(walk, OneLane{}, memory, potentials);
}

SF_KERNEL_RESIDENT(tree_forces, WALK_RESIDENT) { walk_in_warps<false>(args.walk, thread, nullptr); }

SF_KERNEL(tree_forces_serial) { walk_alone<false>(args.walk, nullptr); }

SF_KERNEL(tree_potentials) { walk_in_warps<true>(args.walk, thread, args.potentials); }

SF_KERNEL(tree_potentials_serial) { walk_alone<true>(args.walk, args.potentials); }
