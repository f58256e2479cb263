// Keeping far routes out of the row and the column of their pivot, where they would all meet.
//
// A robot stops closing in along an axis a little before its own goal's distance from the pivot,
// and makes its progress along the other. That is no detour, as only moves that bring it nearer
// are favoured.
#pragma once

#include "fleet/heuristic.cuh"

// In cells. Smaller zones have too few routes to matter.
constexpr u32 MIN_SPREAD_TILE = 8;
// Robots drift toward the pivot when they dodge, so all keep a margin. And goals lie in rows
// themselves, so each robot adds some more by chance.
constexpr u32 MAX_MARGIN = 32, MAX_SCATTER = 64;
// Any longer, and a robot could earn the bonus by driving to and fro.
constexpr u32 MAX_STALL_WHILE_FAVOURED = 2;

// A bit for each direction in which progress earns a bonus.
SF_FN u32 favoured_directions(const Planner& planner, const FieldView& field, const Robot& robot) {
  if (field.tile < MIN_SPREAD_TILE ||
      *planner.state.clock - robot.course.advanced_at > MAX_STALL_WHILE_FAVOURED) {
    return 0;
  }
  const auto from_pivot = [&](u32 place, u32 shift) {
    return difference(place >> shift & 0xFFFF, field.target >> shift & 0xFFFF);
  };
  const auto kept_distance = [&](u32 shift) {
    const u32 scatter =
        (robot.job.salt >> shift & 0xFFFF) * smaller(field.tile / 4, MAX_SCATTER) >> 16;
    return from_pivot(robot.job.goal_place, shift) + smaller(field.tile / 8, MAX_MARGIN) + scatter;
  };
  const u32 across = from_pivot(robot.motion.place, 0), down = from_pivot(robot.motion.place, 16);
  const bool is_level_across = across <= kept_distance(0),
             is_level_down = down <= kept_distance(16);
  if (!is_level_across && !is_level_down) return 0;
  return is_level_across && (!is_level_down || across < down) ? 0b1010 : 0b0101;
}
