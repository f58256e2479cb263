//! Laying the panels out and painting them.

use std::mem::take;
use std::time::Instant;

use egui::epaint::{ClippedShape, Primitive};
use egui::{ClippedPrimitive, Context, Pos2, RawInput, Rect, TexturesDelta, ViewportId, vec2};
use egui_glium::EguiGlium;
use swarmfloor_compute::TraceRange;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

use super::surface::Surface;
use crate::ui;

pub struct PanelLayer {
    egui: EguiGlium,
    opened: Instant,
    size: PhysicalSize<u32>,
    shapes: Vec<ClippedShape>,
    /// The pixels per point that they were laid out for.
    scale: f32,
    textures: TexturesDelta,
}

impl PanelLayer {
    pub fn new(surface: &Surface, event_loop: &ActiveEventLoop) -> Self {
        let egui = EguiGlium::new(
            ViewportId::ROOT,
            &surface.display,
            &surface.window,
            event_loop,
        );
        ui::theme::apply(egui.egui_ctx());
        Self {
            egui,
            opened: Instant::now(),
            size: surface.window.inner_size(),
            shapes: Vec::new(),
            scale: 1.0,
            textures: TexturesDelta::default(),
        }
    }

    pub fn context(&self) -> &Context {
        self.egui.egui_ctx()
    }

    pub fn painter(&mut self) -> &mut egui_glium::Painter {
        &mut self.egui.painter
    }

    /// Returns whether the event calls for a frame.
    pub fn take_in(&mut self, surface: &Surface, event: &WindowEvent) -> bool {
        if let WindowEvent::Resized(size) = event
            && size.width > 0
            && size.height > 0
        {
            self.size = *size;
        }
        self.egui.on_event(&surface.window, event).repaint
    }

    pub fn lay_out(&mut self, surface: &Surface, show: impl FnMut(&Context)) {
        let _range = TraceRange::new("panels");
        let input = self.input(surface);
        let output = self.context().run(input, show);
        self.egui
            .egui_winit
            .handle_platform_output(&surface.window, output.platform_output);
        self.textures.append(output.textures_delta);
        (self.shapes, self.scale) = (output.shapes, output.pixels_per_point);
    }

    /// What has been laid out, until it is painted.
    pub fn shapes(&self) -> &[ClippedShape] {
        &self.shapes
    }

    /// As `take_egui_input`, which under X11 waits for the server in each frame to learn the size.
    fn input(&mut self, surface: &Surface) -> RawInput {
        let native = surface.window.scale_factor() as f32;
        let PhysicalSize { width, height } = self.size;
        let size = vec2(width as f32, height as f32) / (native * self.context().zoom_factor());
        let input = self.egui.egui_winit.egui_input_mut();
        input.time = Some(self.opened.elapsed().as_secs_f64());
        input.screen_rect = Some(Rect::from_min_size(Pos2::ZERO, size));
        input
            .viewports
            .entry(ViewportId::ROOT)
            .or_default()
            .native_pixels_per_point = Some(native);
        input.take()
    }

    pub fn paint(&mut self, surface: &Surface, target: &mut glium::Frame) {
        let _range = TraceRange::new("paint panels");
        let (shapes, textures) = (take(&mut self.shapes), take(&mut self.textures));
        let meshes = self.context().tessellate(shapes, self.scale);
        let meshes = joined(meshes, self.context().viewport_rect());
        let painter = &mut self.egui.painter;
        painter.paint_and_update_textures(&surface.display, target, self.scale, &meshes, &textures);
    }
}

/// The painter makes two GL buffers for each mesh, so those that need no clipping are joined.
fn joined(meshes: Vec<ClippedPrimitive>, screen: Rect) -> Vec<ClippedPrimitive> {
    let mut joined: Vec<ClippedPrimitive> = Vec::new();
    for mut next in meshes {
        if let Primitive::Mesh(mesh) = &mut next.primitive {
            // A smoothed edge reaches a little past its shape.
            if next
                .clip_rect
                .expand(1.0)
                .contains_rect(mesh.calc_bounds().intersect(screen))
            {
                next.clip_rect = screen;
            }
            if let Some(ClippedPrimitive {
                clip_rect,
                primitive: Primitive::Mesh(last),
            }) = joined.last_mut()
                && (*clip_rect, last.texture_id) == (next.clip_rect, mesh.texture_id)
            {
                last.append_ref(mesh);
                continue;
            }
        }
        joined.push(next);
    }
    joined
}
