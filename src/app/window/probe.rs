//! Whether interop works here, found with a window that is never shown.

use anyhow::{Result, anyhow, bail};
use swarmfloor_compute::{Chosen, Device};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowId};

use super::surface::{self, Surface};
use crate::render::Interop;

/// What draws the window if kernels can write its buffers, and otherwise why they cannot.
pub fn interop() -> Result<String> {
    let device = Chosen::open(None)?.device;
    if !device.is_gpu() {
        bail!("there is no GPU back end");
    }
    let mut probe = Probe {
        device,
        finding: Err(anyhow!("no window opened")),
    };
    surface::connect()?.run_app(&mut probe)?;
    probe.finding
}

struct Probe {
    device: Device,
    finding: Result<String>,
}

impl ApplicationHandler for Probe {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let hidden = Window::default_attributes().with_visible(false);
        self.finding = Surface::open(event_loop, hidden, false).and_then(|surface| {
            let renderer = surface.display.get_opengl_renderer_string();
            match Interop::probe(&surface.display, &self.device) {
                Interop::On => Ok(format!("kernels write the GL buffers of {renderer}")),
                Interop::Off(reason) => bail!("OpenGL runs on {renderer}: {reason}"),
            }
        });
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
