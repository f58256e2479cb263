//! Keeping a copy of unsaved work, and offering the one that a crash left.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::{Align2, Area, Context, Order, RichText};
use swarmfloor_scenario::memory::Recovery;
use swarmfloor_sim::Setup;

use super::work;
use crate::job::Job;
use crate::ui::{Command, Severity, View, theme};

/// A dragged slider is not written out in every frame.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Autosave {
    home: Option<PathBuf>,
    copy: Option<Recovery>,
    /// What the copy holds, and since when.
    copied: Option<(Setup, Instant)>,
    writing: Option<Job<()>>,
    offer: Option<Recovery>,
}

impl Autosave {
    pub fn new(home: Option<PathBuf>) -> Self {
        let offer = home.as_deref().and_then(Recovery::abandoned);
        Self {
            home,
            offer,
            ..Self::default()
        }
    }

    /// Brings the copy up to date with the unsaved work, or removes it if there is none.
    pub fn keep(&mut self, unsaved: Option<&Setup>, view: &View) {
        if let Err(error) = self.update(unsaved) {
            self.home = None;
            view.send(Command::notify(Severity::Warning, format!("{error:#}")));
        }
    }

    fn update(&mut self, unsaved: Option<&Setup>) -> Result<()> {
        if let Some(job) = &mut self.writing {
            let Some(written) = job.poll() else {
                return Ok(());
            };
            self.writing = None;
            written?;
        }
        let (Some(setup), Some(home)) = (unsaved, &self.home) else {
            if unsaved.is_none() {
                self.discard();
            }
            return Ok(());
        };
        if (self.copied.as_ref())
            .is_some_and(|(copied, at)| at.elapsed() < INTERVAL || work::same(copied, setup))
        {
            return Ok(());
        }
        let path = match &self.copy {
            Some(copy) => copy.path(),
            None => self.copy.insert(Recovery::create(home)?).path(),
        };
        self.copied = Some((setup.clone(), Instant::now()));
        let setup = setup.clone();
        self.writing = Some(Job::spawn(move |_| {
            swarmfloor_scenario::save(&path, &setup)
        }));
        Ok(())
    }

    /// For a window that ends without asking, as on Ctrl-C or an error.
    pub fn keep_now(&mut self, unsaved: Option<&Setup>) {
        self.writing.take().map(Job::finish);
        self.copied = None;
        if self.update(unsaved).is_ok() {
            self.writing.take().map(Job::finish);
        }
    }

    /// The user has chosen to leave, so no copy is kept from now on.
    pub fn close(&mut self) {
        self.discard();
        self.home = None;
    }

    fn discard(&mut self) {
        if let Some(job) = self.writing.take() {
            job.abandon();
        }
        if let Some(copy) = self.copy.take() {
            copy.discard();
        }
        self.copied = None;
    }

    /// If `scenario` is the copy on offer, makes it this window's own.
    pub fn recovers(&mut self, scenario: Option<&Path>) -> bool {
        let Some(copy) = self.offer.take_if(|offer| scenario == Some(&offer.path())) else {
            return false;
        };
        self.discard();
        self.copy = Some(copy);
        true
    }

    pub fn show_offer(&mut self, context: &Context, view: &View) {
        let Some(offer) = &self.offer else {
            return;
        };
        let area = Area::new("recovery".into()).order(Order::Foreground);
        let card = area
            .anchor(Align2::CENTER_BOTTOM, [0.0, -70.0])
            .show(context, |ui| {
                let contents = |ui: &mut egui::Ui| {
                    ui.label(RichText::new("swarmfloor last closed with work unsaved.").strong());
                    if ui.button("Recover it").clicked() {
                        view.send(Command::Open(offer.path()));
                    }
                    ui.button("Discard it").clicked()
                };
                theme::card()
                    .stroke((1.0, theme::WARNING))
                    .show(ui, |ui| ui.horizontal(contents).inner)
                    .inner
            });
        if let Some(offer) = self.offer.take_if(|_| card.inner) {
            offer.discard();
            self.offer = self.home.as_deref().and_then(Recovery::abandoned);
        }
    }
}
