// The threads that share one job: a single one on the CPU, or a block.
#pragma once

#include "common/portability.cuh"

struct SerialGroup {
  SF_FN void sync() const {}
  SF_FN void add(u32* sum, u32 term) const { *sum += term; }
  SF_FN u32 next(u32* count) const { return (*count)++; }
  SF_FN bool is_first_to_mark(u32* mark, u32 wave) const {
    const bool first = *mark != wave;
    *mark = wave;
    return first;
  }
};

struct BlockGroup {
  BlockThread thread;
  SF_FN void sync() const { thread.sync_block(); }
  SF_FN void add(u32* sum, u32 term) const { atomic_add(sum, term); }
  SF_FN u32 next(u32* count) const { return atomic_add(count, 1u); }
  SF_FN bool is_first_to_mark(u32* mark, u32 wave) const { return atomic_max(mark, wave) < wave; }
};
