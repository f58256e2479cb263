// Using the uniform grid: finding neighbours, and handing moved agents to the next sort.
#pragma once

#include "abi/grid.h"

// Clamping before the conversion keeps negative and huge coordinates in an edge cell.
SF_FN u32 grid_column(const GridShape& shape, f32 x) {
  return u32(i32(clamped(x * shape.columns_per_unit, 0.0f, f32(shape.columns - 1))));
}

SF_FN u32 grid_row(const GridShape& shape, f32 y) {
  return u32(i32(clamped(y * shape.rows_per_unit, 0.0f, f32(shape.rows - 1))));
}

SF_FN u32 grid_cell(const GridShape& shape, f32 x, f32 y) {
  return grid_row(shape, y) * shape.columns + grid_column(shape, x);
}

struct Span {
  u32 begin, end;
};

// The agents of one row's cells from `left` to `right`, which lie next to each other in memory.
SF_FN Span row_span(const SortedAgents& agents, u32 row, f32 left, f32 right) {
  const u32 first = row * agents.shape.columns;
  return {read_only(agents.starts + (first + grid_column(agents.shape, left))),
          read_only(agents.starts + (first + grid_column(agents.shape, right) + 1))};
}

// Calls visit(index) for every agent within `reach` of (x, y), and for some beyond it.
template <class Visit>
SF_FN void for_each_near(const SortedAgents& agents, f32 x, f32 y, f32 reach, Visit visit) {
  const u32 last_row = grid_row(agents.shape, y + reach);
  for (u32 row = grid_row(agents.shape, y - reach); row <= last_row; ++row) {
    const Span span = row_span(agents, row, x - reach, x + reach);
    for (u32 other = span.begin; other < span.end; ++other) visit(other);
  }
}

// Agents per unit area in the cells within `reach` of (x, y), without visiting any of them.
SF_FN f32 density_near(const SortedAgents& agents, f32 x, f32 y, f32 reach) {
  const GridShape& shape = agents.shape;
  const u32 first_row = grid_row(shape, y - reach), last_row = grid_row(shape, y + reach);
  u32 found = 0;
  for (u32 row = first_row; row <= last_row; ++row) {
    const Span span = row_span(agents, row, x - reach, x + reach);
    found += span.end - span.begin;
  }
  const u32 columns = grid_column(shape, x + reach) - grid_column(shape, x - reach) + 1;
  const f32 cells = f32(columns * (last_row - first_row + 1));
  return f32(found) * shape.columns_per_unit * shape.rows_per_unit / cells;
}

// Returns the `next` of the agent's link, which the caller stores.
SF_FN u32 enter_cell(const MovedAgents& moved, const GridShape& shape, u32 agent, Float4 state) {
  const u32 cell = grid_cell(shape, state.x, state.y);
  moved.states[agent] = state;
  atomic_add(moved.counts + cell, 1u);
  return atomic_exchange(moved.heads + cell, agent);
}

SF_FN void store_moved(const MovedAgents& moved, const GridShape& shape, u32 agent, Float4 state,
                       u32 key) {
  moved.links[agent] = {enter_cell(moved, shape, agent, state), key};
}
