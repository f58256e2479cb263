//! The bar that shows one level of a building, or all of them side by side.

use egui::{Align2, Context, FontId, Frame, Key, Margin, Rect, TopBottomPanel};
use swarmfloor_draw::palette;
use swarmfloor_map::Floor;
use swarmfloor_sim::Source;

use super::shortcuts::Shortcut;
use super::{Canvas, Command, Panel, View, theme};

pub const UP: Shortcut = Shortcut::plain(Key::PageUp, "Show the level above");
pub const DOWN: Shortcut = Shortcut::plain(Key::PageDown, "Show the level below");

type Corners = [[f64; 2]; 2];

#[derive(Default)]
pub struct Levels {
    /// With None, all of them.
    shown: Option<usize>,
    /// The scene and the plan that the camera was last told of, and the area.
    framed: Option<(&'static str, Source, Option<Corners>)>,
}

fn building<'a>(view: &'a View) -> Option<&'a Floor> {
    view.stage
        .floor
        .as_deref()
        .filter(|floor| floor.has_levels())
}

impl Levels {
    fn area(&self, view: &View) -> Option<[[f64; 2]; 2]> {
        let floor = building(view)?;
        Some(floor.level_bounds(floor.levels().get(self.shown?)?))
    }

    fn frame(&mut self, view: &View) {
        let setup = view.simulation.setup();
        if (self.framed.as_ref()).is_some_and(|(_, source, _)| *source != setup.source) {
            self.shown = None;
        }
        let area = self.area(view);
        self.shown = self.shown.filter(|_| area.is_some());
        let now = Some((setup.kind.name, setup.source.clone(), area));
        if std::mem::replace(&mut self.framed, now.clone()) != now {
            view.send(Command::Frame(area));
        }
    }
}

impl Panel for Levels {
    fn show(&mut self, context: &Context, view: &View) {
        if let Some(count) = building(view).map(|floor| floor.levels().len()) {
            // All of them come below the lowest.
            if UP.pressed(context) {
                self.shown = Some(self.shown.map_or(0, |level| (level + 1).min(count - 1)));
            }
            if DOWN.pressed(context) {
                self.shown = self.shown.and_then(|level| level.checked_sub(1));
            }
        }
        self.frame(view);
    }

    fn bars(&mut self, context: &Context, view: &View) {
        let Some(floor) = building(view) else {
            return;
        };
        let frame = Frame::new()
            .fill(theme::PANEL)
            .inner_margin(Margin::symmetric(10, 6));
        TopBottomPanel::top("levels")
            .frame(frame)
            .show(context, |ui| {
                ui.horizontal_wrapped(|ui| {
                    ui.spacing_mut().item_spacing.x = 3.0;
                    ui.selectable_value(&mut self.shown, None, "All levels");
                    for (index, level) in floor.levels().iter().enumerate() {
                        ui.selectable_value(&mut self.shown, Some(index), &level.name)
                            .on_hover_text("Keys: Page Up, Page Down");
                    }
                    ui.separator();
                    if ui.button("Levels and lifts…").clicked() {
                        view.send(Command::ListLevels);
                    }
                });
            });
        self.frame(view);
    }

    fn canvas(&mut self, canvas: &Canvas, view: &View) -> bool {
        let Some(floor) = building(view) else {
            return false;
        };
        let (all, blank) = (canvas.response.rect, theme::colour(palette::BACKGROUND));
        let (levels, mut left) = (floor.levels(), all.left());
        let is_shown = |&(index, _): &(usize, _)| self.shown.is_none_or(|shown| shown == index);
        for (_, level) in levels.iter().enumerate().filter(is_shown) {
            let own = canvas.rect(floor.level_bounds(level));
            let above = Rect::from_x_y_ranges(own.x_range(), all.top()..=own.top());
            for hidden in [all.with_min_x(left).with_max_x(own.left()), above] {
                canvas.painter.rect_filled(hidden, 0, blank);
            }
            let corner = own.left_top() - egui::vec2(0.0, 4.0);
            (canvas.painter).text(
                corner,
                Align2::LEFT_BOTTOM,
                &level.name,
                FontId::proportional(13.0),
                theme::TEXT,
            );
            left = own.right();
        }
        canvas.painter.rect_filled(all.with_min_x(left), 0, blank);
        // A click must not change a level that is hidden.
        canvas.response.clicked() && canvas.pointer().is_some_and(|place| !canvas.shows(place))
    }

    fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        Some(match (command, building(view)) {
            (Command::Edit(edit), Some(floor)) => Command::Edit(edit.on_its_level(floor)),
            (Command::LookAt(place), Some(floor)) => {
                self.shown = self.shown.map(|_| floor.level_at(place.map(f64::from)));
                self.frame(view);
                Command::LookAt(place)
            }
            (other, _) => other,
        })
    }
}
