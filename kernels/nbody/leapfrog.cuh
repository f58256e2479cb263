// Drift, kick, drift; and then half a drift more, to where the next forces are taken.
#pragma once

#include "nbody/rule.cuh"

// An unsoftened collision flings a body no faster than this, so that its position stays finite.
constexpr f32 FASTEST = 1e15f;

SF_FN Float4 drifted(Float4 position, Float4 velocity, f32 time) {
  return {multiply_add(velocity.x, time, position.x), multiply_add(velocity.y, time, position.y),
          multiply_add(velocity.z, time, position.z), position.w};
}

// The acceleration is in multiples of `unit`.
SF_FN void leapfrog(const Motion& motion, u32 body, Float3 acceleration, f32 unit) {
  Float4 velocity = motion.velocities[body];
  const Float4 midpoint = drifted(motion.positions[body], velocity, motion.dt / 2);
  const auto kick = [&](f32 speed, f32 rate) {
    return clamped(speed + rate * (unit * motion.dt), -FASTEST, FASTEST);
  };
  velocity = {kick(velocity.x, acceleration.x), kick(velocity.y, acceleration.y),
              kick(velocity.z, acceleration.z), 0};
  const Float4 position = drifted(midpoint, velocity, motion.dt / 2);
  motion.velocities[body] = velocity;
  motion.positions[body] = position;
  motion.midpoints[body] = drifted(position, velocity, motion.next_dt / 2);
}
