// Travel times to the stations, by the fast iterative method (Jeong and Whitaker, 2008), for costs
// that depend on the direction, as in Continuum Crowds (Treuille, Cooper and Popović, 2006).
//
// Every solution starts afresh, so times only fall, and each cell's is above that of the neighbours
// that it leads to: a field has no pit to trap an agent. Tiles of one colour of a chequerboard
// share no edge, so they are relaxed in place and the order of the threads cannot show.
#pragma once

#include "abi/swarm.h"
#include "common/vector.cuh"

// A smaller gain than this, in cells and as a share of the time, is not worth passing on.
constexpr f32 MIN_GAIN = 0.01f, MIN_RELATIVE_GAIN = 1e-6f;

// The neighbour along one axis that a route would go to.
struct Upwind {
  f32 time, cost, sign;
};

// Near ties go forward, so that rounding does not choose the way round a symmetric obstacle.
SF_FN Upwind upwind(f32 forward, f32 forward_cost, f32 back, f32 back_cost, f32 bias = 0) {
  const bool goes_forward = forward + forward_cost <= back + back_cost + bias;
  return {goes_forward ? forward : back, goes_forward ? forward_cost : back_cost,
          goes_forward ? 1.0f : -1.0f};
}

// Solves ((t - x.time) / x.cost)² + ((t - y.time) / y.cost)² = 1, or takes the one axis that leads
// downhill.
SF_FN f32 godunov_update(Upwind x, Upwind y) {
  const f32 along_an_axis = smaller(x.time + x.cost, y.time + y.cost);
  if (along_an_axis <= larger(x.time, y.time) || along_an_axis >= UNREACHED) return along_an_axis;
  const f32 squares = x.cost * x.cost + y.cost * y.cost, gap = y.time - x.time;
  const f32 root = fast_root(larger(squares - gap * gap, 0.0f));
  return x.time + x.cost * (gap * x.cost + y.cost * root) * fast_reciprocal(squares);
}

SF_FN f32 time_at(const Eikonal& eikonal, u32 column, u32 row, u32 field) {
  // Past the first row or column the numbers wrap round, and so fail the same test.
  return column < eikonal.columns && row < eikonal.rows
             ? eikonal.times[(row * eikonal.columns + column) * eikonal.fields + field]
             : UNREACHED;
}

SF_FN void activate(const Eikonal& eikonal, u32 tile_column, u32 tile_row, u32 field) {
  if (tile_column >= eikonal.tile_columns || tile_row >= eikonal.tile_rows) return;
  const u32 tile = tile_row * eikonal.tile_columns + tile_column;
  atomic_store(eikonal.active + (tile * eikonal.fields + field), 1u);
}

// Gauss-Seidel in each of the four diagonal orders, as in fast sweeping (Zhao, 2005).
SF_FN void relax_tile(const Eikonal& eikonal, u32 tile_column, u32 tile_row, u32 field) {
  constexpr u32 SIDE = EIKONAL_TILE;
  const u32 left = tile_column * SIDE, bottom = tile_row * SIDE;
  // With a halo of one cell.
  f32 times[SIDE + 2][SIDE + 2];
  Float4 costs[SIDE][SIDE];
  SF_UNROLL
  for (u32 y = 0; y < SIDE + 2; ++y) {
    SF_UNROLL
    for (u32 x = 0; x < SIDE + 2; ++x)
      times[y][x] = time_at(eikonal, left + x - 1, bottom + y - 1, field);
  }
  SF_UNROLL
  for (u32 cell = 0; cell < SIDE * SIDE; ++cell) {
    const u32 column = left + cell % SIDE, row = bottom + cell / SIDE;
    costs[cell / SIDE][cell % SIDE] = column < eikonal.columns && row < eikonal.rows
                                          ? eikonal.costs[row * eikonal.columns + column]
                                          : Float4{UNREACHED, UNREACHED, UNREACHED, UNREACHED};
  }

  // A bit for each cell.
  u32 changed = 0, changed_by_sweep = 0;
  SF_UNROLL
  for (u32 sweep = 0; sweep < 4; ++sweep) {
    changed_by_sweep = 0;
    SF_UNROLL
    for (u32 cell = 0; cell < SIDE * SIDE; ++cell) {
      const u32 x = sweep & 1 ? SIDE - 1 - cell % SIDE : cell % SIDE;
      const u32 y = (sweep ^ sweep >> 1) & 1 ? SIDE - 1 - cell / SIDE : cell / SIDE;
      const Float4 cost = costs[y][x];
      const f32 time = godunov_update(upwind(times[y + 1][x + 2], cost.x, times[y + 1][x], cost.z),
                                      upwind(times[y + 2][x + 1], cost.y, times[y][x + 1], cost.w));
      f32& own = times[y + 1][x + 1];
      const bool gains = time < own * (1 - MIN_RELATIVE_GAIN) - MIN_GAIN;
      own = gains ? time : own;
      changed_by_sweep |= u32(gains) << (y * SIDE + x);
    }
    changed |= changed_by_sweep;
    // A warp goes on while any of its threads does, so only a CPU gains by stopping early.
    if (!SF_GPU && changed_by_sweep == 0) break;
  }
  if (changed == 0) return;

  bool wakes[4] = {};
  SF_UNROLL
  for (u32 cell = 0; cell < SIDE * SIDE; ++cell) {
    if ((changed >> cell & 1) == 0) continue;
    const u32 x = cell % SIDE, y = cell / SIDE;
    const f32 time = times[y + 1][x + 1];
    eikonal.times[((bottom + y) * eikonal.columns + left + x) * eikonal.fields + field] = time;
    wakes[0] |= x == SIDE - 1 && time < times[y + 1][SIDE + 1];
    wakes[1] |= y == SIDE - 1 && time < times[SIDE + 1][x + 1];
    wakes[2] |= x == 0 && time < times[y + 1][0];
    wakes[3] |= y == 0 && time < times[0][x + 1];
  }
  if (wakes[0]) activate(eikonal, tile_column + 1, tile_row, field);
  if (wakes[1]) activate(eikonal, tile_column, tile_row + 1, field);
  if (wakes[2]) activate(eikonal, tile_column - 1, tile_row, field);
  if (wakes[3]) activate(eikonal, tile_column, tile_row - 1, field);
  if (changed_by_sweep != 0) activate(eikonal, tile_column, tile_row, field);
  atomic_store(eikonal.unsettled, 1u);
}

// The direction of the fastest route from a cell: the upwind slopes, each over its cost squared.
SF_FN Float2 characteristic(const Eikonal& eikonal, u32 column, u32 row, u32 field) {
  const Float4 cost = eikonal.costs[row * eikonal.columns + column];
  const f32 time = time_at(eikonal, column, row, field);
  const auto slope = [&](u32 right, u32 up, f32 forward_cost, f32 back_cost) {
    const Upwind next =
        upwind(time_at(eikonal, column + right, row + up, field), forward_cost,
               time_at(eikonal, column - right, row - up, field), back_cost, 2 * MIN_GAIN);
    return next.sign * larger(time - next.time, 0.0f) * fast_reciprocal(next.cost * next.cost);
  };
  return {slope(1, 0, cost.x, cost.z), slope(0, 1, cost.y, cost.w)};
}
