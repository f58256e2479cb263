//! The bar along the top, with the menus, the scenes and the clock, and the one along the bottom.

use egui::{
    Align, Button, ComboBox, Context, Frame, Label, Layout, Margin, MenuBar, RichText,
    TopBottomPanel, Ui, vec2,
};
use swarmfloor_sim::SCENES;

use super::shortcuts::{self, entry};
use super::{Command, Interface, Menu, Speed, View, theme, widgets};

/// The widths of window, in points, from which the top bar has room for more.
const ROOM_FOR_TABS: f32 = 920.0;
const ROOM_FOR_NAME: f32 = 1020.0;

impl Interface {
    pub(super) fn top_bar(&mut self, context: &Context, view: &View) {
        let frame = Frame::new()
            .fill(theme::BAR)
            .inner_margin(Margin::symmetric(14, 8));
        TopBottomPanel::top("top").frame(frame).show(context, |ui| {
            ui.spacing_mut().interact_size.y = 24.0;
            MenuBar::new().ui(ui, |ui| {
                logo(ui);
                ui.spacing_mut().button_padding.x = 7.0;
                for menu in [Menu::File, Menu::Edit, Menu::View, Menu::Tools, Menu::Help] {
                    ui.menu_button(format!("{menu:?}"), |ui| self.menu(menu, ui, view));
                }
                ui.reset_style();
                ui.spacing_mut().interact_size.y = 24.0;
                ui.separator();
                scene_picker(ui, view);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| clock(ui, view));
            });
        });
    }

    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        ui.set_min_width(220.0);
        for panel in &mut self.panels {
            panel.menu(menu, ui, view);
        }
        match menu {
            Menu::File => {
                ui.separator();
                if entry(ui, &shortcuts::QUIT) {
                    view.send(Command::Quit);
                }
            }
            Menu::View => {
                if entry(ui, &shortcuts::FIT) {
                    view.send(Command::Fit);
                }
                self.side_bars ^= entry(ui, &shortcuts::SIDE_BARS);
                ui.checkbox(&mut self.navigation.station_names, "Station names");
                ui.separator();
                ui.weak("Size of the interface");
                egui::gui_zoom::zoom_menu_buttons(ui);
            }
            Menu::Tools if entry(ui, &shortcuts::SCREENSHOT) => view.send(Command::Screenshot),
            Menu::Edit | Menu::Tools | Menu::Help => {}
        }
    }
}

/// Three agents in formation, and the name.
fn logo(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(20.0, 20.0), egui::Sense::hover());
    let second = theme::colour(swarmfloor_draw::palette::CATEGORIES[1]);
    for (tip, colour) in [
        (vec2(20.0, 10.0), second),
        (vec2(9.0, 4.5), theme::ACCENT),
        (vec2(9.0, 15.5), theme::ACCENT),
    ] {
        let corners = [vec2(0.0, 0.0), vec2(-9.0, 4.0), vec2(-9.0, -4.0)];
        let corners = corners.map(|corner| rect.min + tip + corner);
        ui.painter().add(egui::Shape::convex_polygon(
            corners.into(),
            colour,
            egui::Stroke::NONE,
        ));
    }
    if ui.ctx().content_rect().width() >= ROOM_FOR_NAME {
        ui.label(RichText::new("swarmfloor").size(16.0).color(theme::STRONG));
        ui.add_space(8.0);
    }
}

fn scene_picker(ui: &mut Ui, view: &View) {
    if ui.ctx().content_rect().width() >= ROOM_FOR_TABS {
        scene_tabs(ui, view);
    } else {
        let picker =
            ComboBox::from_id_salt("scene").selected_text(view.simulation.setup().kind.title);
        picker.show_ui(ui, |ui| scene_tabs(ui, view));
    }
}

fn scene_tabs(ui: &mut Ui, view: &View) {
    for kind in SCENES {
        let open = kind.name == view.simulation.setup().kind.name;
        let tab = ui.selectable_label(open, kind.title);
        if tab.on_hover_text(kind.summary).clicked() && !open {
            view.send(Command::Switch(kind));
        }
    }
}

fn clock(ui: &mut Ui, view: &View) {
    let picker = ComboBox::from_id_salt("speed").width(84.0).height(400.0);
    let picker = picker
        .selected_text(speed_name(view.speed))
        .show_ui(ui, |ui| {
            for speed in shortcuts::SPEEDS {
                if ui
                    .selectable_label(speed == view.speed, speed_name(speed))
                    .clicked()
                {
                    view.send(Command::Speed(speed));
                }
            }
        });
    picker
        .response
        .on_hover_text("Simulated time against the wall clock. Keys: [ and ]");
    let play = if view.paused { "Run" } else { "Pause" };
    for (text, shortcut, command) in [
        ("Reset", &shortcuts::RESET, Command::Reset),
        ("Step", &shortcuts::STEP, Command::Step),
        (play, &shortcuts::PAUSE, Command::Pause(!view.paused)),
    ] {
        let button = Button::new(text)
            .selected(text == "Run")
            .min_size(vec2(54.0, 0.0));
        if ui
            .add(button)
            .on_hover_text(shortcut.describe(ui.ctx()))
            .clicked()
        {
            view.send(command);
        }
    }
}

fn speed_name(speed: Speed) -> String {
    match speed {
        Speed::Times(times) => format!("{times}×"),
        Speed::FlatOut => "Flat out".to_owned(),
    }
}

pub fn status_bar(context: &Context, view: &View) {
    let frame = Frame::new()
        .fill(theme::BAR)
        .inner_margin(Margin::symmetric(14, 2));
    TopBottomPanel::bottom("status")
        .frame(frame)
        .show(context, |ui| {
            ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.label(RichText::new(time(view)).monospace().weak());
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| device(ui, view));
                });
            });
        });
}

fn time(view: &View) -> String {
    let (scene, steps) = (&view.simulation.scene, view.simulation.steps());
    let seconds = (steps as f64 * scene.step_seconds()) as u64;
    let state = match (scene.is_finished(), view.paused) {
        (true, _) => "finished · ",
        (false, true) => "paused · ",
        (false, false) => "",
    };
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    format!(
        "{state}step {} · {hours}:{minutes:02}:{:02}",
        widgets::count(steps),
        seconds % 60
    )
}

fn device(ui: &mut Ui, view: &View) {
    let device = view.simulation.device();
    let info = device.info();
    widgets::dot(
        ui,
        if device.is_gpu() {
            theme::GOOD
        } else {
            theme::WEAK
        },
    );
    ui.label(format!(
        "{} · {}",
        info.backend.to_string().to_uppercase(),
        info.name
    ));
    ui.separator();
    let route = if device.is_gpu() {
        widgets::sentence(&view.drawn.route())
    } else {
        "No GPU is in use, so large counts are slow. For the reason, run swarmfloor doctor"
            .to_owned()
    };
    ui.add(Label::new(RichText::new(route).weak()).truncate());
}
