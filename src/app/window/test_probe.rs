//! Tells a test what is on screen, so that it can find a control by its name and check the result.
//!
//! The test writes a question to the file `question` in the folder that `SWARMFLOOR_TEST_PROBE`
//! names, and the window answers in `answer.json`. All input still comes from the mouse and keys.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use egui::epaint::ClippedShape;
use egui::{Context, Rect, Shape, WidgetRect};
use serde_json::{Value, json};
use swarmfloor_sim::view::Readout;

use crate::ui::{View, shortcuts};

/// Input that came before the question takes this many frames to become a command and show.
const FRAMES_TO_SETTLE: u32 = 3;
/// Controls are no taller than this, in points; the canvas and scrolled areas are.
const TALLEST_CONTROL: f32 = 40.0;

pub struct TestProbe {
    folder: PathBuf,
    /// With the frames that have passed since.
    question: Option<(String, u32)>,
}

impl TestProbe {
    pub fn from_environment() -> Option<Self> {
        std::env::var_os("SWARMFLOOR_TEST_PROBE").map(|folder| Self {
            folder: folder.into(),
            question: None,
        })
    }

    pub fn is_asked(&self) -> bool {
        self.question.is_some()
    }

    /// Runs once a frame, after the panels are laid out as `shapes`.
    pub fn observe(
        &mut self,
        context: &Context,
        shapes: &[ClippedShape],
        canvas: Option<Rect>,
        view: &View,
    ) -> Result<()> {
        // What has closed must not linger as it fades.
        context.style_mut(|style| style.animation_time = 0.0);
        let asked = self.folder.join("question");
        if let Ok(question) = fs::read_to_string(&asked) {
            fs::remove_file(asked)?;
            self.question = Some((question, 0));
        }
        let Some((question, _)) = self.question.take_if(|(_, frames)| {
            *frames += 1;
            *frames >= FRAMES_TO_SETTLE
        }) else {
            return Ok(());
        };
        if question == "lose the device" {
            view.simulation.device().lose();
        }
        let answer = json!({
            "screen": screen(context, shapes, canvas),
            "scene": scene(view),
            "not_finite": if question == "check the state" { not_finite(view)? } else { 0 },
        });
        let draft = self.folder.join("answer.part");
        fs::write(&draft, answer.to_string())?;
        Ok(fs::rename(draft, self.folder.join("answer.json"))?)
    }
}

/// Places are in pixels.
fn screen(context: &Context, shapes: &[ClippedShape], canvas: Option<Rect>) -> Value {
    let scale = context.pixels_per_point();
    let pixels = |rect: Rect| [rect.min.x, rect.min.y, rect.max.x, rect.max.y].map(|at| at * scale);
    let mut texts = Vec::new();
    for ClippedShape { clip_rect, shape } in shapes {
        find_texts(shape, *clip_rect, &mut texts);
    }
    let widgets: Vec<WidgetRect> = context.viewport(|viewport| {
        let layers = viewport.prev_pass.widgets.layers();
        layers.flat_map(|(_, widgets)| widgets).copied().collect()
    });
    let is_in_reach = |widget: &&WidgetRect| {
        let middle = widget.rect.center();
        widget.enabled
            && widget.sense.interactive()
            && widget.rect.height() <= TALLEST_CONTROL
            && widget.interact_rect.contains(middle)
            && context.content_rect().contains(middle)
            && context.layer_id_at(middle).unwrap_or(widget.layer_id) == widget.layer_id
    };
    let controls = widgets.iter().filter(is_in_reach).map(|widget| {
        let (kind, name) = describe(widget, &texts);
        let layer = widget.layer_id.id.value();
        json!({ "kind": kind, "name": name, "rect": pixels(widget.rect), "layer": layer })
    });
    json!({
        "controls": controls.collect::<Value>(),
        "texts": texts.iter().map(|(text, _)| *text).collect::<Value>(),
        "canvas": canvas.map(pixels),
        "size": pixels(context.content_rect())[2..],
        "has_dialog": shortcuts::has_dialog(context),
        "has_popup": egui::Popup::is_any_open(context),
        "has_focus": context.wants_keyboard_input(),
    })
}

/// In the order of painting.
fn find_texts<'a>(shape: &'a Shape, clip: Rect, texts: &mut Vec<(&'a str, Rect)>) {
    match shape {
        Shape::Vec(shapes) => (shapes.iter()).for_each(|shape| find_texts(shape, clip, texts)),
        Shape::Text(text) => {
            let rect = text.galley.rect.translate(text.pos.to_vec2());
            if clip.intersects(rect) && !text.galley.is_empty() {
                texts.push((text.galley.text(), rect.intersect(clip)));
            }
        }
        _ => {}
    }
}

/// A button is named by its own text, and a field or a slider by the label before it.
fn describe<'a>(widget: &WidgetRect, texts: &[(&'a str, Rect)]) -> (&'static str, &'a str) {
    let rect = widget.rect;
    let words = || (texts.iter()).filter(|(text, _)| text.chars().any(char::is_alphabetic));
    let nearest = |a: &&(&str, Rect), b: &&(&str, Rect)| {
        let distance = |text: Rect| text.distance_to_pos(rect.left_top());
        distance(a.1).total_cmp(&distance(b.1))
    };
    let (kind, found) = match (widget.sense.senses_click(), widget.sense.senses_drag()) {
        (false, _) if widget.sense.is_focusable() && rect.width() > 4.0 * rect.height() => {
            let before = words().filter(|(_, text)| text.left() <= rect.left() + 1.0);
            (
                "slider",
                before
                    .filter(|(_, text)| text.top() < rect.center().y)
                    .min_by(nearest),
            )
        }
        (false, _) => ("handle", None),
        (true, true) => {
            let before = words().filter(|(_, text)| {
                text.right() <= rect.left() && rect.y_range().contains(text.center().y)
            });
            ("field", before.min_by(nearest))
        }
        (true, false) => {
            let inside = |(_, text): &&(&str, Rect)| rect.contains_rect(text.shrink(1.0));
            let own = || texts.iter().rev().filter(inside);
            // A menu entry has its keys at the far end.
            let first = own()
                .take(2)
                .find(|(_, text)| text.left() < rect.center().x);
            ("button", first)
        }
    };
    (kind, found.map_or("", |(text, _)| text))
}

fn scene(view: &View) -> Value {
    let (simulation, setup) = (view.simulation, view.simulation.setup());
    let sliders = setup.kind.params.iter().filter_map(|param| {
        let (range, value) = (param.range()?, setup.params.value(param).as_number()?);
        let ends = [*range.start(), *range.end()].map(|end| param.closest(end).as_number());
        let label = crate::ui::widgets::title(param.name);
        Some(json!({ "label": label, "at_ends": ends.map(|end| end == Some(value)) }))
    });
    json!({
        "name": setup.kind.name,
        "source": crate::ui::source_name(&setup.source),
        "agents": simulation.scene.agents(),
        "run": view.run,
        "steps": simulation.steps(),
        "edits": setup.edits.len(),
        "has_floor": view.stage.floor.is_some(),
        "is_paused": view.paused,
        "is_busy": view.busy.is_some(),
        "sliders": sliders.collect::<Value>(),
    })
}

/// Counts the agents' values and the scene's figures that are NaN or infinite.
fn not_finite(view: &View) -> Result<usize> {
    let mut values = match view.simulation.setup().kind.state_columns {
        [] => Vec::new(),
        _ => view.simulation.scene.state()?.values,
    };
    values.extend(view.readouts.iter().filter_map(|readout| match readout {
        Readout::Number { value, .. } => Some(*value),
        _ => None,
    }));
    Ok(values.iter().filter(|value| !value.is_finite()).count())
}
