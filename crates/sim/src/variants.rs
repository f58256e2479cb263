//! Choosing among a scene's kernels for one job by its `variant` parameter.

use anyhow::{Result, ensure};
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::Kernel;

/// Each variant's name, value and kernel.
pub struct Variants<V: 'static>(pub &'static [(&'static str, V, &'static Kernel)]);

impl<V: Copy> Variants<V> {
    /// The names of those that the device can run.
    pub fn available(&self, device: &Device) -> Vec<&'static str> {
        let runnable = self.0.iter().filter(|(.., kernel)| device.can_run(kernel));
        runnable.map(|(name, ..)| *name).collect()
    }

    /// The variant of that name, or for `auto` the `fastest`.
    pub fn choose(&self, name: &str, device: &Device, fastest: V) -> Result<V> {
        let Some(&(_, variant, _)) = self.0.iter().find(|(known, ..)| *known == name) else {
            return Ok(fastest);
        };
        let available = self.available(device);
        ensure!(
            available.contains(&name),
            "variant={name} needs a GPU; the CPU runs {}",
            available.join(", ")
        );
        Ok(variant)
    }
}
