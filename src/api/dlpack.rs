//! DLPack's unversioned `DLManagedTensor`, which every consumer takes.
#![allow(unsafe_code, reason = "it hands memory to foreign code")]

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use swarmfloor_compute::BackendName;

use super::state::DeviceState;

const CPU: i32 = 1;
const CUDA: i32 = 2;
const ROCM: i32 = 10;
const FLOAT: u8 = 2;

/// A `DLManagedTensor` with its `DLTensor` written out, and then what it points to and keeps alive.
#[repr(C)]
struct Managed {
    data: *mut c_void,
    device: [i32; 2],
    dimensions: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *mut i64,
    strides: *mut i64,
    byte_offset: u64,
    manager: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Managed),
    shape_and_strides: [i64; 4],
    state: DeviceState,
}

unsafe extern "C" fn delete(managed: *mut Managed) {
    // SAFETY: it came from `Box::into_raw`, and DLPack has a tensor deleted once.
    drop(unsafe { Box::from_raw(managed) });
}

/// An owned `DLManagedTensor`, which keeps its [`DeviceState`] alive.
#[derive(Debug)]
pub struct DlpackTensor(NonNull<Managed>);

impl DlpackTensor {
    pub(super) fn new(state: DeviceState) -> Self {
        let [rows, columns] = state.shape().map(|side| side as i64);
        let managed = Box::into_raw(Box::new(Managed {
            data: state.0.values.address() as *mut c_void,
            device: Self::device_of(&state),
            dimensions: 2,
            code: FLOAT,
            bits: 64,
            lanes: 1,
            shape: ptr::null_mut(),
            strides: ptr::null_mut(),
            byte_offset: 0,
            manager: ptr::null_mut(),
            deleter: delete,
            shape_and_strides: [rows, columns, columns, 1],
            state,
        }));
        // SAFETY: the box is alive, and does not move again.
        unsafe {
            let numbers = (&raw mut (*managed).shape_and_strides).cast::<i64>();
            ((*managed).shape, (*managed).strides) = (numbers, numbers.add(2));
            Self(NonNull::new_unchecked(managed))
        }
    }

    pub(super) fn device_of(state: &DeviceState) -> [i32; 2] {
        match state.0.values.device().info().backend {
            BackendName::Cuda => [CUDA, 0],
            BackendName::Hip => [ROCM, 0],
            BackendName::Cpu => [CPU, 0],
        }
    }

    /// The `DLManagedTensor*`. Its consumer must call its deleter once, on any thread.
    pub fn into_raw(self) -> NonNull<c_void> {
        std::mem::ManuallyDrop::new(self).0.cast()
    }

    /// Takes back a tensor that found no consumer.
    ///
    /// # Safety
    /// It must have come from [`Self::into_raw`], and nothing else may delete it.
    pub unsafe fn from_raw(tensor: NonNull<c_void>) -> Self {
        Self(tensor.cast())
    }
}

impl Drop for DlpackTensor {
    fn drop(&mut self) {
        // SAFETY: this owns the tensor.
        unsafe { delete(self.0.as_ptr()) }
    }
}
