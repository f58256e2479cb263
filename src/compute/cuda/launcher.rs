//! Submitting batches: launch by launch at first, and as a graph once a batch recurs.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::Result;
use cudarc::driver::sys;

use super::error::{Checked, fetch};
use super::modules::Modules;
use crate::compute::batch::Batch;

/// Distinct batches that are remembered, with their graphs.
const REMEMBERED: usize = 24;

/// Every method needs the context to be current.
#[derive(Default)]
pub struct Launcher {
    /// Most recently used last.
    recent: VecDeque<(u128, Option<Graph>)>,
    pub modules: Modules,
}

impl Launcher {
    /// # Safety
    /// The addresses in the batch's arguments must be alive.
    pub unsafe fn run(&mut self, batch: &Batch, stream: sys::CUstream) -> Result<()> {
        // A graph is found by the bytes of its arguments, so it touches only what this batch would.
        let graph = if batch.len() > 1 {
            self.graph_for(batch)?
        } else {
            None
        };
        if let Some(graph) = graph {
            // SAFETY: see above.
            return unsafe { sys::cuGraphLaunch(graph, stream) }
                .during("launching a graph of kernels");
        }
        for launch in batch.launches() {
            let function = self
                .modules
                .function(launch.kernel, launch.shape.shared_bytes)?;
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
                    stream,
                    arguments.as_mut_ptr(),
                    null_mut(),
                )
            }
            .during(format_args!("launching {}", launch.kernel.name))?;
        }
        Ok(())
    }

    /// None the first time that a batch is seen.
    fn graph_for(&mut self, batch: &Batch) -> Result<Option<sys::CUgraphExec>> {
        let fingerprint = batch.fingerprint();
        let position = self
            .recent
            .iter()
            .position(|(known, _)| *known == fingerprint);
        let graph = match position.and_then(|position| self.recent.remove(position)) {
            Some((_, None)) => Some(Graph::build(batch, &mut self.modules)?),
            Some((_, graph)) => graph,
            None => None,
        };
        let executable = graph.as_ref().map(|graph| graph.0);
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back((fingerprint, graph));
        Ok(executable)
    }
}

struct Graph(sys::CUgraphExec);

impl Graph {
    /// Adds the nodes one by one, as capturing a stream would restrict what other threads may do.
    fn build(batch: &Batch, modules: &mut Modules) -> Result<Self> {
        const DOING: &str = "building a graph of kernels";
        // SAFETY: the driver copies each node's parameters, for which all zeros is a valid start,
        // and an executable graph does not depend on the graph that it was made from.
        unsafe {
            let graph = fetch(DOING, |out| sys::cuGraphCreate(out, 0))?;
            let mut before: Option<sys::CUgraphNode> = None;
            let added = batch.launches().try_for_each(|launch| {
                let mut arguments = [launch.arguments.as_ptr() as *mut c_void];
                let node = sys::CUDA_KERNEL_NODE_PARAMS {
                    func: modules.function(launch.kernel, launch.shape.shared_bytes)?,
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
            executable.map(Self)
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a graph that is in flight until it has finished.
        unsafe { sys::cuGraphExecDestroy(self.0) };
    }
}
