#include "nbody/leapfrog.cuh"
#include "nbody/tree/inspect.cuh"
#include "nbody/tree/sort.cuh"
#include "nbody/tree/walk.cuh"

SF_KERNEL(tree_leapfrog) {
  const u32 body = thread.global();
  if (body >= args.motion.count) return;
  const Float4 acceleration = args.accelerations[body];
  leapfrog(args.motion, body, {acceleration.x, acceleration.y, acceleration.z}, args.mass_unit);
}
