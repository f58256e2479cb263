//! The import view's picture, on which the crop and the scale line are drawn.
//!
//! Places are pixels of the uncropped plan, from its lower left corner.

use egui::{
    Align2, Area, Button, Color32, CursorIcon, Key, PointerButton, Rect, Sense, Stroke, StrokeKind,
    TextEdit, Ui, pos2, vec2,
};
use glam::DVec2;
use swarmfloor_base::params::Value;
use swarmfloor_draw::PlaneCamera;
use swarmfloor_map::settings::{CROP, DRAWING_SCALE, RESOLUTION};
use swarmfloor_map::survey::Class;

use super::draft::Draft;
use crate::ui::{Canvas, annotations, theme};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Pan,
    Crop,
    Scale,
}

pub struct ImportCanvas {
    pub camera: PlaneCamera,
    pub tool: Tool,
    /// How much of the file's own picture shows through, from 0 to 1.
    pub show_original: f32,
    drag: Option<[[f64; 2]; 2]>,
    /// The scale line, once it is drawn, and the length typed for it.
    line: Option<([[f64; 2]; 2], String)>,
}

impl Default for ImportCanvas {
    fn default() -> Self {
        Self {
            camera: PlaneCamera::default(),
            tool: Tool::Pan,
            show_original: 0.15,
            drag: None,
            line: None,
        }
    }
}

impl ImportCanvas {
    pub fn show(&mut self, ui: &mut Ui, draft: &mut Draft) {
        legend(ui);
        let (response, painter) =
            ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        painter.rect_filled(response.rect, 6, theme::WELL);
        let Some((original, file_texture)) = &draft.original else {
            return;
        };
        let size = [
            original.source.picture.width,
            original.source.picture.height,
        ]
        .map(f64::from);
        let scale = original.source.scale(&draft.import);
        if self.tool == Tool::Pan && response.dragged_by(PointerButton::Primary) {
            self.camera.pan(DVec2::new(
                response.drag_delta().x.into(),
                (-response.drag_delta().y).into(),
            ));
        }
        let canvas = Canvas::navigate(
            &response,
            &painter,
            &mut self.camera,
            size.map(|side| side as f32),
            2.0,
        );

        let (whole, all) = (
            canvas.rect([[0.0; 2], size]),
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
        );
        painter.image(file_texture.id(), whole, all, Color32::from_gray(90));
        if let Some((preview, texture)) = &draft.preview {
            let window = preview.window;
            let corners = [
                [window.left, window.top],
                [window.left + window.width, window.top + window.height],
            ];
            let kept = canvas.rect(corners.map(|[x, y]| [f64::from(x), size[1] - f64::from(y)]));
            painter.image(texture.id(), kept, all, Color32::WHITE);
            // Written dimensions must be legible while the scale is set from them.
            let showing = if self.tool == Tool::Scale {
                self.show_original.max(0.8)
            } else {
                self.show_original
            };
            painter.with_clip_rect(kept).image(
                file_texture.id(),
                whole,
                all,
                Color32::WHITE.gamma_multiply(showing),
            );
        }
        let hint = match self.tool {
            Tool::Pan => "Drag to pan  ·  Scroll to zoom",
            Tool::Crop => "Drag round the part to keep",
            Tool::Scale => "Drag along something whose length you know  ·  Scroll to zoom",
        };
        annotations::hint(&painter, hint);
        if self.tool != Tool::Scale {
            self.line = None;
        }
        if self.tool != Tool::Pan {
            self.follow_drag(&canvas, draft, size, scale);
        }
        self.ask_length(&canvas, draft);
    }

    fn follow_drag(&mut self, canvas: &Canvas, draft: &mut Draft, size: [f64; 2], scale: f64) {
        let response = canvas
            .response
            .clone()
            .on_hover_cursor(CursorIcon::Crosshair);
        let (origin, escape) = response
            .ctx
            .input(|input| (input.pointer.press_origin(), input.key_pressed(Key::Escape)));
        if response.drag_started_by(PointerButton::Primary) {
            (self.drag, self.line) = (origin.map(|origin| [canvas.to_world(origin); 2]), None);
        }
        if escape {
            (self.drag, self.tool) = (None, Tool::Pan);
        }
        let Some(ends) = &mut self.drag else {
            return;
        };
        ends[1] = canvas.pointer().unwrap_or(ends[1]);
        let (ends, metres) = (*ends, pixels(*ends) * scale);
        if self.tool == Tool::Crop {
            canvas.painter.rect_stroke(
                canvas.rect(ends),
                0,
                Stroke::new(2.0_f32, theme::ACCENT),
                StrokeKind::Middle,
            );
        } else {
            annotations::ruler(canvas, ends, format!("{metres:.2} m"));
        }
        if response.dragged() {
            return;
        }
        self.drag = None;
        if self.tool == Tool::Scale {
            self.line = Some((ends, String::new())).filter(|_| pixels(ends) >= 1.0);
            return;
        }
        let [from, to] = ends.map(|end| DVec2::from(end).clamp(DVec2::ZERO, size.into()).round());
        let (low, high) = (from.min(to), from.max(to));
        if (high - low).min_element() >= 1.0 {
            for (side, cut) in CROP
                .iter()
                .zip([low.x, size[1] - high.y, size[0] - high.x, low.y])
            {
                draft.set(side, Value::Integer(cut as i64));
            }
            self.tool = Tool::Pan;
        }
    }

    fn ask_length(&mut self, canvas: &Canvas, draft: &mut Draft) {
        let Some((ends, typed)) = &mut self.line else {
            return;
        };
        annotations::ruler(canvas, *ends, format!("{:.0} px", pixels(*ends)));
        let middle = canvas.rect(*ends).center() + vec2(0.0, 14.0);
        let area = Area::new("scale line".into())
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(middle);
        let card = area
            .constrain_to(canvas.response.rect)
            .show(&canvas.response.ctx, |ui| {
                let contents = |ui: &mut Ui| {
                    ui.label("This line is");
                    let field = TextEdit::singleline(typed).hint_text("12.5 m, 800 mm, 40 ft");
                    let field = ui.add(field.desired_width(130.0));
                    if ui.memory(|memory| memory.focused().is_none()) {
                        field.request_focus();
                    }
                    let length = metres(typed);
                    let clicked = ui
                        .add_enabled(length.is_some(), Button::new("Set scale"))
                        .clicked();
                    length.filter(|_| clicked || ui.input(|input| input.key_pressed(Key::Enter)))
                };
                theme::card()
                    .show(ui, |ui| ui.horizontal(contents).inner)
                    .inner
            });
        if let Some(length) = card.inner {
            let source = draft
                .original
                .as_ref()
                .map(|(original, _)| &original.source);
            // A drawing's pixels are drawn to suit its size, so it is the size that is set.
            let (param, factor) = source
                .and_then(|it| Some((DRAWING_SCALE, it.drawing.as_ref()?.scale / it.resolution)))
                .unwrap_or((RESOLUTION, 1.0));
            // Five figures are finer than a drawn line, and keep a saved file readable.
            let value = format!("{:.4e}", factor * length / pixels(*ends))
                .parse()
                .unwrap_or_default();
            draft.set(&param, Value::Number(value));
            self.tool = Tool::Pan;
        }
    }
}

fn pixels([from, to]: [[f64; 2]; 2]) -> f64 {
    DVec2::from(from).distance(to.into())
}

/// A length as people type it, in metres unless it names a unit. A comma is refused, since it
/// could be a decimal point or set thousands apart.
fn metres(typed: &str) -> Option<f64> {
    let typed = typed.trim().to_lowercase();
    let number = typed.trim_end_matches(char::is_alphabetic);
    let unit = match &typed[number.len()..] {
        "" | "m" => 1.0,
        "cm" => 0.01,
        "mm" => 0.001,
        "ft" => 0.3048,
        "in" => 0.0254,
        _ => return None,
    };
    let length = number.trim().parse::<f64>().ok()? * unit;
    (length > 0.0 && length.is_finite()).then_some(length)
}

fn legend(ui: &mut Ui) {
    ui.horizontal_wrapped(|ui| {
        for (class, name) in Class::LEGEND {
            ui.add_space(8.0);
            let (rect, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
            ui.painter().rect(
                rect,
                2,
                theme::colour(class.colour()),
                Stroke::new(1.0_f32, theme::WEAK),
                StrokeKind::Inside,
            );
            ui.label(name);
        }
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_length_takes_its_unit() {
        let lengths = ["12.5", " 2 M", "8000mm", "10 ft", "1,500", "0", "3 km"].map(super::metres);
        assert_eq!(
            lengths,
            [
                Some(12.5),
                Some(2.0),
                Some(8.0),
                Some(3.048),
                None,
                None,
                None
            ]
        );
    }
}
