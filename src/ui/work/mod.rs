//! The window in which a fleet's robots, orders and closures are set up.

mod closures;
mod fields;
mod orders;
mod robots;

use egui::{Align2, Button, Context, Key, Ui, Window};
use swarmfloor_fleet::operations::Operations;
use swarmfloor_orders::is_table;
use swarmfloor_sim::{Setup, fleet, state};

use super::shortcuts::{Shortcut, entry};
use super::{Canvas, Command, Menu, Panel, Side, View, theme, widgets};

pub const WORK: Shortcut = Shortcut::plain(Key::F3, "Robots, orders and closures");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Tab {
    #[default]
    Robots,
    Orders,
    Closures,
}

#[derive(Default)]
pub struct Work {
    /// What is being edited; None while the window is shut.
    draft: Option<Operations>,
    /// The run that the draft was taken from, or that it has started.
    run: u64,
    tab: Tab,
    orders: orders::Orders,
    closures: closures::Closures,
}

impl Panel for Work {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        if menu == Menu::Tools && view.stage.floor.is_some() && entry(ui, &WORK) {
            self.toggle(view);
        }
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if side == Side::Left && view.simulation.setup().kind.name == fleet::KIND.name {
            let button = Button::new("Robots and orders…").selected(self.draft.is_some());
            if ui
                .add_sized([ui.available_width(), 22.0], button)
                .on_hover_text(WORK.describe(ui.ctx()))
                .clicked()
            {
                self.toggle(view);
            }
            ui.add_space(4.0);
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        if view.stage.floor.is_some() && WORK.pressed(context) {
            self.toggle(view);
        }
        self.draft.take_if(|_| view.stage.floor.is_none());
        if self.draft.is_none() {
            return;
        }
        let setup = view.simulation.setup();
        if std::mem::replace(&mut self.run, view.run) != view.run
            && setup.scenario != self.orders.scenario
        {
            self.open(view);
        }
        let mut is_open = true;
        // Clear of the levels' bar, which is laid out later.
        let has_levels = (view.stage.floor.as_ref()).is_some_and(|floor| floor.has_levels());
        let down = if has_levels { 44.0 } else { 12.0 };
        let corner = context.available_rect().left_top() + egui::vec2(12.0, down);
        let window = Window::new("Robots and orders")
            .open(&mut is_open)
            .collapsible(false)
            .resizable(false);
        window
            .pivot(Align2::LEFT_TOP)
            .default_pos(corner)
            .show(context, |ui| self.contents(ui, view));
        self.draft.take_if(|_| !is_open);
    }

    fn canvas(&mut self, canvas: &Canvas, view: &View) -> bool {
        let draft = self.draft.as_mut().filter(|_| self.tab == Tab::Closures);
        self.closures
            .canvas(canvas, draft.map(|draft| &mut draft.closures), view)
    }

    fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        let columns = view.simulation.setup().kind.state_columns;
        match command {
            Command::Open(path)
                if is_table(&path)
                    && view.stage.floor.is_some()
                    && !state::is_in_file(&path, columns) =>
            {
                if self.draft.is_none() {
                    self.open(view);
                }
                self.tab = Tab::Orders;
                self.orders.choose(path);
                None
            }
            other => Some(other),
        }
    }
}

impl Work {
    fn toggle(&mut self, view: &View) {
        if self.draft.take().is_none() {
            self.open(view);
        }
    }

    fn open(&mut self, view: &View) {
        let setup = view.simulation.setup();
        (self.draft, self.run, self.orders) = (
            Some(setup.operations.clone()),
            view.run,
            orders::Orders::of(setup),
        );
    }

    fn contents(&mut self, ui: &mut Ui, view: &View) {
        let Some(draft) = &mut self.draft else { return };
        ui.set_width(520.0);
        ui.horizontal(|ui| {
            for tab in [Tab::Robots, Tab::Orders, Tab::Closures] {
                ui.selectable_value(&mut self.tab, tab, format!("{tab:?}"));
            }
        });
        ui.separator();
        widgets::scrolled_beyond(ui.ctx().content_rect().height() - 230.0).show(
            ui,
            |ui| match self.tab {
                Tab::Robots => robots::show(ui, &mut draft.robots),
                Tab::Orders => self.orders.show(ui, &mut draft.profile),
                Tab::Closures => self.closures.show(ui, &mut draft.closures, view),
            },
        );
        ui.separator();
        let (setup, checked) = (view.simulation.setup(), draft.check());
        let is_changed = (&*draft, &self.orders.file, setup.kind.name)
            != (&setup.operations, &setup.order_file, fleet::KIND.name);
        ui.horizontal(|ui| {
            if ui
                .add_enabled(
                    is_changed && checked.is_ok(),
                    widgets::primary("Apply and start again"),
                )
                .clicked()
            {
                let next = Setup {
                    operations: draft.clone(),
                    order_file: self.orders.file.clone(),
                    ..setup.clone().in_scene(&fleet::KIND)
                };
                view.send(Command::Start(Box::new(next)));
            }
            if let Err(error) = checked {
                ui.add(
                    egui::Label::new(
                        egui::RichText::new(widgets::sentence(&format!("{error:#}")))
                            .color(theme::ERROR),
                    )
                    .wrap(),
                );
            }
        });
    }
}
