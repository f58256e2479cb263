// Building the uniform grid by a counting sort (Hoetzlein 2014). Atomics count and chain each
// cell's agents; ranking by key removes their order.
#include "common/grid.cuh"
#include "common/scan.cuh"

SF_KERNEL(grid_count) {
  const u32 agent = thread.global();
  if (agent >= args.agents.count) return;
  Float4 state = args.agents.states[agent];
  state.x *= args.stretch;
  state.y *= args.stretch;
  store_moved(args.moved, args.agents.shape, agent, state, args.agents.keys[agent]);
}

SF_KERNEL(grid_scan_serial) {
  u32 total = 0;
  for (u32 cell = 0; cell <= args.cells; ++cell) {
    args.starts[cell] = total;
    total += args.counts[cell];
    args.counts[cell] = 0;
  }
}

// A tile's word holds a sum in its low half. The high half says which sort wrote it, so that the
// words never need clearing, and whether the sum includes all the tiles before.
SF_FN u64 tile_word(u32 sort, bool running, u32 sum) {
  return u64((sort + 1) << 1 | u32(running)) << 32 | sum;
}

// Decoupled look-back (Merrill and Garland 2016): the exclusive prefix of this block's tile, read a
// warp's width at a time. Blocks start in order, so those it waits for are running or done.
SF_FN u32 look_back(BlockThread thread, const u64* tiles, u32 sort) {
  const u64 stamp = tile_word(sort, false, 0) >> 33;
  u32 sum = 0;
  for (i32 nearest = i32(thread.block()) - 1; nearest >= 0; nearest -= thread.warp_size()) {
    const i32 tile = nearest - i32(thread.lane());
    u64 word = tile_word(sort, true, 0);
    if (tile >= 0) {
      do word = atomic_load(tiles + tile);
      while (word >> 33 != stamp);
    }
    const u64 running = thread.ballot(word >> 32 & 1);
    const bool needed = running == 0 || thread.lane() <= trailing_zeros(running);
    sum += warp_sum(thread, needed ? u32(word) : 0u);
    if (running != 0) break;
  }
  return sum;
}

SF_FN u32 total(Uint4 counts) { return counts.x + counts.y + counts.z + counts.w; }

SF_FN Uint4 starts_from(u32 start, Uint4 counts) {
  return {start, start + counts.x, start + counts.x + counts.y, start + total(counts) - counts.w};
}

SF_KERNEL(grid_scan) {
  SF_SHARED u32 before_tile;
  const u32 sort = *args.sorts;
  Uint4& counts = reinterpret_cast<Uint4*>(args.counts)[thread.global()];
  const Uint4 own = counts;
  counts = {0, 0, 0, 0};
  const BlockScan scan = block_scan(thread, total(own));
  if (thread.warp() == 0) {
    u64* word = args.tiles + thread.block();
    if (thread.lane() == 0) atomic_store(word, tile_word(sort, false, scan.total));
    const u32 before = look_back(thread, args.tiles, sort);
    if (thread.lane() == 0) {
      atomic_store(word, tile_word(sort, true, before + scan.total));
      before_tile = before;
    }
  }
  thread.sync_block();
  const u32 start = before_tile + scan.before;
  reinterpret_cast<Uint4*>(args.starts)[thread.global()] = starts_from(start, own);
}

// An agent on its way along its cell's chain, counting the keys that are below its own.
struct Ranking {
  Float4 state;
  u32 key, cell, other, left, rank;

  SF_FN void load(const GridSorting& sort, u32 agent) {
    state = sort.moved.states[smaller(agent, sort.count - 1)];
    key = sort.moved.links[smaller(agent, sort.count - 1)].key;
    cell = grid_cell(sort.shape, state.x, state.y);
    other = sort.moved.heads[cell], rank = 0;
  }
  SF_FN void advance(const GridSorting& sort) {
    const Link link = left > 0 ? sort.moved.links[other] : Link{other, key};
    rank += link.key<key, other = link.next, left -= left> 0;
  }
  SF_FN void store(const GridSorting& sort, u32 start) const {
    sort.states[start + rank] = state, sort.keys[start + rank] = key;
  }
};

// Blocks go backward, so that they start on what the step left in the cache. A thread's agents
// wait for their links together.
template <u32 HELD>
SF_FN void sort_agents(const GridSorting& sort, Thread thread) {
  const u32 stride = thread.block_size();
  const u32 first = (thread.blocks() - 1 - thread.block()) * stride * HELD + thread.index();
  if (first >= sort.count) return;
  if (first == 0) ++*sort.sorts;
  Ranking agents[HELD];
  u32 starts[HELD], longest = 0;
  SF_UNROLL
  for (u32 own = 0; own < HELD; ++own) {
    Ranking& agent = agents[own];
    agent.load(sort, first + own * stride);
    starts[own] = sort.starts[agent.cell];
    agent.left = sort.starts[agent.cell + 1] - starts[own];
    longest = larger(longest, agent.left);
  }
  SF_UNROLL_BY(1)
  for (; longest > 0; --longest) {
    SF_UNROLL
    for (u32 own = 0; own < HELD; ++own) agents[own].advance(sort);
  }
  SF_UNROLL
  for (u32 own = 0; own < HELD; ++own) {
    if (first + own * stride < sort.count) agents[own].store(sort, starts[own]);
  }
}

SF_KERNEL(grid_sort) { sort_agents<1>(args.sort, thread); }

SF_KERNEL(grid_sort_pairs) { sort_agents<2>(args.sort, thread); }

SF_KERNEL(grid_sort_small) {
  constexpr u32 QUADS = GRID_SMALL_CELLS / 4 / grid_sort_small_block;
  SF_SHARED Uint4 starts[GRID_SMALL_CELLS / 4];
  SF_SHARED bool is_last;
  const GridSorting& sort = args.sort;
  Uint4* all_counts = reinterpret_cast<Uint4*>(sort.moved.counts);
  const u32 first = thread.index() * QUADS, last = sort.shape.columns * sort.shape.rows / 4;
  Uint4 counts[QUADS];
  SF_UNROLL
  for (u32 own = 0; own < QUADS; ++own)
    counts[own] = first + own <= last ? all_counts[first + own] : Uint4{};
  Ranking agent;
  agent.load(sort, thread.global());

  u32 sum = 0;
  SF_UNROLL
  for (u32 own = 0; own < QUADS; ++own) sum += total(counts[own]);
  u32 start = block_scan(thread, sum).before;
  // Past the scan's barrier this block has read the counts, and the last to get here clears them.
  const u32 ticket = thread.index() == 0 ? atomic_add(args.finished, 1u) : 0;
  SF_UNROLL
  for (u32 own = 0; own < QUADS; start += total(counts[own++])) {
    const Uint4 four = starts[first + own] = starts_from(start, counts[own]);
    if (thread.block() == own % thread.blocks() && first + own <= last)
      reinterpret_cast<Uint4*>(sort.starts)[first + own] = four;
  }
  thread.sync_block();
  const u32* span = reinterpret_cast<u32*>(starts) + agent.cell;
  agent.left = span[1] - span[0];
  SF_UNROLL_BY(1)
  while (agent.left > 0) agent.advance(sort);
  if (thread.global() < sort.count) agent.store(sort, span[0]);
  if (thread.index() == 0) is_last = ticket == thread.blocks() - 1;
  thread.sync_block();
  if (!is_last) return;
  if (thread.index() == 0) *args.finished = 0, ++*sort.sorts;
  for (u32 quad = thread.index(); quad <= last; quad += grid_sort_small_block)
    all_counts[quad] = {};
}

SF_KERNEL(grid_occupancy) {
  const u32 pixel = thread.global();
  if (pixel >= args.width * args.height) return;
  const GridShape& shape = args.agents.shape;
  const u32 left = pixel % args.width * args.cells_per_pixel[0];
  const u32 right = smaller(left + args.cells_per_pixel[0], shape.columns);
  const u32 bottom = pixel / args.width * args.cells_per_pixel[1];
  const u32 top = smaller(bottom + args.cells_per_pixel[1], shape.rows);
  u32 agents = 0;
  for (u32 row = bottom; row < top; ++row) {
    const u32* starts = args.agents.starts + row * shape.columns;
    agents += starts[right] - starts[left];
  }
  args.image[pixel] = f32(agents) / f32((right - left) * (top - bottom));
}
