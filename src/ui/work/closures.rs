//! Closures: their list, drawing one's area on the floor, and showing those that are in force.

use egui::{ComboBox, Grid, Stroke, StrokeKind, Ui};
use swarmfloor_fleet::operations::{Closure, MAX_CLOSURES};
use swarmfloor_map::Floor;
use swarmfloor_sim::fleet::Fleet;

use super::fields::minutes;
use crate::ui::{Canvas, Command, View, theme};

/// In seconds: when a new closure begins and ends.
const USUAL_TIMES: [f64; 2] = [600.0, 1800.0];

#[derive(Default)]
pub struct Closures {
    is_drawing: bool,
    /// Where the drag began, and where it is.
    dragged: Option<[[f64; 2]; 2]>,
}

fn usual(area: Vec<[[f64; 2]; 2]>, station: Option<String>) -> Closure {
    Closure {
        area,
        level: None,
        station,
        from: USUAL_TIMES[0],
        to: Some(USUAL_TIMES[1]),
    }
}

/// On the level where the drag began.
fn drawn(corners: [[f64; 2]; 2], floor: &Floor) -> Closure {
    let level = &floor.levels()[floor.level_at(corners[0])];
    Closure {
        level: floor.has_levels().then(|| level.name.clone()),
        ..usual(vec![corners.map(|[x, y]| [x - level.left, y])], None)
    }
}

impl Closures {
    pub fn show(&mut self, ui: &mut Ui, closures: &mut Vec<Closure>, view: &View) {
        let Some(floor) = &view.stage.floor else {
            return;
        };
        ui.add_enabled_ui(closures.len() < MAX_CLOSURES, |ui| {
            ui.horizontal(|ui| {
                ui.toggle_value(&mut self.is_drawing, "Close an area");
                ComboBox::from_id_salt("station")
                    .selected_text("Close a station")
                    .show_ui(ui, |ui| {
                        for station in &floor.stations {
                            if ui.selectable_label(false, &station.name).clicked() {
                                closures.push(usual(Vec::new(), Some(station.name.clone())));
                            }
                        }
                    });
            });
        });
        if self.is_drawing {
            ui.colored_label(theme::ACCENT, "Drag over the area on the floor.");
        }
        Grid::new("closures").show(ui, |ui| {
            closures.retain_mut(|closure| {
                let area = closure.area_on(floor).unwrap_or_default();
                match (&closure.station, area.first()) {
                    (None, Some(&[from, to])) if ui.link("An area").clicked() => {
                        view.send(Command::LookAt(
                            [0, 1].map(|axis| from[axis].midpoint(to[axis]) as f32),
                        ));
                    }
                    (Some(name), _) => _ = ui.add(egui::Label::new(name).truncate()),
                    (None, None) => _ = ui.colored_label(theme::ERROR, "On no level"),
                    _ => {}
                }
                ui.label("from");
                minutes(ui, &mut closure.from);
                let mut ends = closure.to.is_some();
                if ui.checkbox(&mut ends, "until").changed() {
                    closure.to = ends.then_some(closure.from + USUAL_TIMES[1] - USUAL_TIMES[0]);
                }
                match &mut closure.to {
                    Some(to) => minutes(ui, to),
                    None => _ = ui.label("the end"),
                }
                let is_kept = !ui.button("Remove").clicked();
                ui.end_row();
                is_kept
            });
        });
        ui.weak("Others route round a closed area. For robots that break down at random, set the Breakdown every parameter.");
    }

    /// Returns whether it has claimed the pointer.
    pub fn canvas(
        &mut self,
        canvas: &Canvas,
        draft: Option<&mut Vec<Closure>>,
        view: &View,
    ) -> bool {
        let outline = |corners: [[f64; 2]; 2], opacity: f32| {
            let stroke = Stroke::new(1.5_f32, theme::ERROR);
            canvas.painter.rect(
                canvas.rect(corners),
                0,
                theme::ERROR.gamma_multiply(opacity),
                stroke,
                StrokeKind::Middle,
            );
        };
        let Some(floor) = &view.stage.floor else {
            return false;
        };
        let areas = |closure: &Closure| {
            let mut areas = closure.area_on(floor).unwrap_or_default();
            let named = (floor.stations.iter())
                .filter(|station| Some(&station.name) == closure.station.as_ref());
            areas.extend(named.map(|station| floor.station_bounds(station)));
            areas
        };
        Fleet::of(view.simulation)
            .into_iter()
            .flat_map(Fleet::closures)
            .flat_map(areas)
            .for_each(|corners| outline(corners, 0.35));
        let Some(draft) = draft else { return false };
        draft
            .iter()
            .flat_map(areas)
            .chain(self.dragged)
            .for_each(|corners| outline(corners, 0.1));
        let pointer = canvas
            .response
            .interact_pointer_pos()
            .filter(|_| self.is_drawing && canvas.response.is_pointer_button_down_on());
        match pointer.map(|pointer| {
            canvas
                .to_world(pointer)
                .map(|metres| (metres * 100.0).round() / 100.0)
        }) {
            Some(at) => self.dragged.get_or_insert([at; 2])[1] = at,
            None => {
                if let Some(corners) = self.dragged.take().filter(|[from, to]| from != to) {
                    draft.push(drawn(corners, floor));
                    self.is_drawing = false;
                }
            }
        }
        self.is_drawing
    }
}
