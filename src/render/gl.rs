//! What every layer needs of OpenGL: programs, palettes, and a pass over a viewport.

use std::borrow::Cow;
use std::fmt::Write;

use anyhow::{Context, Result};
use glium::index::{NoIndices, PrimitiveType};
use glium::program::ProgramCreationInput;
use glium::texture::{ClientFormat, MipmapsOption, RawImage2d, UncompressedFloatFormat};
use glium::uniforms::Uniforms;
use glium::vertex::EmptyVertexAttributes;
use glium::{
    Blend, BlendingFunction, DrawParameters, LinearBlendingFactor, Program, Rect, Surface,
    Texture2d,
};
use swarmfloor_base::cache::kept;
use swarmfloor_draw::Viewport;
use swarmfloor_draw::palette::{self, Palette};

pub type Display = glium::Display<glutin::surface::WindowSurface>;

/// The text of a file in `shaders/`.
macro_rules! shader {
    ($name:literal) => {
        include_str!(concat!("../../shaders/", $name))
    };
}
pub(super) use shader;

/// A program, compiled when it is first used so that a scene does not wait for those of others.
pub struct Pass {
    sources: [&'static str; 2],
    primitive: PrimitiveType,
    /// How much of what is underneath shows through.
    keep: Option<LinearBlendingFactor>,
    program: Option<Program>,
}

impl Pass {
    /// Triangles in premultiplied colours.
    pub fn triangles(vertex: &'static str, fragment: &'static str) -> Self {
        Self {
            sources: [vertex, fragment],
            primitive: PrimitiveType::TrianglesList,
            keep: Some(LinearBlendingFactor::OneMinusSourceAlpha),
            program: None,
        }
    }

    /// Three vertices cover the viewport.
    pub fn cover(fragment: &'static str) -> Self {
        Self::triangles(shader!("cover.vert"), fragment)
    }

    pub fn opaque(self) -> Self {
        Self { keep: None, ..self }
    }

    /// Lines in premultiplied colours.
    pub fn lines(vertex: &'static str, fragment: &'static str) -> Self {
        Self {
            primitive: PrimitiveType::LinesList,
            ..Self::triangles(vertex, fragment)
        }
    }

    pub fn additive_points(vertex: &'static str, fragment: &'static str) -> Self {
        Self {
            primitive: PrimitiveType::Points,
            keep: Some(LinearBlendingFactor::One),
            ..Self::triangles(vertex, fragment)
        }
    }

    /// Shaders fetch what they need by the vertex's number, so there are no attributes.
    pub fn draw(
        &mut self,
        display: &Display,
        target: &mut impl Surface,
        viewport: Rect,
        vertices: usize,
        uniforms: &impl Uniforms,
    ) -> Result<()> {
        let program = match &self.program {
            Some(program) => program,
            None => self.program.insert(self.compile(display)?),
        };
        let function = self
            .keep
            .map_or(BlendingFunction::AlwaysReplace, |destination| {
                BlendingFunction::Addition {
                    source: LinearBlendingFactor::One,
                    destination,
                }
            });
        let parameters = DrawParameters {
            blend: Blend {
                color: function,
                alpha: function,
                ..Blend::default()
            },
            viewport: Some(viewport),
            scissor: Some(viewport),
            ..DrawParameters::default()
        };
        let vertices = EmptyVertexAttributes { len: vertices };
        target
            .draw(
                vertices,
                NoIndices(self.primitive),
                program,
                uniforms,
                &parameters,
            )
            .context("cannot draw the scene")
    }

    fn compile(&self, display: &Display) -> Result<Program> {
        let mut prelude = concat!("#version 330 core\n", shader!("palette.glsl")).to_owned();
        for (name, [red, green, blue]) in palette::IN_SHADERS {
            writeln!(
                prelude,
                "const vec3 {name} = vec3({red}, {green}, {blue}) / 255.0;"
            )?;
        }
        let [vertex, fragment] = self
            .sources
            .map(|source| format!("{prelude}#line 1\n{source}"));
        let input = ProgramCreationInput::SourceCode {
            vertex_shader: &vertex,
            fragment_shader: &fragment,
            tessellation_control_shader: None,
            tessellation_evaluation_shader: None,
            geometry_shader: None,
            transform_feedback_varyings: None,
            outputs_srgb: true,
            uses_point_size: self.primitive == PrimitiveType::Points,
        };
        Program::new(display, input).context("cannot compile a shader")
    }
}

/// A palette as shaders read it.
pub struct PaletteTexture {
    pub palette: Palette,
    pub texture: Texture2d,
}

impl PaletteTexture {
    pub fn new(display: &Display, palette: Palette) -> Result<Self> {
        let image = RawImage2d {
            data: Cow::Borrowed(palette.colours.as_flattened()),
            width: 256,
            height: 1,
            format: ClientFormat::U8U8U8U8,
        };
        let texture = Texture2d::with_format(
            display,
            image,
            UncompressedFloatFormat::U8U8U8U8,
            MipmapsOption::NoMipmap,
        )?;
        Ok(Self { palette, texture })
    }
}

/// A texture to draw into, of exactly this size.
pub fn canvas<'a>(
    slot: &'a mut Option<Texture2d>,
    display: &Display,
    format: UncompressedFloatFormat,
    (width, height): (u32, u32),
) -> Result<&'a mut Texture2d> {
    kept(
        slot,
        |texture| texture.dimensions() == (width, height),
        || {
            Ok(Texture2d::empty_with_format(
                display,
                format,
                MipmapsOption::NoMipmap,
                width,
                height,
            )?)
        },
    )
}

pub fn whole((width, height): (u32, u32)) -> Rect {
    Rect {
        left: 0,
        bottom: 0,
        width,
        height,
    }
}

pub fn rect(
    Viewport {
        left,
        bottom,
        width,
        height,
    }: Viewport,
) -> Rect {
    Rect {
        left,
        bottom,
        width,
        height,
    }
}
