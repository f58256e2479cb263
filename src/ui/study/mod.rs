//! The Study panel: a drawer under the canvas that sweeps the fleet and shows the answers.

mod form;
mod plot;
mod results;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use egui::{
    Button, CentralPanel, Context, Frame, Key, Margin, ProgressBar, RichText, ScrollArea,
    SidePanel, TextEdit, TopBottomPanel, Ui,
};
use swarmfloor_base::duration;
use swarmfloor_base::params::Value;
use swarmfloor_base::progress::{Cancelled, Progress};
use swarmfloor_compute::Device;
use swarmfloor_fleet::params::{MOTION, ROBOT, SPEED, TURN_TIME};
use swarmfloor_fleet::robots::PRESETS;
use swarmfloor_map::mapf;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_sim::fleet::{self, Fleet};
use swarmfloor_study::{Design, Folder, Outcome, Question, Sweep};

use super::shortcuts::{Shortcut, entry};
use super::widgets::{self, row};
use super::{Canvas, Command, Menu, Panel, Side, View, theme};
use crate::job::Job;
use form::Form;
use results::Results;

pub const STUDY: Shortcut = Shortcut::plain(Key::F2, "Study the floor's capacity");

const INVITATION: &str = "Runs the fleet on this floor at each size and seed, and finds the knee, \
    the peak and the jams.\n\nPick a class of robot, set its work under Robots and orders, and type \
    a demand or a lead time to learn how many robots meet it.\n\nTo see a finished study, open its study.json.";
const WAITING: &str = "The curve appears as runs finish.";

#[derive(Default)]
pub struct Study {
    is_open: bool,
    form: Form,
    demand: String,
    lead_time: String,
    title: String,
    running: Option<Running>,
    results: Option<Results>,
}

struct Running {
    job: Job<()>,
    news: Receiver<News>,
    started: Instant,
}

enum News {
    Opened(Arc<Folder>, Vec<Outcome>),
    Finished(Box<Outcome>),
}

impl Panel for Study {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        if menu == Menu::Tools && entry(ui, &STUDY) {
            self.toggle(view);
        }
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if side == Side::Left && view.stage.floor.is_some() {
            let button = Button::new("How many robots can it take?").selected(self.is_open);
            let button = ui.add_sized([ui.available_width(), 26.0], button);
            if button.on_hover_text(STUDY.describe(ui.ctx())).clicked() {
                self.toggle(view);
            }
            ui.add_space(4.0);
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        if STUDY.pressed(context) {
            self.toggle(view);
        }
        self.poll(view);
        if let Err(error) = self.form.poll(context, view) {
            view.send(Command::error(&error));
        }
        if let Some(results) = &mut self.results {
            results.poll(context, view);
        }
    }

    fn drawer(&mut self, context: &Context, view: &View) {
        if self.is_open && view.stage.floor.is_some() {
            let room = context.available_rect().height();
            let drawer = TopBottomPanel::bottom("study")
                .frame(Frame::new().fill(theme::PANEL))
                .resizable(true);
            drawer
                .default_height(290.0)
                .height_range(150.0..=(0.7 * room).max(150.0))
                .show(context, |ui| self.contents(ui, view));
        }
    }

    fn canvas(&mut self, canvas: &Canvas, _view: &View) -> bool {
        if let Some(results) = self.results.as_ref().filter(|_| self.is_open) {
            results.paint(canvas);
        }
        false
    }

    fn intercept(&mut self, command: Command, _view: &View) -> Option<Command> {
        match command {
            Command::Open(path) if Folder::is_manifest(&path) || path.is_dir() => {
                self.is_open = true;
                self.start(move |progress, news| {
                    let folder = Folder::open(&path)?;
                    let outcomes = folder.outcomes(progress)?;
                    _ = news.send(News::Opened(Arc::new(folder), outcomes));
                    Ok(())
                });
                None
            }
            other => Some(other),
        }
    }
}

impl Drop for Study {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Study {
    /// A study is of the fleet, so that scene comes up with it: its robots are the ones to set up,
    /// and its grid says which sizes are worth trying.
    fn toggle(&mut self, view: &View) {
        let is_fleet = Fleet::of(view.simulation).is_some();
        self.is_open = !(self.is_open && view.stage.floor.is_some());
        if self.is_open && !is_fleet {
            view.send(Command::Switch(&fleet::KIND));
        }
        // A fleet that nobody has described starts from a class of robot.
        let setup = view.simulation.setup();
        let is_described = !setup.operations.robots.is_empty()
            || setup.scenario.is_some()
            || setup.source.file().is_some_and(mapf::is_grid);
        let is_tuned = || {
            [ROBOT, MOTION, SPEED, TURN_TIME]
                .iter()
                .any(|param| setup.params.value(param) != param.default)
        };
        if self.is_open
            && !is_described
            && !(is_fleet && is_tuned())
            && setup.params.value(&ROBOT_WIDTH) == ROBOT_WIDTH.default
        {
            view.send(Command::Set(ROBOT.name, Value::Choice(PRESETS[0].name)));
        }
    }

    fn stop(&mut self) {
        if let Some(running) = self.running.take() {
            running.job.abandon();
        }
    }

    fn start(
        &mut self,
        work: impl FnOnce(&Progress, &Sender<News>) -> Result<()> + Send + 'static,
    ) {
        self.stop();
        let (sender, news) = crossbeam_channel::unbounded();
        let job = Job::spawn(move |progress| work(progress, &sender));
        self.running = Some(Running {
            job,
            news,
            started: Instant::now(),
        });
    }

    fn poll(&mut self, view: &View) {
        let Some(running) = &mut self.running else {
            return;
        };
        let ended = running.job.poll();
        let mut finished = Vec::new();
        for news in running.news.try_iter() {
            match news {
                News::Opened(folder, outcomes) => {
                    self.results = Some(Results::new(folder, outcomes))
                }
                News::Finished(outcome) => finished.push(*outcome),
            }
        }
        if let Some(results) = self.results.as_mut().filter(|_| !finished.is_empty()) {
            results.add(finished);
        }
        for warning in running.job.progress.take_warnings() {
            view.send(Command::Remark(warning));
        }
        if let Some(ended) = ended {
            self.running = None;
            match ended {
                Err(error) if !error.is::<Cancelled>() => view.send(Command::error(&error)),
                _ => {}
            }
        }
    }

    fn question(&self) -> Question {
        let demand = self.demand.replace([',', ' '], "").parse().ok();
        Question {
            demand: demand.filter(|demand: &f64| demand.is_finite() && *demand > 0.0),
            lead_time: duration::parse(&self.lead_time).ok(),
            title: Some(self.title.trim().to_owned()).filter(|title| !title.is_empty()),
            labels: Vec::new(),
        }
    }

    fn contents(&mut self, ui: &mut Ui, view: &View) {
        let frame = Frame::new().inner_margin(Margin::symmetric(12, 10));
        SidePanel::left("study form")
            .frame(frame)
            .resizable(false)
            .exact_width(240.0)
            .show_inside(ui, |ui| {
                egui::TopBottomPanel::bottom("study start")
                    .frame(Frame::NONE)
                    .show_separator_line(false)
                    .show_inside(ui, |ui| {
                        if let Err(error) = self.starter(ui, view) {
                            view.send(Command::error(&error));
                        }
                    });
                ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| self.controls(ui, view));
            });
        let question = self.question();
        let Some(results) = self
            .results
            .as_mut()
            .filter(|results| results.has_answers())
        else {
            let text = if self.running.is_some() {
                WAITING
            } else {
                INVITATION
            };
            CentralPanel::default()
                .frame(frame)
                .show_inside(ui, |ui| ui.centered_and_justified(|ui| ui.weak(text)));
            return;
        };
        let width = (0.42 * ui.available_width()).clamp(250.0, 420.0);
        SidePanel::right("study answers")
            .frame(frame)
            .resizable(false)
            .exact_width(width)
            .show_inside(ui, |ui| results.details(ui, view, &question));
        CentralPanel::default()
            .frame(frame)
            .show_inside(ui, |ui| results.plot(ui, question.demand));
    }

    fn controls(&mut self, ui: &mut Ui, view: &View) {
        egui::Sides::new().show(
            ui,
            |ui| ui.label(RichText::new("Capacity study").size(15.0).strong()),
            |ui| self.is_open &= !ui.small_button("Close").clicked(),
        );
        for (label, text, hint, help) in [
            (
                "Demand",
                &mut self.demand,
                "tasks an hour",
                "Finds the smallest fleet that does this many tasks an hour.",
            ),
            (
                "95% within",
                &mut self.lead_time,
                "such as 10m",
                "Finds the smallest fleet that finishes 95% of its orders within this time.",
            ),
            ("Title", &mut self.title, "", "Of the report."),
        ] {
            row(ui, label, |ui| {
                _ = ui.add_sized([124.0, 20.0], TextEdit::singleline(text).hint_text(hint))
            })
            .on_hover_text(help);
        }
        self.form.show(ui, view);
    }

    fn starter(&mut self, ui: &mut Ui, view: &View) -> Result<()> {
        ui.add_space(4.0);
        let size = [ui.available_width(), 26.0];
        if let Some(Running { job, started, .. }) = &self.running {
            let status = job.progress.status();
            let done = status.fraction.unwrap_or(0.0);
            let left = (done > 0.02).then(|| {
                format!(
                    ", {} left",
                    indicatif::HumanDuration(
                        started.elapsed().mul_f32((1.0 - done).max(0.0) / done)
                    )
                )
            });
            ui.add(ProgressBar::new(done).desired_height(6.0));
            ui.label(
                RichText::new(status.stage + &left.unwrap_or_default())
                    .small()
                    .weak(),
            );
            if ui
                .add_sized(size, Button::new("Cancel"))
                .on_hover_text("Keeps the runs that have finished.")
                .clicked()
            {
                job.progress.cancel();
            }
        } else if ui
            .add_sized(size, widgets::primary("Run the study"))
            .clicked()
        {
            let design = self.form.design(view, self.question())?;
            let (device, parent) = (
                view.simulation.device().fork()?,
                PathBuf::from(self.form.folder.trim()),
            );
            self.start(move |progress, news| sweep(&design, &device, &parent, progress, news));
            // The open scene would take the device's time from the study.
            view.send(Command::Pause(true));
        }
        Ok(())
    }
}

fn sweep(
    design: &Design,
    device: &Device,
    parent: &Path,
    progress: &Progress,
    news: &Sender<News>,
) -> Result<()> {
    let sweep = Sweep::prepare(design, progress)?;
    let (folder, known) = sweep.claim(
        &std::path::absolute(parent.join(&sweep.manifest.id[..8]))?,
        progress,
    )?;
    let (folder, mut runs) = (Arc::new(folder), sweep.manifest.runs());
    runs.retain(|&run| Outcome::find(&known, run).is_none());
    _ = news.send(News::Opened(folder.clone(), known));
    let ran = sweep.run(device, &folder, runs, progress, &|outcome| {
        _ = news.send(News::Finished(outcome.into()))
    });
    // A cancelled study has its report too.
    let outcomes = folder.outcomes(&Progress::default())?;
    if !outcomes.is_empty() {
        folder.asking(Question::default()).report(&outcomes)?;
    }
    ran
}
