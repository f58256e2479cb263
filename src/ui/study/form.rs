//! What the user asks of a study.

use std::path::PathBuf;

use anyhow::{Context, Result};
use egui::{Button, ComboBox, DragValue, TextEdit, Ui};
use egui_file_dialog::FileDialog;
use swarmfloor_base::params::Params;
use swarmfloor_fleet::params::{FLEET_SIZE, PARAMS, ROBOT};
use swarmfloor_map as map;
use swarmfloor_map::BUILT_IN;
use swarmfloor_scenario as scenario;
use swarmfloor_sim::fleet::{self, Fleet};
use swarmfloor_sim::{Setup, Source};
use swarmfloor_study::{Design, Question};

use crate::ui::scene::on_built_in;
use crate::ui::widgets::{self, row};
use crate::ui::{Command, View, annotations, open, parameters, source_name};

const FIELD: [f32; 2] = [124.0, 20.0];
/// The sizes that are offered reach about this many times a floor's usual fleet.
const USUAL_FLEETS: f64 = 4.0;

pub struct Form {
    /// Empty until the user types, so that the offer follows the floor.
    sizes: String,
    seeds: u32,
    length: String,
    varied: Option<&'static str>,
    values: String,
    other: Option<Setup>,
    dialog: Option<FileDialog>,
    pub folder: String,
}

impl Default for Form {
    fn default() -> Self {
        Self {
            sizes: String::new(),
            seeds: 5,
            length: String::new(),
            varied: None,
            values: String::new(),
            other: None,
            dialog: None,
            folder: "studies".to_owned(),
        }
    }
}

impl Form {
    pub fn show(&mut self, ui: &mut Ui, view: &View) {
        let text = |ui: &mut Ui, text: &mut String, hint: &str| {
            _ = ui.add_sized(FIELD, TextEdit::singleline(text).hint_text(hint))
        };
        let setup = view.simulation.setup();
        if Fleet::of(view.simulation).is_some() && setup.operations.robots.is_empty() {
            let mut class = setup.params.value(&ROBOT);
            parameters::control(ui, &ROBOT, &mut class);
            if class != setup.params.value(&ROBOT) {
                view.send(Command::Set(ROBOT.name, class));
            }
        }
        row(ui, "Fleet sizes", |ui| {
            text(ui, &mut self.sizes, &offered_sizes(view))
        })
        .on_hover_text("FROM..TO:STEP, or a list such as 10,20,50.");
        row(ui, "Seeds", |ui| {
            _ = ui.add_sized(
                FIELD,
                DragValue::new(&mut self.seeds).range(1..=1000).speed(0.1),
            )
        });
        row(ui, "Length", |ui| text(ui, &mut self.length, &offered_length(view))).on_hover_text("Of each run: a time such as 8h, or a number of steps. The first quarter is a warm-up, unless orders come from a file.");
        row(ui, "Also vary", |ui| {
            picker("vary", self.varied.map(widgets::title)).show_ui(ui, |ui| {
                ui.selectable_value(&mut self.varied, None, "Nothing");
                let params = PARAMS.iter().chain([&map::settings::ROBOT_WIDTH]);
                for param in params.filter(|param| param.name != FLEET_SIZE.name) {
                    ui.selectable_value(
                        &mut self.varied,
                        Some(param.name),
                        widgets::title(param.name),
                    )
                    .on_hover_text(param.help);
                }
            });
        });
        if self.varied.is_some() {
            row(ui, "Values", |ui| text(ui, &mut self.values, "1,2,4"));
        }
        row(ui, "Compare", |ui| self.compare(ui, view)).on_hover_text(
            "Another layout, run on the same seeds. \
             Save an edited floor as a scenario to choose it here.",
        );
        row(ui, "Save in", |ui| text(ui, &mut self.folder, "")).on_hover_text(
            "Each study gets a folder in this one. \
             Running a study again carries on where it stopped.",
        );
    }

    pub fn poll(&mut self, context: &egui::Context, view: &View) -> Result<()> {
        if let Some(path) = open::picked(&mut self.dialog, context) {
            self.other = Some(layout(path, view)?);
        }
        Ok(())
    }

    fn compare(&mut self, ui: &mut Ui, view: &View) {
        let name = self.other.as_ref().map(|other| {
            source_name(
                &other
                    .scenario
                    .clone()
                    .map_or(other.source.clone(), Source::File),
            )
        });
        picker("compare", name).show_ui(ui, |ui| {
            let mut choice = |text: &str| ui.add(Button::selectable(false, text)).clicked();
            if choice("Nothing") {
                self.other = None;
            }
            if choice("The layout as it is now") {
                self.other = Some(current(view));
            }
            for (index, plan) in BUILT_IN.iter().enumerate() {
                if choice(plan.title) {
                    self.other = Some(on_built_in(&current(view), index));
                }
            }
            if choice("A file…") {
                self.dialog
                    .insert(open::dialog("Compare with", open::FILTER, open::EXTENSIONS))
                    .pick_file();
            }
        });
    }

    pub fn design(&self, view: &View, question: Question) -> Result<Design> {
        let sizes = if self.sizes.trim().is_empty() {
            offered_sizes(view)
        } else {
            self.sizes.clone()
        };
        let varied = self
            .varied
            .map(|name| format!("{name}={}", self.values).parse());
        let layouts: Vec<_> = [current(view)]
            .into_iter()
            .chain(self.other.clone())
            .collect();
        Ok(Design {
            inputs: Design::saved_inputs(layouts.len()),
            first_seed: layouts[0].seed,
            layouts,
            varied: varied.into_iter().collect::<Result<_>>()?,
            sizes: sizes.parse().context("the fleet sizes")?,
            seeds: self.seeds,
            length: if self.length.trim().is_empty() {
                offered_length(view)
            } else {
                self.length.clone()
            }
            .parse()
            .context("the length")?,
            warm_up: None,
            question,
        })
    }
}

fn picker(name: &str, chosen: Option<String>) -> ComboBox {
    let picker = ComboBox::from_id_salt(name)
        .width(FIELD[0])
        .height(420.0)
        .truncate();
    picker.selected_text(chosen.unwrap_or_else(|| "Nothing".to_owned()))
}

/// The fleet on the floor that is open.
fn current(view: &View) -> Setup {
    view.simulation.setup().clone().in_scene(&fleet::KIND)
}

/// A scenario brings its own fleet, and a bare plan gets the one that is open.
fn layout(path: PathBuf, view: &View) -> Result<Setup> {
    if scenario::is_scenario(&path) {
        return Ok(scenario::open(&path, |_| &fleet::KIND)?.in_scene(&fleet::KIND));
    }
    let (mut setup, mut tuned) = (
        Setup::new(&fleet::KIND, Source::File(path)),
        Params::defaults(&[PARAMS]),
    );
    tuned.take_values(&current(view).params);
    setup.params.take_values(&tuned);
    setup.operations.robots = current(view).operations.robots;
    Ok(setup)
}

fn offered_sizes(view: &View) -> String {
    let site = Fleet::of(view.simulation).map(Fleet::site);
    let most = site.map_or(1000.0, |site| {
        (USUAL_FLEETS * f64::from(site.usual_robots())).min(site.max_robots().into())
    });
    let step = annotations::round_length(most / 10.0).max(1.0);
    format!("{step}..{}:{step}", (most / step).floor() * step)
}

/// The whole hours that a file's orders span, or else one.
fn offered_length(view: &View) -> String {
    let orders = Fleet::of(view.simulation)
        .and_then(|fleet| fleet.site().workplace.as_ref()?.orders.as_ref());
    let last = orders
        .and_then(|list| list.orders.last())
        .map_or(0, |order| order.released);
    format!("{}h", last / 3_600_000 + 1)
}
