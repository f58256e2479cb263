//! What the lab has measured, and the one job that measures more.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use swarmfloor_base::files;
use swarmfloor_base::guard::Content;
use swarmfloor_base::progress::{Cancelled, Progress, Status};
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::Kernel;
use swarmfloor_lab::analysis::{self, Entry};
use swarmfloor_lab::ceilings::Ceilings;
use swarmfloor_lab::ladder::{Case, Measurement};
use swarmfloor_lab::{self as lab, CASES, support};
use swarmfloor_sim::Setup;

use crate::job::Job;
use crate::nsight::ncu;
use crate::ui::{Command, Saves, View};

#[derive(Default)]
pub struct Results {
    pub ladders: HashMap<&'static str, Vec<Measurement>>,
    pub ceilings: Option<Ceilings>,
    support: Vec<Entry>,
    /// The kernels of each scene as it last ran.
    pub scenes: Vec<(Setup, Vec<Entry>)>,
    /// By kernel: Nsight Compute's table, or why there is none.
    pub profiles: HashMap<&'static str, Result<ncu::Report, String>>,
    exports: Saves,
    job: Option<(Job<()>, Receiver<Finding>)>,
    /// The process must not end while a job is inside a driver call.
    on_gpu: bool,
}

enum Finding {
    Started(&'static Case),
    Rung(Measurement),
    Ceilings(Ceilings),
    Support(Vec<Entry>),
    Profile(&'static Kernel, Result<ncu::Report, String>),
}

impl Results {
    pub fn progress(&self) -> Option<Status> {
        self.job.as_ref().map(|(job, _)| job.progress.status())
    }

    pub fn cancel(&self) {
        if let Some((job, _)) = &self.job {
            job.progress.cancel();
        }
    }

    /// Measures these ladders, and the ceilings if they are not known.
    pub fn measure(&mut self, view: &View, cases: Vec<&'static Case>) {
        let needs_ceilings = self.ceilings.is_none();
        self.start(view, move |device, progress, found| {
            let device = device.fork_named("lab")?;
            for case in cases {
                let _ = found.send(Finding::Started(case));
                let report = &mut |done| drop(found.send(Finding::Rung(done)));
                case.measure(&device, case.size_on(&device)?, None, progress, report)?;
            }
            if needs_ceilings {
                progress.stage("Measuring the ceilings")?;
                let _ = found.send(Finding::Ceilings(Ceilings::measure(&device)?));
                let _ = found.send(Finding::Support(support::measure(&device)?));
            }
            Ok(())
        });
    }

    pub fn profile(&mut self, view: &View, kernel: &'static Kernel, subject: ncu::Subject) {
        self.start(view, move |_, progress, found| {
            let report = ncu::profile(kernel, &subject, progress);
            let _ = found.send(Finding::Profile(
                kernel,
                report.map_err(|error| format!("{error:#}")),
            ));
            Ok(())
        });
    }

    fn start(
        &mut self,
        view: &View,
        work: impl FnOnce(&Device, &Progress, &Sender<Finding>) -> Result<()> + Send + 'static,
    ) {
        if self.job.is_none() {
            let (device, (found, findings)) = (
                view.simulation.device().clone(),
                crossbeam_channel::unbounded(),
            );
            self.on_gpu = device.is_gpu();
            let job = Job::spawn(move |progress| {
                lab::own_threads("lab")?.install(|| work(&device, progress, &found))
            });
            self.job = Some((job, findings));
        }
    }

    pub fn poll(&mut self, view: &View) {
        if let Some(notice) = self.exports.poll() {
            view.send(notice);
        }
        let Some((job, findings)) = &mut self.job else {
            return;
        };
        let ended = job.poll();
        for finding in findings.try_iter() {
            match finding {
                Finding::Started(case) => drop(self.ladders.insert(case.name, Vec::new())),
                Finding::Rung(done) => self.ladders.entry(done.case).or_default().push(done),
                Finding::Ceilings(ceilings) => self.ceilings = Some(ceilings),
                Finding::Support(entries) => self.support = entries,
                Finding::Profile(kernel, report) => drop(self.profiles.insert(kernel.name, report)),
            }
        }
        if let Some(ended) = ended {
            self.job = None;
            if let Some(error) = ended.err().filter(|error| !error.is::<Cancelled>()) {
                view.send(Command::error(&error));
            }
        }
    }

    /// Takes in the timings of the scene that is running.
    pub fn note_scene(&mut self, view: &View) {
        let setup = view.simulation.setup();
        // A device that fails has already paused the scene with its error.
        let entries = view
            .simulation
            .analysis(&view.drawn.timings)
            .unwrap_or_default();
        if !entries.is_empty() {
            self.scenes
                .retain(|(known, _)| known.kind.name != setup.kind.name);
            self.scenes.insert(0, (setup.clone(), entries));
        }
    }

    /// The scenes' kernels, the ladders, then the lab's own.
    pub fn entries(&self) -> Vec<Entry> {
        let scenes = self.scenes.iter().flat_map(|(_, entries)| entries).cloned();
        let rungs = CASES
            .iter()
            .filter_map(|case| self.ladders.get(case.name))
            .flatten();
        let rungs = rungs.map(Entry::of_rung);
        scenes
            .chain(rungs)
            .chain(self.support.iter().cloned())
            .collect()
    }

    pub fn export(&mut self, view: &View, path: PathBuf) {
        let (entries, device) = (self.entries(), view.simulation.device().info().name.clone());
        let mut guard = view.simulation.setup().guard();
        self.exports.start(move |_| {
            guard.claim(&path, Content::KernelTable)?;
            files::save(&path, |out| analysis::write_csv(out, &device, &entries)).map(|()| path)
        });
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        if let Some((job, _)) = self.job.take().filter(|_| self.on_gpu) {
            job.abandon();
        }
    }
}
