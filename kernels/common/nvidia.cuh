// Instructions that only NVIDIA's GPUs have, from compute capability 8.0: asynchronous copies and
// tensor cores. They need warps of 32 lanes. host/nvidia.h does the same on fibers, for the tests.
#pragma once

#include "common/portability.cuh"

// How the warpgroup product finds B in shared memory: panels of 64 columns are this far apart.
constexpr u32 WARPGROUP_PANEL_BYTES = 8192;

#if SF_GPU

SF_FN u32 shared_address(const void* at) { return u32(__cvta_generic_to_shared(at)); }

// Starts a copy of `bytes` to shared memory, and fills the rest of the 16 with zeros.
SF_FN void copy_async(Uint4* to, const void* from, u32 bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(bytes)
               : "memory");
}
SF_FN void close_copy_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <u32 PENDING_GROUPS>
SF_FN void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING_GROUPS) : "memory");
}

// Loads four 8×8 matrices of halves, each lane naming one row of one.
template <bool TRANSPOSED>
SF_FN void load_matrices(u32 (&parts)[4], const Uint4* row, const BlockThread&) {
  if constexpr (TRANSPOSED) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
}

// Adds the product of a warp's 16×16 and 16×8 halves to its 16×8 sums.
SF_FN void warp_multiply(f32 (&sums)[4], const u32 (&a)[4], const u32* b, const BlockThread&) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

#if __CUDA_ARCH__ == 900

// Rows of 128 bytes whose 16-byte chunks are swizzled, in groups of eight rows.
SF_FN u64 matrix_descriptor(const Uint4* start, u32 panel_bytes) {
  constexpr u64 GROUP_BYTES = 1024, SWIZZLE_128 = 1;
  const u64 address = shared_address(start) & 0x3FFFF;
  return address / 16 | u64(panel_bytes / 16) << 16 | GROUP_BYTES / 16 << 32 | SWIZZLE_128 << 62;
}

#define SF_SUMS_1(at) "+f"(sums[at][0]), "+f"(sums[at][1]), "+f"(sums[at][2]), "+f"(sums[at][3])
#define SF_SUMS_4(at) SF_SUMS_1(at), SF_SUMS_1(at + 1), SF_SUMS_1(at + 2), SF_SUMS_1(at + 3)
#define SF_SUMS_16(at) SF_SUMS_4(at), SF_SUMS_4(at + 4), SF_SUMS_4(at + 8), SF_SUMS_4(at + 12)

// Starts adding the product of 64×16 and 16×256 halves in shared memory to the sums of four warps.
SF_FN void warpgroup_multiply(f32 (&sums)[32][4], const Uint4* a, const Uint4* b,
                              const BlockThread&) {
  asm volatile(
      "{ .reg .pred add; setp.eq.u32 add, 0, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, "
      "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, "
      "%26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, "
      "%39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, "
      "%52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, "
      "%65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, "
      "%78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, "
      "%91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, "
      "%104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "
      "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
      "}, %128, %129, add, 1, 1, 0, 1; }"
      : SF_SUMS_16(0), SF_SUMS_16(16)
      : "l"(matrix_descriptor(a, 16)), "l"(matrix_descriptor(b, WARPGROUP_PANEL_BYTES)));
}

// Lets the tensor cores see what this thread has copied to shared memory.
SF_FN void publish_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
SF_FN void open_product_group() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
SF_FN void close_product_group() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <u32 PENDING_GROUPS>
SF_FN void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING_GROUPS) : "memory");
}
// Keeps the compiler from reading the sums before the products are there.
SF_FN void finish_products(f32 (&sums)[32][4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SF_SUMS_16(0), SF_SUMS_16(16) : : "memory");
}

#endif
#else
#include "host/nvidia.h"
#endif
