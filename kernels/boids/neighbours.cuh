// The two ways of finding a boid's neighbours.
#pragma once

#include "boids/rule.cuh"
#include "common/grid.cuh"

SF_FN Flock flock_in_cells(const BoidsStep& step, Float4 self) {
  Flock flock;
  for_each_near(step.agents, self.x, self.y, step.rule.radius, [&](u32 other) {
    flock.consider(step.rule, self, read_only(step.agents.states + other));
  });
  return flock;
}

// Boids that a thread loads before it uses the first.
constexpr u32 BATCH = 4;

// Whole batches only. What is read past the span's end is judged by its distance like the rest.
template <u32 TEAM, class Consider>
SF_FN void read_batches(const SortedAgents& agents, Span span, u32 member, Consider consider) {
  static_assert(TEAM * BATCH <= GRID_GUARDS);
  const Float4* next = agents.states + span.begin + member;
  SF_UNROLL_BY(1)
  for (u32 first = span.begin; first < span.end; first += TEAM * BATCH, next += TEAM * BATCH) {
    Float4 batch[BATCH];
    SF_UNROLL
    for (u32 index = 0; index < BATCH; ++index) batch[index] = read_only(next + index * TEAM);
    SF_UNROLL
    for (u32 index = 0; index < BATCH; ++index) consider(batch[index]);
  }
}

// One member's share of the neighbours. The rows above and below are read only where the circle of
// sight reaches into them.
template <u32 TEAM>
SF_FN Flock flock_on_chords(const BoidsStep& step, Float4 self, u32 member) {
  const SortedAgents& agents = step.agents;
  const BoidsRule& rule = step.rule;
  const u32 row = grid_row(agents.shape, self.y);
  const f32 up_the_row = self.y * agents.shape.rows_per_unit - f32(row);
  const f32 row_height = fast_reciprocal(agents.shape.rows_per_unit);
  const auto chord = [&](u32 other_row, f32 rows_away) {
    const f32 gap = larger(rows_away - BOIDS_ROW_SLACK, 0.0f) * row_height;
    const f32 half = fast_root(larger(rule.radius * rule.radius - gap * gap, 0.0f));
    return row_span(agents, other_row, self.x - half, self.x + half);
  };
  const Span below = row > 0 ? chord(row - 1, up_the_row) : Span{0, 0};
  const Span level = row_span(agents, row, self.x - rule.radius, self.x + rule.radius);
  const Span above = row + 1 < agents.shape.rows ? chord(row + 1, 1 - up_the_row) : Span{~0u, ~0u};

  // In a nearly empty row, a batch would run on into the next span and count its boids twice.
  const auto last_read = [](Span span) {
    return span.end + (span.begin - span.end) % (TEAM * BATCH);
  };
  if (last_read(below) > level.begin || last_read(level) > above.begin) {
    return member == 0 ? flock_in_cells(step, self) : Flock{};
  }
  Flock flock;
  const auto distinct = [&](Float4 other) { flock.consider_distinct(rule, self, other); };
  read_batches<TEAM>(agents, below, member, distinct);
  read_batches<TEAM>(agents, level, member,
                     [&](Float4 other) { flock.consider(rule, self, other); });
  read_batches<TEAM>(agents, above, member, distinct);
  return flock;
}
