//! The lab's previews: painted by a kernel into a GL buffer, and shown by egui as textures.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::Result;
use egui::{TextureId, TextureOptions};
use egui_glium::Painter;
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{MipmapsOption, SrgbFormat, SrgbTexture2d};
use glium::uniform;
use swarmfloor_base::cache::kept;
use swarmfloor_compute::{Buffer, Device, Mark};
use swarmfloor_draw::palette::Palette;
use swarmfloor_lab::preview::Pane;

use super::feed::Feed;
use super::gl::{self, Pass, shader};
use super::{Display, Interop};

pub struct Panes {
    display: Display,
    device: Device,
    pass: Pass,
    greys: Buffer<u32>,
    heat: Buffer<u32>,
    screens: [Option<Screen>; 2],
    /// An image must outlive the kernel that reads it.
    being_read: VecDeque<(Mark, Pane)>,
}

struct Screen {
    feed: Feed<u32, [u8; 4]>,
    texture: Rc<SrgbTexture2d>,
    painted: Option<Pane>,
}

/// What egui calls the texture of a pane. It counts its own from zero.
pub fn pane_texture(index: usize) -> TextureId {
    TextureId::User(u64::MAX - index as u64)
}

impl Panes {
    pub fn new(display: &Display, device: &Device) -> Result<Self> {
        let device = device.fork_named("preview panes")?;
        let upload =
            |colours: [[u8; 4]; 256]| device.upload(&colours.map(u32::from_le_bytes), "colours");
        Ok(Self {
            display: display.clone(),
            pass: Pass::cover(shader!("image.frag")).opaque(),
            greys: upload(std::array::from_fn(|grey| {
                [grey as u8, grey as u8, grey as u8, 255]
            }))?,
            heat: upload(Palette::heat().colours)?,
            device,
            screens: [None, None],
            being_read: VecDeque::new(),
        })
    }

    pub fn paint(
        &mut self,
        panes: &[Pane],
        mut interop: Interop,
        painter: &mut Painter,
    ) -> Result<()> {
        while self
            .being_read
            .front()
            .map_or(Ok(false), |(mark, _)| mark.is_reached())?
        {
            self.being_read.pop_front();
        }
        for (index, (pane, slot)) in panes.iter().zip(&mut self.screens).enumerate() {
            let size @ (width, height) = pane.size.into();
            let make = || {
                let texture = SrgbTexture2d::empty_with_format(
                    &self.display,
                    SrgbFormat::U8U8U8U8,
                    MipmapsOption::NoMipmap,
                    width,
                    height,
                )?;
                let feed = Feed::new(
                    &self.display,
                    &self.device,
                    (width * height) as usize,
                    &mut interop,
                )?;
                Ok(Screen {
                    feed,
                    texture: Rc::new(texture),
                    painted: None,
                })
            };
            let screen = kept(slot, |screen| screen.texture.dimensions() == size, make)?;
            // A GPU paints every frame, since on the copy path its pixels come a frame late.
            if screen.painted.replace(pane.clone()).as_ref() == Some(pane) && !self.device.is_gpu()
            {
                continue;
            }
            let palette = if pane.heat.is_some() {
                &self.heat
            } else {
                &self.greys
            };
            screen.feed.write(|pixels| pane.paint(palette, pixels))?;
            self.being_read
                .push_back((self.device.mark()?, pane.clone()));
            let uniforms =
                uniform! { pixels: &screen.feed.texture, corner: [0, 0], width: width as i32 };
            let mut target = SimpleFrameBuffer::new(&self.display, &*screen.texture)?;
            self.pass
                .draw(&self.display, &mut target, gl::whole(size), 3, &uniforms)?;
            painter.replace_native_texture(
                pane_texture(index),
                screen.texture.clone(),
                TextureOptions::NEAREST,
            );
        }
        Ok(())
    }
}
