//! A study's answers, its jams on the plan, and the way back into one of its runs.

use std::sync::Arc;

use anyhow::Result;
use egui::{
    Button, Color32, ColorImage, ComboBox, Context, DragValue, ProgressBar, Rect, RichText,
    ScrollArea, Stroke, TextureHandle, TextureOptions, Ui, pos2,
};

use super::plot;
use crate::job::Job;
use crate::map::Floor;
use crate::render::palette::Palette;
use crate::scene::fleet::Fleet;
use crate::study::wording::{self, figure, percent};
use crate::study::{
    self, ACTIVITY_NAMES, Answers, Curve, Folder, Hotspots, Outcome, Point, RunKey,
};
use crate::ui::annotations::tag;
use crate::ui::widgets::{self, row};
use crate::ui::{Canvas, Command, Severity, View, theme};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tab {
    Answer,
    Time,
    Jams,
    Runs,
}

pub struct Results {
    folder: Arc<Folder>,
    outcomes: Vec<Outcome>,
    answers: Answers,
    /// The chosen variant and size; the nearest that have finished are shown.
    variant: usize,
    agents: f64,
    tab: Tab,
    as_difference: bool,
    shows_traffic: bool,
    step: u64,
    /// The runs that `hotspots` are of, or soon will be.
    mapped: Vec<RunKey>,
    mapping: Option<Job<Hotspots>>,
    hotspots: Option<Hotspots>,
    /// Of waiting and of traffic, with the top of their scales.
    textures: Vec<(TextureHandle, f64)>,
    /// The floor on the canvas, and its hash if a fleet is on it.
    open_site: Option<(Arc<Floor>, u64, Option<String>)>,
    reopening: Option<Reopening>,
    writing: Option<Job<Answers>>,
}

struct Reopening {
    key: RunKey,
    /// The count of scenes before it started.
    run: u64,
    then: Vec<Command>,
}

impl Results {
    pub fn new(folder: Arc<Folder>, outcomes: Vec<Outcome>) -> Self {
        Self {
            answers: Answers::new(&folder.manifest, &outcomes),
            step: folder.manifest.warm_up.into(),
            folder,
            outcomes,
            variant: 0,
            agents: u32::MAX.into(),
            tab: Tab::Answer,
            as_difference: false,
            shows_traffic: false,
            mapped: Vec::new(),
            mapping: None,
            hotspots: None,
            textures: Vec::new(),
            open_site: None,
            reopening: None,
            writing: None,
        }
    }

    pub fn add(&mut self, finished: Vec<Outcome>) {
        self.outcomes.extend(finished);
        self.outcomes.sort_by_key(|outcome| outcome.key);
        self.answers = Answers::new(&self.folder.manifest, &self.outcomes);
    }

    pub fn has_answers(&self) -> bool {
        !self.answers.curves.is_empty()
    }

    /// Only while it `has_answers`.
    fn chosen(&self) -> (&Curve, &Point) {
        let curves = &self.answers.curves;
        let curve = curves
            .iter()
            .find(|curve| curve.variant == self.variant)
            .unwrap_or(&curves[0]);
        let nearest = curve
            .points
            .iter()
            .min_by_key(|point| point.agents.abs_diff(self.agents as u32));
        (curve, nearest.unwrap_or(curve.largest()))
    }

    fn is_on_canvas(&self, variant: usize) -> bool {
        let hash = self.open_site.as_ref().and_then(|(.., hash)| hash.as_ref());
        hash == Some(&self.folder.manifest.variants[variant].site_hash)
    }

    pub fn poll(&mut self, context: &Context, view: &View) {
        let is_known = |floor| {
            self.open_site
                .as_ref()
                .is_some_and(|(known, run, _)| Arc::ptr_eq(known, floor) && *run == view.run)
        };
        if !view.stage.floor.as_ref().is_some_and(is_known) {
            let hash = Fleet::of(view.simulation).map(|fleet| study::site_hash(fleet.site()));
            self.open_site = view
                .stage
                .floor
                .clone()
                .map(|floor| (floor, view.run, hash));
        }
        if let Some(Reopening { key, then, .. }) = self
            .reopening
            .take_if(|reopening| reopening.run != view.run)
            && (view.simulation.scene.agents(), view.simulation.setup().seed)
                == (key.agents, key.seed)
        {
            then.into_iter().for_each(|command| view.send(command));
            if !self.is_on_canvas(key.variant) {
                view.send(Command::notify(
                    Severity::Warning,
                    "The plan has changed since the study ran, so this is not the same run.",
                ));
            }
        }
        if let Some(written) = self.writing.as_mut().and_then(Job::poll) {
            let saved = |_| {
                Command::notify(
                    Severity::Done,
                    format!("Saved {}", self.folder.report_file().display()),
                )
            };
            view.send(written.map_or_else(|error| Command::error(&error), saved));
        }
        if self.tab == Tab::Jams
            && self.has_answers()
            && let Err(error) = self.load_maps(context)
        {
            view.send(Command::error(&error));
        }
    }

    fn load_maps(&mut self, context: &Context) -> Result<()> {
        let (curve, point) = self.chosen();
        let (variant, runs) = (curve.variant, point.runs(curve.variant));
        if runs != self.mapped {
            let folder = self.folder.clone();
            (self.mapped, self.hotspots, self.textures) = (runs.clone(), None, Vec::new());
            self.mapping = Some(Job::spawn(move |_| folder.hotspots(variant, &runs)));
        }
        if let Some(hotspots) = self.mapping.as_mut().and_then(Job::poll).transpose()? {
            let (ground, palette) = (
                &self.folder.manifest.variants[variant].ground,
                Palette::heat(),
            );
            let texture = |values: &Vec<f64>| {
                let top = Hotspots::scale_top(values);
                let shades = values.iter().map(|value| (value / top).min(1.0) as f32);
                let pixels = shades.map(|shade| {
                    theme::colour(palette.colour(shade)).gamma_multiply(0.8 * shade.sqrt())
                });
                let image = ColorImage::new(
                    [ground.columns, ground.rows].map(|side| side as usize),
                    pixels.collect(),
                );
                (
                    context.load_texture("study", image, TextureOptions::NEAREST),
                    top,
                )
            };
            if ground.columns.max(ground.rows) as usize
                <= context.input(|input| input.max_texture_side)
            {
                self.textures = [&hotspots.waiting, &hotspots.traffic].map(texture).into();
            }
            self.hotspots = Some(hotspots);
        }
        Ok(())
    }

    pub fn paint(&self, canvas: &Canvas) {
        let variant = self
            .mapped
            .first()
            .map(|run| run.variant)
            .filter(|&variant| self.is_on_canvas(variant));
        let (Tab::Jams, Some(variant), Some(hotspots)) = (self.tab, variant, &self.hotspots) else {
            return;
        };
        let ground = &self.folder.manifest.variants[variant].ground;
        let [width, height] =
            [ground.columns, ground.rows].map(|tiles| f64::from(tiles) * ground.tile_size());
        if let Some((texture, _)) = self.textures.get(usize::from(self.shows_traffic)) {
            let area = canvas.rect([[0.0, ground.top], [width, ground.top - height]]);
            canvas.painter.image(
                texture.id(),
                area,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
        }
        for (rank, jam) in (1..).zip(&hotspots.jams) {
            let centre = canvas.to_screen(jam.place);
            canvas
                .painter
                .circle_stroke(centre, 16.0, Stroke::new(1.5_f32, theme::STRONG));
            tag(canvas, centre - egui::vec2(0.0, 12.0), format!("{rank}"));
        }
    }

    pub fn plot(&mut self, ui: &mut Ui, demand: Option<f64>) {
        let manifest = &self.folder.manifest;
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.as_difference, false, "Tasks an hour");
            if manifest.variants.len() > 1 {
                ui.selectable_value(&mut self.as_difference, true, "Difference");
            }
            let runs = format!(
                "{} of {} runs",
                self.outcomes.len(),
                self.outcomes.len() + self.answers.missing.len()
            );
            ui.add(
                egui::Label::new(
                    RichText::new(format!("{runs} · click to choose a size"))
                        .small()
                        .weak(),
                )
                .truncate(),
            );
        });
        let most = manifest.sizes.last().copied().unwrap_or(1);
        let clicked = plot::show(
            ui,
            &self.answers.curves,
            most,
            self.chosen().1.agents,
            demand,
            self.as_difference,
        );
        self.agents = clicked.unwrap_or(self.agents);
    }

    pub fn details(&mut self, ui: &mut Ui, view: &View, demand: Option<f64>) {
        ui.horizontal(|ui| {
            for tab in [Tab::Answer, Tab::Time, Tab::Jams, Tab::Runs] {
                ui.selectable_value(&mut self.tab, tab, format!("{tab:?}"));
            }
        });
        if self.answers.curves.len() > 1 {
            let label = self.chosen().0.label.clone();
            ComboBox::from_id_salt("curve")
                .width(ui.available_width())
                .truncate()
                .selected_text(label)
                .show_ui(ui, |ui| {
                    for curve in &self.answers.curves {
                        ui.selectable_value(
                            &mut self.variant,
                            curve.variant,
                            RichText::new(&curve.label).color(plot::colour(curve)),
                        );
                    }
                });
        }
        ScrollArea::vertical()
            .id_salt(self.tab as u8)
            .auto_shrink(false)
            .show(ui, |ui| {
                ui.set_max_width(ui.available_width() - 8.0);
                match self.tab {
                    Tab::Answer => self.answer(ui, demand),
                    Tab::Time => self.time(ui),
                    Tab::Jams => self.jams(ui, view),
                    Tab::Runs => self.runs(ui, view),
                }
            });
    }

    fn answer(&mut self, ui: &mut Ui, demand: Option<f64>) {
        let curve = self.chosen().0;
        if let Some(demand) = demand {
            ui.strong(wording::demand(curve, demand));
        }
        wording::findings(&self.folder.manifest, curve)
            .into_iter()
            .for_each(|finding| _ = ui.label(finding));
        wording::cautions(curve)
            .into_iter()
            .for_each(|caution| _ = ui.colored_label(theme::WARNING, caution));
        ui.horizontal(|ui| {
            if ui
                .button("Save the report")
                .on_hover_text("Writes report.html and runs.csv again, with this demand.")
                .clicked()
            {
                let (folder, outcomes) = (self.folder.clone(), self.outcomes.clone());
                self.writing = Some(Job::spawn(move |_| folder.report(&outcomes, demand)));
            }
            let path = self.folder.report_file().display().to_string();
            if ui.button("Copy its path").on_hover_text(&path).clicked() {
                ui.ctx().copy_text(path);
            }
        });
    }

    fn time(&self, ui: &mut Ui) {
        let (curve, point) = self.chosen();
        ui.label(wording::limit(&self.folder.manifest, curve, point));
        for (label, seconds) in [
            ("Median task", point.task_median_seconds),
            ("95th percentile", point.task_p95_seconds),
        ] {
            widgets::figure(ui, label, &seconds.map_or("–".to_owned(), figure), "s");
        }
        let bar = |ui: &mut Ui, label: &str, share: f64| {
            row(ui, label, |ui| {
                ui.add_sized(
                    [36.0, 16.0],
                    egui::Label::new(RichText::new(percent(share)).monospace()),
                );
                ui.add(
                    ProgressBar::new(share as f32)
                        .desired_width(90.0)
                        .desired_height(6.0),
                );
            });
        };
        let shares = ACTIVITY_NAMES.into_iter().zip(point.time_shares);
        shares
            .filter(|&(_, share)| share > 0.0)
            .for_each(|(name, share)| bar(ui, name, share));
        let mut stations: Vec<_> = self.folder.manifest.variants[curve.variant]
            .stations
            .iter()
            .zip(&point.station_use)
            .collect();
        stations.sort_by(|a, b| b.1.total_cmp(a.1));
        if !stations.is_empty() {
            ui.separator();
            ui.weak("Stations in use, the busiest first");
        }
        stations
            .into_iter()
            .take(100)
            .for_each(|(station, &share)| bar(ui, &station.name, share));
    }

    fn jams(&mut self, ui: &mut Ui, view: &View) {
        let (curve, point) = self.chosen();
        let key = point.runs(curve.variant)[0];
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_traffic, false, "Waiting");
            ui.selectable_value(&mut self.shows_traffic, true, "Traffic");
            if let Some((_, top)) = self.textures.get(usize::from(self.shows_traffic)) {
                ui.weak(format!(
                    "up to {}{}",
                    figure(*top),
                    if self.shows_traffic { " an hour" } else { "%" }
                ));
            }
        });
        ui.weak(format!(
            "With {} robots. Click a jam to go there.",
            figure(key.agents.into())
        ));
        let mut wanted = None;
        for (rank, jam) in (1..).zip(self.hotspots.iter().flat_map(|hotspots| &hotspots.jams)) {
            let button = Button::selectable(false, format!("{rank}. {}", jam.name()))
                .right_text(percent(jam.share))
                .truncate();
            let tip = format!(
                "On average {} robots wait here, which is {} of all waiting.",
                figure(jam.robots),
                percent(jam.share)
            );
            if ui
                .add_sized([ui.available_width(), 20.0], button)
                .on_hover_text(tip)
                .clicked()
            {
                wanted = Some(Command::LookAt(jam.place.map(|along| along as f32)));
            }
        }
        match wanted {
            Some(look) if self.is_on_canvas(key.variant) => view.send(look),
            Some(look) => self.reopen(key, Some(look), view),
            None => {}
        }
    }

    fn runs(&mut self, ui: &mut Ui, view: &View) {
        let folder = self.folder.clone();
        let manifest = &folder.manifest;
        row(ui, "Open at step", |ui| {
            _ = ui.add(
                DragValue::new(&mut self.step)
                    .range(0..=manifest.steps)
                    .speed(10),
            )
        });
        let (curve, point) = self.chosen();
        for key in point.runs(curve.variant) {
            let Some(run) = Outcome::find(&self.outcomes, key) else {
                continue;
            };
            let rate = manifest.variants[key.variant]
                .per_hour(run.steady_throughput(manifest.steady_steps()));
            let stuck = if run.stuck > 0 {
                format!(", {} stuck", run.stuck)
            } else {
                String::new()
            };
            row(
                ui,
                &format!(
                    "{} robots, seed {}: {} an hour{stuck}",
                    key.agents,
                    key.seed,
                    figure(rate)
                ),
                |ui| {
                    if ui.button("Open").clicked() {
                        self.reopen(key, None, view);
                    }
                },
            );
        }
    }

    fn reopen(&mut self, key: RunKey, look: Option<Command>, view: &View) {
        // The open floor is kept where it is the same, and with it the user's unsaved edits.
        let open = self
            .is_on_canvas(key.variant)
            .then(|| view.simulation.setup().clone());
        match self.folder.setup_of(key, open) {
            Ok(setup) => {
                view.send(Command::Start(Box::new(setup)));
                let then = [Command::GoTo(self.step)].into_iter().chain(look).collect();
                self.reopening = Some(Reopening {
                    key,
                    run: view.run,
                    then,
                });
            }
            Err(error) => view.send(Command::error(&error)),
        }
    }
}
