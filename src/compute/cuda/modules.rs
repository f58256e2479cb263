//! Loading the embedded PTX, a module at a time and only when it is needed.

use std::collections::HashMap;
use std::ffi::CString;

use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{self, CUfunction_attribute};

use super::error::{Checked, fetch};
use crate::abi::Kernel;

const PTX: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/ptx.rs"));

/// A kernel must opt in to more shared memory than this.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

/// Every method needs the context to be current.
#[derive(Default)]
pub struct Modules {
    modules: HashMap<&'static str, sys::CUmodule>,
    /// Each kernel, with the shared memory that it may be launched with.
    functions: HashMap<&'static str, (sys::CUfunction, u32)>,
}

impl Modules {
    pub fn module(&mut self, name: &'static str) -> Result<sys::CUmodule> {
        if let Some(&module) = self.modules.get(name) {
            return Ok(module);
        }
        let (_, ptx) = PTX
            .iter()
            .find(|(known, _)| *known == name)
            .context("unknown kernel module")?;
        // SAFETY: the build script ends the text with a NUL.
        let module = unsafe {
            fetch(format_args!("loading the {name} kernels"), |out| {
                sys::cuModuleLoadData(out, ptx.as_ptr().cast())
            })?
        };
        self.modules.insert(name, module);
        Ok(module)
    }

    pub fn function(
        &mut self,
        kernel: &'static Kernel,
        shared_bytes: u32,
    ) -> Result<sys::CUfunction> {
        let name = kernel.name;
        if !self.functions.contains_key(name) {
            let (module, symbol) = (self.module(kernel.module)?, CString::new(name)?);
            // SAFETY: the module is loaded, and the name outlives the call.
            let function = unsafe {
                fetch(format_args!("looking for {name}"), |out| {
                    sys::cuModuleGetFunction(out, module, symbol.as_ptr())
                })?
            };
            self.functions
                .insert(name, (function, DEFAULT_SHARED_BYTES));
        }
        let (function, allowed) = self.functions[name];
        if shared_bytes > allowed {
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function's module is loaded.
            unsafe { sys::cuFuncSetAttribute(function, limit, shared_bytes as i32) }.during(
                format_args!("giving {name} {shared_bytes} bytes of shared memory"),
            )?;
            self.functions.insert(name, (function, shared_bytes));
        }
        Ok(function)
    }

    /// The address of a module's array, which must hold at least `bytes`.
    pub fn symbol(&mut self, module: &'static str, name: &str, bytes: usize) -> Result<u64> {
        let (module, symbol) = (self.module(module)?, CString::new(name)?);
        let (mut address, mut size) = (0, 0);
        // SAFETY: the module is loaded, and the pointers are to live values.
        unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, module, symbol.as_ptr()) }
            .during(format_args!("looking for {name}"))?;
        ensure!(
            bytes <= size,
            "{bytes} bytes do not fit in {name}, which has {size}"
        );
        Ok(address)
    }
}

impl Drop for Modules {
    fn drop(&mut self) {
        for &module in self.modules.values() {
            // SAFETY: the stream that used them has finished.
            unsafe { sys::cuModuleUnload(module) };
        }
    }
}
