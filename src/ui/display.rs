//! The strip over the canvas that chooses the colouring and the overlay, and is their legend.

use egui::{Align, ComboBox, Layout, Mesh, Rect, Sense, TextStyle, Ui, UiBuilder, Vec2, vec2};
use swarmfloor_draw::palette::{Palette, Rgb};
use swarmfloor_sim::view::{Overlay, Scale};

use super::{View, theme, widgets};
use crate::render::Look;

pub fn controls(ui: &mut Ui, canvas: Rect, look: &mut Look, view: &View) {
    let strip = UiBuilder::new().max_rect(canvas.shrink(9.0));
    let mut ui = ui.new_child(strip);
    if let Some(colouring) = view.colourings.get(look.colouring) {
        let first = card(&mut ui, |ui| {
            let picker = ComboBox::from_id_salt("colouring")
                .width(0.0)
                .selected_text(colouring.name);
            let picker = picker.show_ui(ui, |ui| {
                for (index, colouring) in view.colourings.iter().enumerate() {
                    ui.selectable_value(&mut look.colouring, index, colouring.name);
                }
            });
            picker
                .response
                .on_hover_text("What the agents' colours show. Key: C");
            legend(
                ui,
                &colouring.scale,
                &Palette::of(&colouring.scale, view.stage.glyph),
            );
        });
        // The second card goes beside the first where there is room for it and its legend.
        let rest = canvas.shrink(9.0).with_min_x(first.right() + 6.0);
        if rest.width() > if view.overlay.is_some() { 390.0 } else { 150.0 } {
            ui = ui.new_child(UiBuilder::new().max_rect(rest));
        }
    }
    let kinds = view.simulation.overlays();
    if !kinds.is_empty() {
        card(&mut ui, |ui| {
            const NONE: &str = "No overlay";
            let name = look.overlay.map_or(NONE, |index| kinds[index].name);
            let picker = ComboBox::from_id_salt("overlay")
                .width(0.0)
                .selected_text(name);
            let picker = picker.show_ui(ui, |ui| {
                ui.selectable_value(&mut look.overlay, None, NONE);
                for (index, kind) in kinds.iter().enumerate() {
                    ui.selectable_value(&mut look.overlay, Some(index), kind.name)
                        .on_hover_text(kind.help);
                }
            });
            picker.response.on_hover_text(
                look.overlay
                    .map_or("A picture laid on the scene. Key: O", |index| {
                        kinds[index].help
                    }),
            );
            if let Some(Overlay::Heat(heat)) = view.overlay {
                ramp(ui, &Palette::heat(), 0.0, heat.high, heat.unit);
            }
        });
    }
}

fn card(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) -> Rect {
    let card = theme::card().inner_margin(4).show(ui, |ui| {
        ui.spacing_mut().interact_size.x = 0.0;
        let layout = Layout::left_to_right(Align::Center).with_main_wrap(true);
        ui.allocate_ui_with_layout(vec2(ui.available_width(), 20.0), layout, contents);
    });
    card.response.rect
}

fn legend(ui: &mut Ui, scale: &Scale, palette: &Palette) {
    match scale {
        Scale::Range { low, high, unit } => ramp(ui, palette, *low, *high, unit),
        Scale::Compass => compass(ui, palette),
        Scale::Categories(labels) => {
            for (index, label) in (0..).zip(*labels) {
                swatch(ui, palette.colour(index as f32), label);
            }
            ui.add_space(4.0);
        }
    }
}

/// One widget, so that a line never breaks between a colour and its name.
fn swatch(ui: &mut Ui, colour: Rgb, label: &str) {
    let font = TextStyle::Small.resolve(ui.style());
    let label = ui
        .painter()
        .layout_no_wrap(label.to_owned(), font, theme::TEXT);
    let (rect, _) = ui.allocate_exact_size(label.size() + vec2(16.0, 0.0), Sense::hover());
    ui.painter().circle_filled(
        rect.left_center() + vec2(6.0, 0.0),
        4.0,
        theme::colour(colour),
    );
    ui.painter()
        .galley(rect.min + vec2(16.0, 0.0), label, theme::TEXT);
}

pub fn ramp(ui: &mut Ui, palette: &Palette, low: f32, high: f32, unit: &str) {
    const STOPS: u32 = 16;
    ui.small(widgets::number(low.into()));
    let (rect, _) = ui.allocate_exact_size(vec2(80.0, 8.0), Sense::hover());
    let mut mesh = Mesh::default();
    for stop in 0..=STOPS {
        let share = stop as f32 / STOPS as f32;
        for down in [0.0, 1.0] {
            mesh.colored_vertex(
                rect.lerp_inside(vec2(share, down)),
                theme::colour(palette.colour(share)),
            );
        }
        if stop > 0 {
            mesh.add_triangle(2 * stop - 2, 2 * stop - 1, 2 * stop);
            mesh.add_triangle(2 * stop - 1, 2 * stop, 2 * stop + 1);
        }
    }
    ui.painter().add(mesh);
    ui.small(format!("{} {unit} ", widgets::number(high.into())));
}

/// An arrow for each point of the compass, in its colour.
fn compass(ui: &mut Ui, palette: &Palette) {
    for point in 0..8 {
        let turns = point as f32 / 8.0;
        let (rect, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
        let ahead = Vec2::angled(-turns * std::f32::consts::TAU);
        let corners = [
            ahead * 6.5,
            ahead * -5.0 - ahead.rot90() * 4.0,
            ahead * -5.0 + ahead.rot90() * 4.0,
        ];
        let corners = corners.map(|corner| rect.center() + corner).into();
        ui.painter().add(egui::Shape::convex_polygon(
            corners,
            theme::colour(palette.colour(turns)),
            egui::Stroke::NONE,
        ));
    }
    ui.add_space(4.0);
}
