// The host's side of common/nvidia.cuh, with the layouts that the PTX manual gives.
// Copies and products finish at once.
#pragma once

SF_FN u32 shared_address(const void* at) { return u32(reinterpret_cast<size_t>(at)); }

SF_FN void copy_async(Uint4* to, const void* from, u32 bytes) {
  *to = {};
  memcpy(to, from, bytes);
}
SF_FN void close_copy_group() {}
template <u32 PENDING_GROUPS>
SF_FN void wait_for_copies() {}

template <bool TRANSPOSED>
SF_FN void load_matrices(u32 (&parts)[4], const Uint4* row, const BlockThread& thread) {
  SF_SHARED u16 rows[32][8];
  const u32 lane = thread.lane();
  memcpy(rows[lane], row, sizeof *row);
  thread.sync_warp();
  for (u32 part = 0; part < 4; ++part) {
    const auto item = [&](u32 across) -> u32 {
      return TRANSPOSED ? rows[8 * part + across][lane / 4] : rows[8 * part + lane / 4][across];
    };
    parts[part] = item(lane % 4 * 2) | item(lane % 4 * 2 + 1) << 16;
  }
  thread.sync_warp();
}

SF_FN void warp_multiply(f32 (&sums)[4], const u32 (&a)[4], const u32* b,
                         const BlockThread& thread) {
  SF_SHARED f32 rows[16][16], columns[8][16];
  const u32 group = thread.lane() / 4, pair = thread.lane() % 4 * 2;
  for (u32 half = 0; half < 2; ++half) {
    const auto item = [&](u32 part) { return half_to_float(u16(part >> 16 * half)); };
    for (u32 i = 0; i < 4; ++i) rows[group + i % 2 * 8][pair + half + i / 2 * 8] = item(a[i]);
    for (u32 i = 0; i < 2; ++i) columns[group][pair + half + i * 8] = item(b[i]);
  }
  thread.sync_warp();
  for (u32 i = 0; i < 4; ++i) {
    for (u32 k = 0; k < 16; ++k) sums[i] += rows[group + i / 2 * 8][k] * columns[pair + i % 2][k];
  }
  thread.sync_warp();
}

SF_FN f32 swizzled_half(const Uint4* start, u32 byte) {
  const size_t address = reinterpret_cast<size_t>(start) + byte;
  return half_to_float(*reinterpret_cast<const u16*>(address ^ (address >> 3 & 0x70)));
}

SF_FN void warpgroup_multiply(f32 (&sums)[32][4], const Uint4* a, const Uint4* b,
                              const BlockThread& thread) {
  for (u32 i = 0; i < 128; ++i) {
    const u32 row = thread.warp() % 4 * 16 + thread.lane() / 4 + i / 2 % 2 * 8;
    const u32 column = i / 4 * 8 + thread.lane() % 4 * 2 + i % 2;
    for (u32 k = 0; k < 16; ++k) {
      sums[i / 4][i % 4] +=
          swizzled_half(a, 128 * row + 2 * k) *
          swizzled_half(b, column / 64 * WARPGROUP_PANEL_BYTES + 128 * k + column % 64 * 2);
    }
  }
}

SF_FN void publish_copies() {}
SF_FN void open_product_group() {}
SF_FN void close_product_group() {}
template <u32 PENDING_GROUPS>
SF_FN void wait_for_products() {}
SF_FN void finish_products(f32 (&)[32][4]) {}
