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

SF_KERNEL(grid_scan) {
  SF_SHARED u32 before_tile;
  const u32 sort = *args.sorts;
  Uint4& counts = reinterpret_cast<Uint4*>(args.counts)[thread.global()];
  const Uint4 own = counts;
  counts = {0, 0, 0, 0};
  const BlockScan scan = block_scan(thread, own.x + own.y + own.z + own.w);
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
  reinterpret_cast<Uint4*>(args.starts)[thread.global()] = {
      start, start + own.x, start + own.x + own.y, start + own.x + own.y + own.z};
}

SF_KERNEL(grid_sort) {
  const u32 agent = thread.global();
  if (agent >= args.count) return;
  if (agent == 0) ++*args.sorts;
  const Float4 state = args.moved.states[agent];
  const u32 key = args.moved.links[agent].key;
  const u32 cell = grid_cell(args.shape, state.x, state.y);
  u32 place = args.starts[cell], other = args.moved.heads[cell];
  SF_UNROLL_BY(1)
  for (u32 left = args.starts[cell + 1] - place; left > 0; --left) {
    const Link link = args.moved.links[other];
    place += link.key < key;
    other = link.next;
  }
  args.states[place] = state;
  args.keys[place] = key;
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
