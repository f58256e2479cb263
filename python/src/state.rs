//! The DLPack protocol.
#![allow(unsafe_code, reason = "a capsule holds a raw tensor")]

use std::ffi::CStr;
use std::ptr::NonNull;

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use swarmfloor::DlpackTensor;

/// A consumer renames the capsule when it takes the tensor.
const UNUSED: &CStr = c"dltensor";

/// A copy of the state that stays on the device, for `from_dlpack` of torch, CuPy, JAX or NumPy.
///
/// It is complete on every stream. Later steps do not change it, and it outlives its simulation.
#[pyclass(frozen, module = "swarmfloor")]
pub(crate) struct DeviceState(pub(crate) swarmfloor::DeviceState);

#[pymethods]
impl DeviceState {
    /// Its rows and its columns.
    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape().into()
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        self.0.dlpack_device().into()
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<Bound<'py, PyAny>>,
        max_version: Option<(i32, i32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // Nothing is pending that a stream could wait for, and every version takes this capsule.
        let _ = (stream, max_version);
        if copy == Some(true) || dl_device.is_some_and(|to| to != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err(
                "the state is shared where it is; copy the result, or use state()",
            ));
        }
        let tensor = self.0.to_dlpack().into_raw();
        // SAFETY: the tensor lives until its consumer or `release` deletes it.
        unsafe { PyCapsule::new_with_pointer_and_destructor(py, tensor, UNUSED, Some(release)) }
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

unsafe extern "C" fn release(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes a live capsule, which still owns its tensor if it has that name.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, UNUSED.as_ptr()) != 0 {
            let tensor = NonNull::new(ffi::PyCapsule_GetPointer(capsule, UNUSED.as_ptr()));
            drop(tensor.map(|tensor| DlpackTensor::from_raw(tensor)));
        }
    }
}
