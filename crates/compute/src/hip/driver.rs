//! Loading compiled modules, and launching them on a stream.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use anyhow::Result;

use super::api::{
    self, Hip, hipFunction_t, hipGraphExec_t, hipGraphNode_t, hipModule_t, hipStream_t,
};
use super::card::Card;
use crate::batch::Launch;
use crate::launcher::Driver;
use crate::status::{Checked, fetch};

/// Owns its stream.
pub(crate) struct HipDriver {
    pub stream: hipStream_t,
    pub card: Arc<Card>,
    hip: &'static Hip,
}

impl HipDriver {
    pub(crate) fn new(card: Arc<Card>) -> Result<Self> {
        let hip = card.bind()?;
        // SAFETY: the call writes one handle.
        let stream = unsafe {
            fetch("creating a stream", |out| {
                (hip.hipStreamCreateWithFlags)(out, api::hipStreamNonBlocking)
            })?
        };
        Ok(Self { stream, card, hip })
    }
}

impl Drop for HipDriver {
    fn drop(&mut self) {
        // SAFETY: this owns the stream.
        unsafe { (self.hip.hipStreamDestroy)(self.stream) };
    }
}

impl Driver for HipDriver {
    type Module = hipModule_t;
    type Function = hipFunction_t;
    type Graph = hipGraphExec_t;

    fn load(&self, module: &'static str) -> Result<hipModule_t> {
        let code = self.card.code(module)?;
        // SAFETY: it is a whole code object, which the card keeps.
        unsafe {
            fetch(format_args!("loading the {module} kernels"), |out| {
                (self.hip.hipModuleLoadData)(out, code.as_ptr().cast())
            })
        }
    }

    unsafe fn unload(&self, module: hipModule_t) {
        // SAFETY: passed on from the caller.
        unsafe { (self.hip.hipModuleUnload)(module) };
    }

    unsafe fn function(&self, module: hipModule_t, name: &CStr) -> Result<hipFunction_t> {
        // SAFETY: the module is loaded, and the name outlives the call.
        unsafe {
            fetch(format_args!("looking for {name:?}"), |out| {
                (self.hip.hipModuleGetFunction)(out, module, name.as_ptr())
            })
        }
    }

    unsafe fn array(&self, module: hipModule_t, name: &CStr) -> Result<(u64, usize)> {
        let (mut address, mut size) = (null_mut(), 0);
        // SAFETY: the module is loaded, and the pointers are to live values.
        unsafe { (self.hip.hipModuleGetGlobal)(&mut address, &mut size, module, name.as_ptr()) }
            .during(format_args!("looking for {name:?}"))?;
        Ok((address as u64, size))
    }

    /// A kernel may use all of an AMD card's shared memory without asking.
    unsafe fn allow_shared(&self, _function: hipFunction_t, _bytes: u32) -> Result<()> {
        Ok(())
    }

    unsafe fn launch(&self, function: hipFunction_t, launch: Launch<'_>) -> Result<()> {
        let Launch {
            kernel,
            shape,
            arguments,
        } = launch;
        // SAFETY: the kernel takes one struct, which the runtime copies before it returns.
        unsafe {
            (self.hip.hipModuleLaunchKernel)(
                function,
                shape.blocks[0],
                shape.blocks[1],
                1,
                kernel.block,
                1,
                1,
                shape.shared_bytes,
                self.stream,
                &mut (arguments.as_ptr() as *mut c_void),
                null_mut(),
            )
        }
        .during(format_args!("launching {}", kernel.name))
    }

    /// The graphs of early ROCm 5 take only kernels that were linked into the program.
    fn has_graphs(&self) -> bool {
        self.card.runtime.version >= 6
    }

    unsafe fn chain(&self, launches: &[(hipFunction_t, Launch<'_>)]) -> Result<hipGraphExec_t> {
        const DOING: &str = "building a graph of kernels";
        let hip = self.hip;
        // SAFETY: the runtime copies each node's parameters, and an executable graph has its own
        // copy of the nodes.
        unsafe {
            let graph = fetch(DOING, |out| (hip.hipGraphCreate)(out, 0))?;
            let last = launches.iter().try_fold(
                None,
                |before: Option<hipGraphNode_t>, (function, launch)| {
                    let mut arguments = launch.arguments.as_ptr() as *mut c_void;
                    let node = api::hipKernelNodeParams {
                        func: *function,
                        gridDim: [launch.shape.blocks[0], launch.shape.blocks[1], 1],
                        blockDim: [launch.kernel.block, 1, 1],
                        sharedMemBytes: launch.shape.shared_bytes,
                        kernelParams: &mut arguments,
                        extra: null_mut(),
                    };
                    let (after, count) = before
                        .as_ref()
                        .map_or((null(), 0), |node| (&raw const *node, 1));
                    fetch(DOING, |out| {
                        (hip.hipGraphAddKernelNode)(out, graph, after, count, &node)
                    })
                    .map(Some)
                },
            );
            let executable = last.and_then(|_| {
                fetch(DOING, |out| {
                    (hip.hipGraphInstantiate)(out, graph, null_mut(), null_mut(), 0)
                })
            });
            (hip.hipGraphDestroy)(graph).during(DOING)?;
            executable
        }
    }

    unsafe fn replay(&self, graph: hipGraphExec_t) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { (self.hip.hipGraphLaunch)(graph, self.stream) }
            .during("launching a graph of kernels")
    }

    unsafe fn discard(&self, graph: hipGraphExec_t) {
        // SAFETY: HIP does not promise to keep a graph that is in flight, so this waits for it.
        unsafe {
            (self.hip.hipStreamSynchronize)(self.stream);
            (self.hip.hipGraphExecDestroy)(graph);
        }
    }
}
