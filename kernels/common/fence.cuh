// For a kernel whose threads hand data to threads of other blocks.
#pragma once

#include "common/portability.cuh"

// Between writing data and the atomic that announces it, and between seeing that and reading it.
SF_FN void memory_fence() {
#if SF_GPU
  __threadfence();
#else
  std::atomic_thread_fence(std::memory_order_acq_rel);
#endif
}
