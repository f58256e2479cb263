//! The way from kernels to shaders: a GL buffer that they write directly, or else a copy.

use anyhow::{Context, Result};
use bytemuck::Pod;
use glium::GlObject;
use glium::texture::buffer_texture::{BufferTexture, BufferTextureType, TextureBufferContent};
use swarmfloor_compute::{Buffer, Device, Output, Readback, SharedBuffer, TraceRange};

use super::Display;

/// Items that kernels write as `T` and shaders read as `Texel`.
pub struct Feed<T, Texel: Copy>
where
    [Texel]: glium::buffer::Content,
{
    /// First, so that it is unregistered before the GL buffer goes.
    route: Route<T>,
    pub texture: BufferTexture<Texel>,
    device: Device,
    len: usize,
}

enum Route<T> {
    Shared(SharedBuffer),
    Copied {
        buffer: Buffer<T>,
        readback: Readback<T>,
        filled: bool,
    },
}

/// Whether kernels write GL buffers, and if not why not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interop {
    On,
    Off(String),
}

impl Interop {
    /// Finds out by registering a buffer.
    pub fn probe(display: &Display, device: &Device) -> Self {
        let mut interop = Self::On;
        match Feed::<u32, [u8; 4]>::new(display, device, 1, &mut interop) {
            Ok(_) => interop,
            Err(error) => Self::Off(format!("{error:#}")),
        }
    }
}

impl<T: Pod, Texel: Pod + TextureBufferContent> Feed<T, Texel> {
    /// Turns `interop` off if the buffer cannot be registered.
    pub fn new(
        display: &Display,
        device: &Device,
        len: usize,
        interop: &mut Interop,
    ) -> Result<Self> {
        const FAILED: &str = "cannot make a GL buffer for the agents";
        let device = device.clone();
        if *interop == Interop::On {
            // A buffer that the host cannot map stays in the GPU's memory.
            let texture = BufferTexture::empty_immutable(display, len, BufferTextureType::Float)
                .context(FAILED)?;
            match SharedBuffer::register(&device, texture.get_id()) {
                Ok(shared) => {
                    return Ok(Self {
                        route: Route::Shared(shared),
                        texture,
                        device,
                        len,
                    });
                }
                Err(error) => *interop = Interop::Off(format!("{error:#}")),
            }
        }
        let route = Route::Copied {
            buffer: device.zeros(len, "drawing")?,
            readback: Readback::new(&device, len)?,
            filled: false,
        };
        let texture =
            BufferTexture::empty(display, len, BufferTextureType::Float).context(FAILED)?;
        Ok(Self {
            route,
            texture,
            device,
            len,
        })
    }

    pub fn suits(&self, device: &Device, len: usize) -> bool {
        self.device.is_same_stream(device) && self.len == len
    }

    /// Lets `write` queue the kernels that fill it. A copy from a GPU is drawn a frame later, and
    /// `write` is skipped while one is on its way; only the first is waited for.
    pub fn write(&mut self, write: impl FnOnce(Output<'_, T>) -> Result<()>) -> Result<()> {
        let _range = TraceRange::new("pack");
        let (buffer, readback, filled) = match &mut self.route {
            Route::Shared(shared) => return shared.write(self.len, write),
            Route::Copied {
                buffer,
                readback,
                filled,
            } => (buffer, readback, filled),
        };
        let mut arrived = readback.poll()?.is_some();
        if readback.is_idle() {
            write(buffer.lend())?;
            readback.request(buffer)?;
            if !std::mem::replace(filled, true) {
                self.device.synchronize()?;
            }
            arrived |= readback.poll()?.is_some();
        }
        if arrived {
            self.texture.write(bytemuck::cast_slice(readback.latest()));
        }
        Ok(())
    }
}
