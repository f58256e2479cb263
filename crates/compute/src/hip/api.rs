//! The part of HIP and hiprtc that is used, under the names that their headers give it.
//!
//! All of it has the same layout and values in ROCm 5, 6 and 7. A test compiles each declaration
//! against ROCm 5's headers.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_void};

use anyhow::{Context, Result};
use libloading::Library;

// Each macro also describes what it declares, for the test against the headers.
macro_rules! aliases {
    ($($($name:ident),+ = $type:ty;)*) => {
        $($(pub(crate) type $name = $type;)+)*
        #[cfg(test)]
        pub(crate) const ALIASES: &[(&str, usize)] = &[$($((stringify!($name), size_of::<$name>()),)+)*];
    };
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(pub(crate) const $name: $type = $value;)*
        #[cfg(test)]
        pub(crate) const CONSTANTS: &[(&str, i64)] = &[$((stringify!($name), $name as i64)),*];
    };
}

/// A name, an offset and a size.
#[cfg(test)]
type Field = (&'static str, usize, usize);

/// A field after `as` has that path in C. One whose name starts with `_` is not used.
macro_rules! structs {
    ($($name:ident { $($field:ident $(as $path:literal)?: $type:ty),* $(,)? })*) => {
        $(
            #[repr(C)]
            pub(crate) struct $name {
                $(pub $field: $type),*
            }
        )*
        #[cfg(test)]
        pub(crate) const STRUCTS: &[(&str, usize, &[Field])] = &[$((
            stringify!($name),
            size_of::<$name>(),
            &[$((
                [$($path,)? stringify!($field)][0],
                std::mem::offset_of!($name, $field),
                size_of::<$type>(),
            )),*],
        )),*];
    };
}

macro_rules! functions {
    ($table:ident { $(fn $name:ident($($argument:ty),*) -> $result:ty;)* }) => {
        pub(crate) struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $table {
            /// Each function's result and arguments.
            #[cfg(test)]
            pub(crate) const SIGNATURES: &[(&str, &str, &[&str])] =
                &[$((stringify!($name), stringify!($result), &[$(stringify!($argument)),*])),*];

            pub(crate) fn find_in(library: &'static Library) -> Result<Self> {
                Ok(Self {$(
                    // SAFETY: the type is the header's, and the library is never unloaded.
                    $name: *unsafe {
                        // Where a layout has changed, ROCm 5's function lives on with this suffix.
                        let first = library.get(concat!(stringify!($name), "R0000"));
                        first.or_else(|_| library.get(stringify!($name)))
                    }
                        .context(concat!("it has no ", stringify!($name)))?,
                )*})
            }
        }
    };
}

aliases! {
    hipStream_t, hipEvent_t, hipModule_t, hipFunction_t, hipGraph_t, hipGraphNode_t, hipGraphExec_t,
    hipGraphicsResource_t, hipTextureObject_t, hiprtcProgram = *mut c_void;
    hipDeviceAttribute_t, hipFunction_attribute, hipMemcpyKind, hipGLDeviceList, hiprtcResult = c_int;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct hipError_t(pub c_int);

/// Only ever a null pointer.
pub(crate) enum hipResourceViewDesc {}

constants! {
    hipSuccess: c_int = 0;
    hipErrorNoDevice: c_int = 100;
    hipErrorNotReady: c_int = 600;
    hipDeviceAttributeConcurrentManagedAccess: c_int = 9;
    hipDeviceAttributeMaxThreadsPerBlock: c_int = 56;
    hipDeviceAttributeMaxThreadsPerMultiProcessor: c_int = 57;
    hipDeviceAttributeMultiprocessorCount: c_int = 63;
    hipDeviceAttributeMaxSharedMemoryPerBlock: c_int = 74;
    hipDeviceAttributeWarpSize: c_int = 87;
    hipDeviceAttributeImageSupport: c_int = 10_014;
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: c_int = 1;
    HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: c_int = 3;
    HIP_FUNC_ATTRIBUTE_NUM_REGS: c_int = 4;
    hipMemcpyHostToDevice: c_int = 1;
    hipMemcpyDeviceToHost: c_int = 2;
    hipMemcpyDeviceToDevice: c_int = 3;
    hipStreamNonBlocking: c_uint = 1;
    hipHostMallocDefault: c_uint = 0;
    hipMemAttachGlobal: c_uint = 1;
    hipCpuDeviceId: c_int = -1;
    hipResourceTypePitch2D: c_int = 3;
    hipChannelFormatKindFloat: c_int = 2;
    hipAddressModeClamp: c_int = 1;
    hipFilterModePoint: c_int = 0;
    hipReadModeElementType: c_int = 0;
    hipGLDeviceListAll: c_int = 1;
    hipGraphicsRegisterFlagsWriteDiscard: c_uint = 2;
    HIPRTC_SUCCESS: c_int = 0;
}

structs! {
    // ROCm 5's layout, which later versions call hipDeviceProp_tR0000.
    hipDeviceProp_t {
        name: [u8; 256],
        totalGlobalMem: usize,
        _limits: [u8; 132],
        gcnArchName: [u8; 256],
        _features: [u8; 140],
    }
    hipKernelNodeParams {
        blockDim: [c_uint; 3],
        extra: *mut *mut c_void,
        func: *mut c_void,
        gridDim: [c_uint; 3],
        kernelParams: *mut *mut c_void,
        sharedMemBytes: c_uint,
    }
    hipChannelFormatDesc {
        x: c_int,
        y: c_int,
        z: c_int,
        w: c_int,
        f: c_int,
    }
    hipResourceDesc {
        resType: c_int,
        devPtr as "res.pitch2D.devPtr": *mut c_void,
        desc as "res.pitch2D.desc": hipChannelFormatDesc,
        width as "res.pitch2D.width": usize,
        height as "res.pitch2D.height": usize,
        pitchInBytes as "res.pitch2D.pitchInBytes": usize,
    }
    hipTextureDesc {
        addressMode: [c_int; 3],
        filterMode: c_int,
        readMode: c_int,
        _colour: [u32; 5],
        normalizedCoords: c_int,
        _mipmaps: [u32; 5],
    }
}

functions!(Hip {
    fn hipGetErrorString(hipError_t) -> *const c_char;
    fn hipRuntimeGetVersion(*mut c_int) -> hipError_t;
    fn hipGetDeviceCount(*mut c_int) -> hipError_t;
    fn hipSetDevice(c_int) -> hipError_t;
    fn hipGetDeviceProperties(*mut hipDeviceProp_t, c_int) -> hipError_t;
    fn hipDeviceGetAttribute(*mut c_int, hipDeviceAttribute_t, c_int) -> hipError_t;

    fn hipMemGetInfo(*mut usize, *mut usize) -> hipError_t;
    fn hipMalloc(*mut *mut c_void, usize) -> hipError_t;
    fn hipMallocManaged(*mut *mut c_void, usize, c_uint) -> hipError_t;
    fn hipFree(*mut c_void) -> hipError_t;
    fn hipHostMalloc(*mut *mut c_void, usize, c_uint) -> hipError_t;
    fn hipHostFree(*mut c_void) -> hipError_t;
    fn hipMemsetD8Async(*mut c_void, c_uchar, usize, hipStream_t) -> hipError_t;
    fn hipMemcpyAsync(*mut c_void, *const c_void, usize, hipMemcpyKind, hipStream_t) -> hipError_t;
    fn hipMemPrefetchAsync(*const c_void, usize, c_int, hipStream_t) -> hipError_t;
    fn hipCreateTextureObject(*mut hipTextureObject_t, *const hipResourceDesc, *const hipTextureDesc,
        *const hipResourceViewDesc) -> hipError_t;
    fn hipDestroyTextureObject(hipTextureObject_t) -> hipError_t;

    fn hipStreamCreateWithFlags(*mut hipStream_t, c_uint) -> hipError_t;
    fn hipStreamSynchronize(hipStream_t) -> hipError_t;
    fn hipStreamDestroy(hipStream_t) -> hipError_t;
    fn hipEventCreate(*mut hipEvent_t) -> hipError_t;
    fn hipEventRecord(hipEvent_t, hipStream_t) -> hipError_t;
    fn hipEventQuery(hipEvent_t) -> hipError_t;
    fn hipEventSynchronize(hipEvent_t) -> hipError_t;
    fn hipEventElapsedTime(*mut f32, hipEvent_t, hipEvent_t) -> hipError_t;
    fn hipEventDestroy(hipEvent_t) -> hipError_t;

    fn hipModuleLoadData(*mut hipModule_t, *const c_void) -> hipError_t;
    fn hipModuleUnload(hipModule_t) -> hipError_t;
    fn hipModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char) -> hipError_t;
    fn hipModuleGetGlobal(*mut *mut c_void, *mut usize, hipModule_t, *const c_char) -> hipError_t;
    fn hipModuleLaunchKernel(hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint,
        hipStream_t, *mut *mut c_void, *mut *mut c_void) -> hipError_t;
    fn hipFuncGetAttribute(*mut c_int, hipFunction_attribute, hipFunction_t) -> hipError_t;
    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, hipFunction_t, c_int, usize)
        -> hipError_t;

    fn hipGraphCreate(*mut hipGraph_t, c_uint) -> hipError_t;
    fn hipGraphAddKernelNode(*mut hipGraphNode_t, hipGraph_t, *const hipGraphNode_t, usize,
        *const hipKernelNodeParams) -> hipError_t;
    fn hipGraphInstantiate(*mut hipGraphExec_t, hipGraph_t, *mut hipGraphNode_t, *mut c_char, usize)
        -> hipError_t;
    fn hipGraphDestroy(hipGraph_t) -> hipError_t;
    fn hipGraphLaunch(hipGraphExec_t, hipStream_t) -> hipError_t;
    fn hipGraphExecDestroy(hipGraphExec_t) -> hipError_t;

    fn hipGLGetDevices(*mut c_uint, *mut c_int, c_uint, hipGLDeviceList) -> hipError_t;
    fn hipGraphicsGLRegisterBuffer(*mut hipGraphicsResource_t, c_uint, c_uint) -> hipError_t;
    fn hipGraphicsMapResources(c_int, *mut hipGraphicsResource_t, hipStream_t) -> hipError_t;
    fn hipGraphicsResourceGetMappedPointer(*mut *mut c_void, *mut usize, hipGraphicsResource_t)
        -> hipError_t;
    fn hipGraphicsUnmapResources(c_int, *mut hipGraphicsResource_t, hipStream_t) -> hipError_t;
    fn hipGraphicsUnregisterResource(hipGraphicsResource_t) -> hipError_t;
});

functions!(Hiprtc {
    fn hiprtcCreateProgram(*mut hiprtcProgram, *const c_char, *const c_char, c_int,
        *mut *const c_char, *mut *const c_char) -> hiprtcResult;
    fn hiprtcCompileProgram(hiprtcProgram, c_int, *mut *const c_char) -> hiprtcResult;
    fn hiprtcGetProgramLogSize(hiprtcProgram, *mut usize) -> hiprtcResult;
    fn hiprtcGetProgramLog(hiprtcProgram, *mut c_char) -> hiprtcResult;
    fn hiprtcGetCodeSize(hiprtcProgram, *mut usize) -> hiprtcResult;
    fn hiprtcGetCode(hiprtcProgram, *mut c_char) -> hiprtcResult;
    fn hiprtcDestroyProgram(*mut hiprtcProgram) -> hiprtcResult;
});
