// The ways of finding a boid's neighbours.
#pragma once

#include "boids/rule.cuh"
#include "common/grid.cuh"

SF_FN Flock flock_in_cells(const BoidsStep& step, Float4 self) {
  Flock flock;
  const f32 lean = lean_of(step.rule);
  for_each_near(step.agents, self.x, self.y, step.rule.radius, [&](u32 index) {
    const Float4 other = read_only(step.agents.states + index);
    flock.consider(step.rule, self, other, course_of(other, self, lean));
  });
  return flock;
}

struct Chords {
  Span below, level, above;
};

// The box round some boids of one row.
struct Huddle {
  f32 left, right, low, high;

  SF_FN static Huddle of(Float4 boid) { return {boid.x, boid.x, boid.y, boid.y}; }

  SF_FN Huddle with(Float4 boid) const {
    return {smaller(left, boid.x), larger(right, boid.x), smaller(low, boid.y),
            larger(high, boid.y)};
  }

  // Boids that are further apart would read more together than alone.
  SF_FN bool admits(const BoidsStep& step, Float4 boid) const {
    return (grid_row(step.agents.shape, boid.y) == grid_row(step.agents.shape, low)) &
           (fabsf(boid.x - left) < 4 * step.rule.radius);
  }
};

// What a huddle can see. The rows above and below are read only where a circle of sight reaches
// into them.
SF_FN Chords chords_of(const BoidsStep& step, Huddle huddle) {
  const SortedAgents& agents = step.agents;
  const f32 radius = step.rule.radius, rows_per_unit = agents.shape.rows_per_unit;
  const f32 left = huddle.left, right = huddle.right;
  const u32 row = grid_row(agents.shape, huddle.low);
  const auto chord = [&](u32 other_row, f32 rows_away) {
    const f32 gap = larger(rows_away - BOIDS_ROW_SLACK, 0.0f) * fast_reciprocal(rows_per_unit);
    const f32 half = fast_root(larger(radius * radius - gap * gap, 0.0f));
    return row_span(agents, other_row, left - half, right + half);
  };
  const f32 lowest = huddle.low * rows_per_unit - f32(row);
  const f32 highest = huddle.high * rows_per_unit - f32(row);
  return {row > 0 ? chord(row - 1, lowest) : Span{0, 0},
          row_span(agents, row, left - radius, right + radius),
          row + 1 < agents.shape.rows ? chord(row + 1, 1 - highest) : Span{~0u, ~0u}};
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

// In a nearly empty row, a batch would run on into the next span and count its boids twice.
template <u32 TEAM>
SF_FN bool batches_overlap(const Chords& chords) {
  const auto last_read = [](Span span) {
    return span.end + (span.begin - span.end) % (TEAM * BATCH);
  };
  return last_read(chords.below) > chords.level.begin ||
         last_read(chords.level) > chords.above.begin;
}

// One member's share of the neighbours of boids that are close together. They share each load, and
// each neighbour's course, which is taken from the first and moved to the others at the end.
template <u32 TEAM, u32 HELD>
SF_FN void flocks_on_chords(const BoidsStep& step, const Chords& chords, u32 member,
                            const Float4* selves, Flock* flocks) {
  const f32 lean = lean_of(step.rule);
  const auto of_other_row = [&](Float4 other) {
    SF_UNROLL
    for (u32 own = 0; own < HELD; ++own)
      flocks[own].consider<false>(step.rule, selves[own], other, course_of(other, *selves, lean));
  };
  read_batches<TEAM>(step.agents, chords.below, member, of_other_row);
  read_batches<TEAM>(step.agents, chords.level, member, [&](Float4 other) {
    SF_UNROLL
    for (u32 own = 0; own < HELD; ++own)
      flocks[own].consider(step.rule, selves[own], other, course_of(other, *selves, lean));
  });
  read_batches<TEAM>(step.agents, chords.above, member, of_other_row);
  SF_UNROLL
  for (u32 own = 1; own < HELD; ++own) {
    flocks[own].course_x += lean * flocks[own].count * (selves->x - selves[own].x);
    flocks[own].course_y += lean * flocks[own].count * (selves->y - selves[own].y);
  }
}

template <u32 TEAM>
SF_FN Flock flock_on_chords(const BoidsStep& step, Float4 self, u32 member) {
  const Chords chords = chords_of(step, Huddle::of(self));
  if (batches_overlap<TEAM>(chords)) return member == 0 ? flock_in_cells(step, self) : Flock{};
  Flock flock;
  flocks_on_chords<TEAM, 1>(step, chords, member, &self, &flock);
  return flock;
}

// A huddle's boids side by side, an array for each value, so that the host compiler turns a loop
// over them into vectors. One neighbour at a time meets them all.
struct FlockLanes {
  f32 x[BOIDS_LANES], y[BOIDS_LANES];
  f32 push_x[BOIDS_LANES], push_y[BOIDS_LANES], course_x[BOIDS_LANES], course_y[BOIDS_LANES];
  f32 count[BOIDS_LANES];

  SF_FN Flock at(u32 lane) const {
    return {push_x[lane], push_y[lane], course_x[lane], course_y[lane], count[lane]};
  }

  template <bool MAY_COINCIDE>
  SF_FN void consider(const BoidsStep& step, Span span) {
    const f32 lean = lean_of(step.rule);
    for (u32 index = span.begin; index < span.end; ++index) {
      const Float4& other = step.agents.states[index];
      SF_ACROSS_LANES
      for (u32 lane = 0; lane < BOIDS_LANES; ++lane) {
        const Float4 self = {x[lane], y[lane], 0, 0};
        Flock flock = at(lane);
        flock.consider<MAY_COINCIDE>(step.rule, self, other, course_of(other, self, lean));
        push_x[lane] = flock.push_x, push_y[lane] = flock.push_y, count[lane] = flock.count;
        course_x[lane] = flock.course_x, course_y[lane] = flock.course_y;
      }
    }
  }
};
