//! The operating system's window, and its OpenGL context.

use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow, ensure};
use glium::Surface as _;
use glium::texture::{MipmapsOption, RawImage2d, UncompressedFloatFormat};
use glium::uniforms::MagnifySamplerFilter;
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::SwapInterval;
use glutin_winit::{DisplayBuilder, GlWindow};
use image::RgbImage;
use resvg::{tiny_skia, usvg};
use winit::dpi::LogicalSize;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Icon, Window, WindowAttributes};

use crate::render::Display;

const SIZE: LogicalSize<f64> = LogicalSize::new(1600.0, 900.0);
const SMALLEST: LogicalSize<f64> = LogicalSize::new(900.0, 500.0);

pub struct Surface {
    /// First, so that the context goes before its window.
    pub display: Display,
    pub window: Window,
}

pub fn connect() -> Result<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    // Under Wayland winit hears of no dropped files, and through XWayland it does.
    #[cfg(target_os = "linux")]
    if takes_x11() {
        const ADVICE: &str = "X11's libraries are missing; on Debian or Ubuntu, install \
            libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1 libgl1";
        // Without the first of them winit would panic.
        anyhow::ensure!(xkbcommon_dl::x11::xkbcommon_x11_option().is_some(), ADVICE);
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
        return builder
            .build()
            .map_err(|_| anyhow!("DISPLAY names no display that answers, or {ADVICE}"));
    }
    // The library's own message is a path in its source and the names of variables.
    builder.build().map_err(|_| anyhow!("no display was found"))
}

/// winit can be asked only once, so where there is Wayland too, X11 is tried here first.
#[cfg(target_os = "linux")]
fn takes_x11() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let works =
        || xkbcommon_dl::x11::xkbcommon_x11_option().is_some() && x11rb::connect(None).is_ok();
    is_set("DISPLAY") && (!(is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET")) || works())
}

/// The usual size, or the screen's if that is smaller.
pub fn attributes(event_loop: &ActiveEventLoop) -> WindowAttributes {
    let monitor = event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next());
    let screen = monitor.map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
    let screen = screen
        .filter(|screen| screen.width > 0.0 && screen.height > 0.0)
        .unwrap_or(SIZE);
    let within = |size: LogicalSize<f64>| {
        LogicalSize::new(size.width.min(screen.width), size.height.min(screen.height))
    };
    let attributes = Window::default_attributes();
    // The name by which a desktop finds the window's entry and icon, under X11 and Wayland alike.
    #[cfg(target_os = "linux")]
    let attributes = winit::platform::x11::WindowAttributesExtX11::with_name(
        attributes,
        "swarmfloor",
        "swarmfloor",
    );
    attributes
        .with_title("swarmfloor")
        .with_window_icon(icon())
        .with_theme(Some(winit::window::Theme::Dark))
        .with_inner_size(within(SIZE))
        .with_min_inner_size(within(SMALLEST))
}

fn icon() -> Option<Icon> {
    let drawing = usvg::Tree::from_data(
        crate::app::integration::ICON.as_bytes(),
        &Default::default(),
    )
    .ok()?;
    let (width, height) = drawing.size().to_int_size().dimensions();
    let mut pixels = tiny_skia::Pixmap::new(width, height)?;
    resvg::render(&drawing, Default::default(), &mut pixels.as_mut());
    Icon::from_rgba(pixels.take(), width, height).ok()
}

impl Surface {
    pub fn open(
        event_loop: &ActiveEventLoop,
        attributes: WindowAttributes,
        vsync: bool,
    ) -> Result<Self> {
        let template = ConfigTemplateBuilder::new()
            .with_alpha_size(0)
            .with_depth_size(0)
            .with_stencil_size(0);
        let built = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(event_loop, template, |configs| {
                // Shaders smooth their own edges, so the plainest is the best.
                let plainest = configs.min_by_key(|config| {
                    (
                        !config.hardware_accelerated(),
                        config.num_samples(),
                        config.supports_transparency(),
                    )
                });
                plainest.expect("glutin fails if there is no configuration")
            });
        let (window, config) =
            built.map_err(|error| anyhow!("the display has no OpenGL: {error}"))?;
        let window = window.context("the display made no window")?;
        let wanted = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
            .build(Some(window.window_handle()?.as_raw()));
        let size = window.build_surface_attributes(Default::default())?;
        #[expect(unsafe_code, reason = "glutin takes raw window handles")]
        // SAFETY: both hold the handle of `window`, which `Surface` drops last.
        let (context, surface) = unsafe {
            let context = config
                .display()
                .create_context(&config, &wanted)
                .context("the display has no OpenGL 3.3")?;
            (
                context,
                config.display().create_window_surface(&config, &size)?,
            )
        };
        let context = context.make_current(&surface)?;
        let interval = if vsync {
            SwapInterval::Wait(NonZeroU32::MIN)
        } else {
            SwapInterval::DontWait
        };
        // A display without the choice still draws.
        let _ = surface.set_swap_interval(&context, interval);
        let display = Display::with_debug(
            context,
            surface,
            glium::debug::DebugCallbackBehavior::Ignore,
        )?;
        Ok(Self { display, window })
    }

    /// What has been drawn so far. Waits for the GPU.
    pub fn capture(&self, frame: &glium::Frame) -> Result<RgbImage> {
        let (width, height) = frame.get_dimensions();
        ensure!(width > 0 && height > 0, "the window has no size");
        let copy = glium::Texture2d::empty_with_format(
            &self.display,
            UncompressedFloatFormat::U8U8U8U8,
            MipmapsOption::NoMipmap,
            width,
            height,
        )?;
        frame.fill(&copy.as_surface(), MagnifySamplerFilter::Nearest);
        let pixels: RawImage2d<u8> = copy.read();
        Ok(RgbImage::from_fn(width, height, |x, y| {
            let first = 4 * ((height - 1 - y) * width + x) as usize;
            image::Rgb(std::array::from_fn(|channel| pixels.data[first + channel]))
        }))
    }
}
