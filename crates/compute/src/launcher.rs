//! How every GPU back end submits batches: modules loaded when they are first needed, launch by
//! launch at first, and as a graph once a batch recurs.

use std::collections::{HashMap, VecDeque};
use std::ffi::{CStr, CString};

use anyhow::{Result, ensure};
use swarmfloor_kernels::abi::Kernel;

use super::batch::{Batch, Launch};

/// Distinct batches that are remembered, with their graphs.
const REMEMBERED: usize = 24;

/// A vendor's calls for one stream. Every method needs the device to be current on this thread,
/// and the unsafe ones need handles that this driver made and has not released.
pub(crate) trait Driver {
    type Module: Copy;
    type Function: Copy;
    type Graph: Copy;

    fn load(&self, module: &'static str) -> Result<Self::Module>;
    unsafe fn unload(&self, module: Self::Module);
    unsafe fn function(&self, module: Self::Module, name: &CStr) -> Result<Self::Function>;
    /// An array's address and its size in bytes.
    unsafe fn array(&self, module: Self::Module, name: &CStr) -> Result<(u64, usize)>;
    /// Lets the function be launched with this much shared memory.
    unsafe fn allow_shared(&self, function: Self::Function, bytes: u32) -> Result<()>;

    unsafe fn launch(&self, function: Self::Function, launch: Launch<'_>) -> Result<()>;

    fn has_graphs(&self) -> bool;
    /// A graph that runs these one after another.
    unsafe fn chain(&self, launches: &[(Self::Function, Launch<'_>)]) -> Result<Self::Graph>;
    unsafe fn replay(&self, graph: Self::Graph) -> Result<()>;
    /// The graph may still be running.
    unsafe fn discard(&self, graph: Self::Graph);
}

/// Every method needs the device to be current, and dropping it needs the stream to have finished.
pub(crate) struct Launcher<D: Driver> {
    modules: HashMap<&'static str, D::Module>,
    /// Each kernel, with the shared memory that it may be launched with.
    functions: HashMap<&'static str, (D::Function, u32)>,
    /// Most recently used last.
    recent: VecDeque<(u128, Option<D::Graph>)>,
    pub driver: D,
}

impl<D: Driver> Launcher<D> {
    pub(crate) fn new(driver: D) -> Self {
        Self {
            modules: HashMap::new(),
            functions: HashMap::new(),
            recent: VecDeque::new(),
            driver,
        }
    }

    pub(crate) fn module(&mut self, name: &'static str) -> Result<D::Module> {
        if let Some(&module) = self.modules.get(name) {
            return Ok(module);
        }
        let module = self.driver.load(name)?;
        self.modules.insert(name, module);
        Ok(module)
    }

    pub(crate) fn function(
        &mut self,
        kernel: &'static Kernel,
        shared_bytes: u32,
    ) -> Result<D::Function> {
        let name = kernel.name;
        let function = match self.functions.get(name) {
            Some(&(function, allowed)) if shared_bytes <= allowed => return Ok(function),
            Some(&(function, _)) => function,
            None => {
                let module = self.module(kernel.module)?;
                // SAFETY: modules stay loaded until this is dropped.
                unsafe { self.driver.function(module, &CString::new(name)?)? }
            }
        };
        // SAFETY: as above.
        unsafe { self.driver.allow_shared(function, shared_bytes)? };
        self.functions.insert(name, (function, shared_bytes));
        Ok(function)
    }

    /// The address of a module's array, which must hold at least `bytes`.
    pub(crate) fn array(&mut self, module: &'static str, name: &str, bytes: usize) -> Result<u64> {
        let module = self.module(module)?;
        // SAFETY: modules stay loaded until this is dropped.
        let (address, size) = unsafe { self.driver.array(module, &CString::new(name)?)? };
        ensure!(
            bytes <= size,
            "{bytes} bytes do not fit in {name}, which has {size}"
        );
        Ok(address)
    }

    /// # Safety
    /// The addresses in the batch's arguments must be alive.
    pub(crate) unsafe fn run(&mut self, batch: &Batch) -> Result<()> {
        if batch.len() > 1
            && self.driver.has_graphs()
            && let Some(graph) = self.graph_for(batch)?
        {
            // SAFETY: a graph is found by the bytes of its arguments, so it touches only what this
            // batch would.
            return unsafe { self.driver.replay(graph) };
        }
        batch.launches().try_for_each(|launch| {
            let function = self.function(launch.kernel, launch.shape.shared_bytes)?;
            // SAFETY: passed on from the caller.
            unsafe { self.driver.launch(function, launch) }
        })
    }

    /// None the first time that a batch is seen.
    fn graph_for(&mut self, batch: &Batch) -> Result<Option<D::Graph>> {
        let fingerprint = batch.fingerprint();
        let position = self
            .recent
            .iter()
            .position(|(known, _)| *known == fingerprint);
        let graph = match position.and_then(|position| self.recent.remove(position)) {
            Some((_, None)) => Some(self.chain(batch)?),
            Some((_, graph)) => graph,
            None => None,
        };
        if self.recent.len() == REMEMBERED
            && let Some((_, Some(oldest))) = self.recent.pop_front()
        {
            // SAFETY: `recent` owned it.
            unsafe { self.driver.discard(oldest) };
        }
        self.recent.push_back((fingerprint, graph));
        Ok(graph)
    }

    fn chain(&mut self, batch: &Batch) -> Result<D::Graph> {
        let launches = batch
            .launches()
            .map(|launch| {
                Ok((
                    self.function(launch.kernel, launch.shape.shared_bytes)?,
                    launch,
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        // SAFETY: the functions' modules are loaded.
        unsafe { self.driver.chain(&launches) }
    }
}

impl<D: Driver> Drop for Launcher<D> {
    fn drop(&mut self) {
        // SAFETY: this owns them, and the stream that used them has finished.
        unsafe {
            for graph in self.recent.iter().filter_map(|(_, graph)| *graph) {
                self.driver.discard(graph);
            }
            for &module in self.modules.values() {
                self.driver.unload(module);
            }
        }
    }
}
