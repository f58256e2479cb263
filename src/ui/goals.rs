//! Moving, adding and removing stations with the mouse, while the scene runs.

use egui::{
    CursorIcon, Event, InputState, Key, Modifiers, PointerButton, Rect, Shape, Stroke, StrokeKind,
    Ui,
};
use swarmfloor_draw::palette;
use swarmfloor_map::{Edit, Floor, Station, StationKind};

use super::annotations::Stations;
use super::shortcuts::Shortcut;
use super::{Canvas, Command, Panel, View, theme};

/// A station smaller than this on screen can still be grabbed, in points.
const GRIP: f32 = 12.0;

#[derive(Default)]
pub struct Goals {
    stations: Stations,
    /// The name of the station that the next click moves.
    chosen: Option<String>,
    dragging: bool,
    ghost_until: f64,
    menu_place: [f64; 2],
}

impl Panel for Goals {
    fn canvas(&mut self, canvas: &Canvas, view: &View) -> bool {
        let Some(floor) = &view.stage.floor else {
            return false;
        };
        let (response, context) = (canvas.response, &canvas.response.ctx);
        let bounds = self.stations.bounds(floor);
        let areas = || {
            floor
                .own_stations()
                .iter()
                .zip(bounds.iter().map(|bounds| canvas.rect(*bounds)))
        };
        let nearest = |to| {
            areas().min_by(|a, b| {
                a.1.distance_sq_to_pos(to)
                    .total_cmp(&b.1.distance_sq_to_pos(to))
            })
        };
        let under = |at| {
            nearest(at).filter(|(_, area)| {
                area.union(Rect::from_center_size(area.center(), [GRIP; 2].into()))
                    .contains(at)
            })
        };

        if response.drag_started_by(PointerButton::Primary)
            && let Some((station, _)) = context
                .input(|input| input.pointer.press_origin())
                .and_then(under)
        {
            (self.chosen, self.dragging) = (Some(station.name.clone()), true);
        }
        let chosen = areas().find(|(station, _)| Some(&station.name) == self.chosen.as_ref());
        if let Some((station, area)) = chosen {
            canvas.hint("Click where this station should go  ·  Delete removes it  ·  Esc lets go");
            outline(canvas, area, theme::STRONG);
            if [Key::Delete, Key::Backspace]
                .into_iter()
                .any(|key| Shortcut::plain(key, "").pressed(context))
            {
                view.send(remove(station));
            }
        } else {
            canvas.hint(
                "Click to move a station  ·  Right click to add one  ·  \
                 Drag to pan  ·  Scroll to zoom",
            );
        }
        if chosen.is_none() || context.input(|input| input.key_pressed(Key::Escape)) {
            (self.chosen, self.dragging) = (None, false);
        }

        if let Some(place) = canvas.pointer() {
            let (pointer, modifiers) = (canvas.to_screen(place), context.input(modifiers));
            let is_free = floor
                .pixel_at(place)
                .is_some_and(|pixel| floor.cells[pixel] == swarmfloor_map::Cell::Free);
            let adding = [
                (modifiers.shift, StationKind::PickUp),
                (modifiers.command, StationKind::DropOff),
            ];
            let adding = adding
                .into_iter()
                .find_map(|(held, kind)| held.then_some(kind));
            if response.secondary_clicked() {
                self.menu_place = place;
            } else if let Some((station, area)) = under(pointer).filter(|_| !self.dragging) {
                outline(canvas, area, colour(station.kind));
                context.set_cursor_icon(CursorIcon::Grab);
                response.clone().on_hover_text_at_pointer(&station.name);
                if response.clicked() {
                    self.chosen = self.chosen.is_none().then(|| station.name.clone());
                }
            } else if let Some(kind) = adding.filter(|_| !self.dragging) {
                let side = (floor.station_side() * canvas.points_per_unit()) as f32;
                outline(
                    canvas,
                    Rect::from_center_size(pointer, [side; 2].into()),
                    colour(kind),
                );
                if response.clicked() {
                    view.send(Command::Edit(Edit::add_station(floor, kind, place)));
                }
            } else if let Some((station, area)) = chosen.or_else(|| nearest(pointer))
                && is_free
                && (self.dragging || !response.dragged())
            {
                // A pointer that has been left lying on the floor is not about to click.
                let (now, moved) =
                    context.input(|input| (input.time, input.pointer.delta() != egui::Vec2::ZERO));
                if moved {
                    self.ghost_until = now + 2.0;
                }
                let recent = (self.ghost_until - now).clamp(0.0, 0.5) as f32;
                let strength = if chosen.is_some() { 1.0 } else { recent };
                ghost(
                    canvas,
                    area,
                    pointer,
                    colour(station.kind).gamma_multiply(strength),
                );
                if response.clicked() || (self.dragging && response.drag_stopped()) {
                    view.send(Command::Edit(Edit::MoveStation {
                        name: station.name.clone(),
                        to: place,
                    }));
                    self.chosen = None;
                }
            }
        }
        response.context_menu(|ui| menu(ui, floor, self.menu_place, view));
        self.dragging &= response.dragged();
        self.dragging
    }
}

/// Those of a click in this frame, which may have been let go since.
fn modifiers(input: &InputState) -> Modifiers {
    let of_click = input.events.iter().find_map(|event| match event {
        Event::PointerButton { modifiers, .. } => Some(*modifiers),
        _ => None,
    });
    of_click.unwrap_or(input.modifiers)
}

fn menu(ui: &mut Ui, floor: &Floor, place: [f64; 2], view: &View) {
    if let Some(station) = floor.station_at(place) {
        let (name, removal) = match floor.lift_of(station).map(|lift| &lift.name) {
            Some(name) => (name, Command::Edit(Edit::RemoveLift { name: name.clone() })),
            None => (&station.name, remove(station)),
        };
        if ui.button(format!("Remove {name}")).clicked() {
            view.send(removal);
        }
        return;
    }
    for kind in StationKind::ALL {
        if ui.button(format!("Add a {} here", kind.label())).clicked() {
            view.send(Command::Edit(Edit::add_station(floor, kind, place)));
        }
    }
}

fn remove(station: &Station) -> Command {
    Command::Edit(Edit::RemoveStation {
        name: station.name.clone(),
    })
}

fn colour(kind: StationKind) -> egui::Color32 {
    theme::colour(palette::station(kind))
}

fn outline(canvas: &Canvas, area: Rect, colour: egui::Color32) {
    canvas
        .painter
        .rect_stroke(area, 2, Stroke::new(1.5_f32, colour), StrokeKind::Outside);
}

/// Shows where a click would put a station.
fn ghost(canvas: &Canvas, area: Rect, to: egui::Pos2, colour: egui::Color32) {
    let moved = Rect::from_center_size(to, area.size());
    outline(canvas, moved, colour);
    let from = canvas.response.rect.expand(1000.0).clamp(area.clamp(to));
    canvas.painter.extend(Shape::dashed_line(
        &[from, moved.clamp(from)],
        Stroke::new(1.0_f32, colour),
        4.0,
        4.0,
    ));
}
