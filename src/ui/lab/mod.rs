//! The kernel lab: all of the window in its own scene, and a floating window over the others.

mod analysis;
mod blur;
mod compare;
mod ladders;
mod plots;
mod results;

use egui::{Align, Button, Context, DragValue, Key, Layout, RichText, Ui, Window};
use swarmfloor_lab::preview::Pane;
use swarmfloor_sim::lab::KIND;

use super::shortcuts::{Shortcut, entry};
use super::{Command, Menu, Panel, View, theme};
use results::Results;

pub const LAB: Shortcut = Shortcut::plain(Key::L, "Kernel lab");
pub const CAPTURE: Shortcut = Shortcut::plain(Key::F9, "Capture frames for Nsight Systems");

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Blur,
    Ladders,
    Analysis,
    Compare,
}

pub struct Lab {
    floating: bool,
    tab: Tab,
    frames_to_capture: u32,
    results: Results,
    blur: blur::BlurTab,
    ladders: ladders::Ladders,
    analysis: analysis::Analysis,
    compare: compare::Compare,
}

impl Lab {
    pub fn new() -> Self {
        Self {
            floating: false,
            tab: Tab::Blur,
            frames_to_capture: 60,
            results: Results::default(),
            blur: blur::BlurTab::new(),
            ladders: ladders::Ladders::default(),
            analysis: analysis::Analysis::default(),
            compare: compare::Compare::default(),
        }
    }

    fn contents(&mut self, ui: &mut Ui, view: &View) {
        ui.horizontal(|ui| {
            for (tab, name) in [
                (Tab::Blur, "Blur"),
                (Tab::Ladders, "Ladders"),
                (Tab::Analysis, "Analysis"),
                (Tab::Compare, "Compare"),
            ] {
                ui.selectable_value(&mut self.tab, tab, name);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(
                    DragValue::new(&mut self.frames_to_capture)
                        .range(1..=10_000)
                        .suffix(" frames"),
                );
                let capture = ui.add_enabled(!view.capturing, Button::new("Capture"));
                if capture.on_hover_text(CAPTURE.describe(ui.ctx())).clicked() {
                    view.send(Command::Capture(self.frames_to_capture));
                }
                ui.separator();
                self.status(ui, view);
            });
        });
        ui.separator();
        match self.tab {
            Tab::Blur => self.blur.show(ui, view),
            Tab::Ladders => self.ladders.show(ui, view, &mut self.results),
            Tab::Compare => self.compare.show(ui, view),
            Tab::Analysis => self.analysis.show(ui, view, &mut self.results),
        }
    }

    fn status(&mut self, ui: &mut Ui, view: &View) {
        if let Some(progress) = self.results.progress() {
            if ui.button("Cancel").clicked() {
                self.results.cancel();
            }
            // No spinner: drawing it frame after frame would disturb the measurement.
            ui.weak(progress.stage);
        } else if view.simulation.device().is_gpu() {
            ui.weak(&view.simulation.device().info().name);
        } else {
            ui.label(
                RichText::new("On the CPU: rungs that need a GPU are listed, not run")
                    .color(theme::WARNING),
            );
        }
    }
}

fn is_lab_scene(view: &View) -> bool {
    view.simulation.setup().kind.name == KIND.name
}

impl Panel for Lab {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        if menu == Menu::Tools {
            self.floating ^= !is_lab_scene(view) && entry(ui, &LAB);
            if entry(ui, &CAPTURE) {
                view.send(Command::Capture(self.frames_to_capture));
            }
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        self.blur.panes.clear();
        self.results.poll(view);
        self.blur.poll_dialog(context, view);
        self.compare.poll_dialog(context, view);
        self.analysis.poll_dialog(context, view, &mut self.results);
        if CAPTURE.pressed(context) {
            view.send(Command::Capture(self.frames_to_capture));
        }
        if is_lab_scene(view) {
            return;
        }
        let mut open = self.floating ^ LAB.pressed(context);
        let room = context.content_rect();
        Window::new(LAB.action)
            .open(&mut open)
            .collapsible(false)
            .fade_out(false)
            .default_size(egui::vec2(1000.0, 540.0).min(room.size() * 0.85))
            .default_pos(room.center() - egui::vec2(500.0, 290.0))
            .show(context, |ui| self.contents(ui, view));
        self.floating = open;
    }

    fn fills_centre(&self, view: &View) -> bool {
        is_lab_scene(view)
    }

    fn centre(&mut self, ui: &mut Ui, view: &View) {
        self.contents(ui, view);
    }

    fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        match command {
            // Its kernels stay in the analysis after the scene has gone.
            Command::Switch(_) => self.results.note_scene(view),
            Command::Compare(files) => {
                self.compare.open(files, view);
                (self.tab, self.floating) = (Tab::Compare, !is_lab_scene(view));
                return None;
            }
            Command::Fit => self.blur.fit(),
            _ => {}
        }
        Some(command)
    }

    fn holds_steps(&self, view: &View) -> bool {
        is_lab_scene(view) || self.results.progress().is_some()
    }

    fn panes(&self) -> &[Pane] {
        &self.blur.panes
    }
}
