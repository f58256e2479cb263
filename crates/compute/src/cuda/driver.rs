//! Loading the embedded PTX, and launching it on a stream.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result};
use cudarc::driver::sys::{self, CUfunction, CUfunction_attribute, CUgraphExec, CUmodule};

use crate::batch::Launch;
use crate::launcher::Driver;
use crate::status::{Checked, fetch};

/// A kernel must opt in to more shared memory than this.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

pub(crate) struct CudaDriver {
    pub stream: sys::CUstream,
}

impl Driver for CudaDriver {
    type Module = CUmodule;
    type Function = CUfunction;
    type Graph = CUgraphExec;

    fn load(&self, module: &'static str) -> Result<CUmodule> {
        let ptx = swarmfloor_kernels::ptx(module).context("unknown kernel module")?;
        // SAFETY: the build script ends the text with a NUL.
        unsafe {
            fetch(format_args!("loading the {module} kernels"), |out| {
                sys::cuModuleLoadData(out, ptx.as_ptr().cast())
            })
        }
    }

    unsafe fn unload(&self, module: CUmodule) {
        // SAFETY: passed on from the caller.
        unsafe { sys::cuModuleUnload(module) };
    }

    unsafe fn function(&self, module: CUmodule, name: &CStr) -> Result<CUfunction> {
        // SAFETY: the module is loaded, and the name outlives the call.
        unsafe {
            fetch(format_args!("looking for {name:?}"), |out| {
                sys::cuModuleGetFunction(out, module, name.as_ptr())
            })
        }
    }

    unsafe fn array(&self, module: CUmodule, name: &CStr) -> Result<(u64, usize)> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the module is loaded, and the pointers are to live values.
        unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, module, name.as_ptr()) }
            .during(format_args!("looking for {name:?}"))?;
        Ok((address, size))
    }

    unsafe fn allow_shared(&self, function: CUfunction, bytes: u32) -> Result<()> {
        if bytes <= DEFAULT_SHARED_BYTES {
            return Ok(());
        }
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        unsafe { sys::cuFuncSetAttribute(function, limit, bytes as i32) }.during(format_args!(
            "giving a kernel {bytes} bytes of shared memory"
        ))
    }

    unsafe fn launch(&self, function: CUfunction, launch: Launch<'_>) -> Result<()> {
        let [across, down] = launch.shape.blocks;
        let mut arguments = [launch.arguments.as_ptr() as *mut c_void];
        let (block, shared) = (launch.kernel.block, launch.shape.shared_bytes);
        // SAFETY: the kernel takes one struct, which the driver copies before it returns.
        unsafe {
            sys::cuLaunchKernel(
                function,
                across,
                down,
                1,
                block,
                1,
                1,
                shared,
                self.stream,
                arguments.as_mut_ptr(),
                null_mut(),
            )
        }
        .during(format_args!("launching {}", launch.kernel.name))
    }

    fn has_graphs(&self) -> bool {
        true
    }

    /// Adds the nodes one by one, as capturing a stream would restrict what other threads may do.
    unsafe fn chain(&self, launches: &[(CUfunction, Launch<'_>)]) -> Result<CUgraphExec> {
        const DOING: &str = "building a graph of kernels";
        // SAFETY: the driver copies each node's parameters, for which all zeros is a valid start,
        // and an executable graph does not depend on the graph that it was made from.
        unsafe {
            let graph = fetch(DOING, |out| sys::cuGraphCreate(out, 0))?;
            let mut before: Option<sys::CUgraphNode> = None;
            let added = launches.iter().try_for_each(|&(function, launch)| {
                let mut arguments = [launch.arguments.as_ptr() as *mut c_void];
                let node = sys::CUDA_KERNEL_NODE_PARAMS {
                    func: function,
                    gridDimX: launch.shape.blocks[0],
                    gridDimY: launch.shape.blocks[1],
                    gridDimZ: 1,
                    blockDimX: launch.kernel.block,
                    blockDimY: 1,
                    blockDimZ: 1,
                    sharedMemBytes: launch.shape.shared_bytes,
                    kernelParams: arguments.as_mut_ptr(),
                    ..std::mem::zeroed()
                };
                let after = before.as_slice();
                let first = after.first().map_or(std::ptr::null(), std::ptr::from_ref);
                before = Some(fetch(DOING, |out| {
                    sys::cuGraphAddKernelNode_v2(out, graph, first, after.len(), &node)
                })?);
                anyhow::Ok(())
            });
            let executable = added
                .and_then(|()| fetch(DOING, |out| sys::cuGraphInstantiateWithFlags(out, graph, 0)));
            sys::cuGraphDestroy(graph).during(DOING)?;
            executable
        }
    }

    unsafe fn replay(&self, graph: CUgraphExec) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { sys::cuGraphLaunch(graph, self.stream) }.during("launching a graph of kernels")
    }

    unsafe fn discard(&self, graph: CUgraphExec) {
        // SAFETY: the driver keeps a graph that is in flight until it has finished.
        unsafe { sys::cuGraphExecDestroy(graph) };
    }
}
