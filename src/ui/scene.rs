//! What is being simulated: the plan, how many agents, and the seed.

use egui::{Button, CollapsingHeader, ComboBox, DragValue, RichText, Ui, vec2};
use swarmfloor_base::params::Params;
use swarmfloor_map::BUILT_IN;
use swarmfloor_sim::{Setup, Source};
use swarmfloor_study::wording::counted;

use super::widgets::{self, row, section};
use super::{Command, Panel, Side, View, theme};

#[derive(Default)]
pub struct ScenePanel {
    /// Values that are being dragged or typed, and start the scene again once they are let go.
    agents: Option<u32>,
    seed: Option<u64>,
}

impl Panel for ScenePanel {
    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        let setup = view.simulation.setup();
        if side == Side::Title {
            ui.add_space(6.0);
            ui.label(RichText::new(setup.kind.title).heading().strong());
            ui.weak(setup.kind.summary);
            if setup.kind.uses_floor {
                section(ui, "Floor plan", |ui| plan(ui, view));
            }
        }
        if side != Side::Left {
            return;
        }
        section(ui, "Agents", |ui| {
            self.agents(ui, view);
            let seed = row(ui, "Seed", |ui| {
                let edit =
                    |ui: &mut Ui, seed: &mut u64| ui.add_sized([92.0, 20.0], DragValue::new(seed));
                if let Some(seed) = widgets::settled(ui, &mut self.seed, setup.seed, edit) {
                    view.send(Command::Start(Box::new(Setup {
                        seed,
                        ..setup.clone()
                    })));
                }
            });
            seed.on_hover_text("The same seed gives the same run.");
        });
    }
}

impl ScenePanel {
    fn agents(&mut self, ui: &mut Ui, view: &View) {
        let (setup, now) = (view.simulation.setup(), view.simulation.scene.agents());
        let most = setup.kind.max_agents;
        let mut wanted = None;
        let label = row(ui, "Count", |ui| {
            wanted = widgets::settled(ui, &mut self.agents, now, |ui, agents| {
                let field = DragValue::new(agents)
                    .range(1..=most)
                    .clamp_existing_to_range(false)
                    .speed(f64::from(now) / 100.0)
                    .custom_formatter(|agents, _| widgets::count(agents as u64))
                    .custom_parser(|text| text.replace([',', '_', ' '], "").parse().ok());
                ui.add_sized([92.0, 20.0], field)
            });
            for (text, agents) in [("×2", now.saturating_mul(2)), ("÷2", now / 2)] {
                if ui
                    .add_enabled((1..=most).contains(&agents), Button::new(text))
                    .clicked()
                {
                    wanted = Some(agents);
                }
            }
        });
        label.on_hover_text("Click the number to type another. The scene starts again.");
        if wanted.is_some() {
            view.send(Command::Start(Box::new(Setup {
                agents: wanted,
                state_in: None,
                ..setup.clone()
            })));
        }
    }
}

pub fn source_name(source: &Source) -> String {
    match source {
        Source::Default => BUILT_IN[0].title.to_owned(),
        Source::BuiltIn(index) => BUILT_IN[*index].title.to_owned(),
        Source::File(path) => path.file_name().unwrap_or_default().display().to_string(),
    }
}

fn plan(ui: &mut Ui, view: &View) {
    let setup = view.simulation.setup();
    let name = source_name(&setup.source);
    ui.horizontal(|ui| {
        let width = ui.available_width() - 70.0;
        ui.allocate_ui(vec2(width, 20.0), |ui| {
            let picker = ComboBox::from_id_salt("plan").width(width).truncate();
            picker.selected_text(&name).show_ui(ui, |ui| {
                for (index, plan) in BUILT_IN.iter().enumerate() {
                    if ui
                        .selectable_label(plan.title == name, plan.title)
                        .clicked()
                    {
                        view.send(Command::Start(Box::new(on_built_in(setup, index))));
                    }
                }
            });
        });
        let open = ui.add_sized(vec2(ui.available_width(), 20.0), Button::new("Open…"));
        if open
            .on_hover_text(
                "An image, a CAD drawing, a PDF, an SVG, a ROS map, a problem or a scenario",
            )
            .clicked()
        {
            view.send(Command::Browse);
        }
    });
    if let Some(floor) = &view.stage.floor {
        let [width, height] = floor.size().map(widgets::number);
        let stations = widgets::count(floor.own_stations().len() as u64);
        let size = match floor.levels().len() {
            1 => format!("{width} × {height} m"),
            levels => format!("{levels} levels"),
        };
        let facts = format!(
            "{size}, {stations} stations. \
             To use your own plan, drop it on this window."
        );
        ui.label(RichText::new(facts).small().weak());
        if let Some(note) = setup.invented() {
            ui.label(RichText::new(widgets::sentence(&note)).small());
        }
    }
    let of_floor = view
        .stage
        .floor
        .iter()
        .flat_map(|floor| floor.provenance.warnings.clone());
    let warnings: Vec<_> = of_floor.chain(setup.ignored_settings()).collect();
    if !warnings.is_empty() {
        let title = RichText::new(counted(warnings.len(), "warning")).color(theme::WARNING);
        CollapsingHeader::new(title)
            .id_salt("plan warnings")
            .show(ui, |ui| {
                for warning in &warnings {
                    ui.label(RichText::new(widgets::sentence(warning)).small());
                }
            });
    }
}

/// The scene as it is tuned, without the import settings of the plan that it leaves.
pub fn on_built_in(current: &Setup, index: usize) -> Setup {
    let mut setup = Setup::new(current.kind, Source::BuiltIn(index));
    let mut tuned = Params::defaults(&[current.kind.params]);
    tuned.take_values(&current.params);
    setup.params.take_values(&tuned);
    (setup.agents, setup.seed) = (current.agents, current.seed);
    setup
        .operations
        .robots
        .clone_from(&current.operations.robots);
    setup.bindings.clone_from(&current.bindings);
    setup
}
