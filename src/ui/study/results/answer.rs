//! What a study found, in sentences, and its report.

use anyhow::Context;
use egui::Ui;
use swarmfloor_study::wording;

use super::Study;
use crate::ui::{Saves, theme, widgets};

pub fn show(ui: &mut Ui, study: &Study, demand: Option<f64>) {
    let curve = study.chosen().0;
    match demand {
        Some(demand) => ui.strong(wording::demand(curve, demand)),
        None => ui.weak("Type a demand to learn how many robots meet it."),
    };
    for finding in wording::findings(&study.folder.manifest, curve) {
        ui.label(finding);
    }
    for caution in wording::cautions(&study.folder.manifest, curve) {
        ui.colored_label(theme::WARNING, caution);
    }
}

/// Both write the report again, since the demand may have changed.
pub fn report_buttons(ui: &mut Ui, study: &Study, demand: Option<f64>, reports: &mut Saves) {
    let path = study.folder.report_file();
    let buttons = ui.horizontal(|ui| {
        let buttons = [
            widgets::primary("Open the report"),
            egui::Button::new("Copy its path"),
        ];
        buttons.map(|button| {
            ui.add(button)
                .on_hover_text(path.display().to_string())
                .clicked()
        })
    });
    let [opens, copies] = buttons.inner;
    if copies {
        ui.ctx().copy_text(path.display().to_string());
    }
    if opens || copies {
        let (folder, outcomes) = (study.folder.clone(), study.outcomes.clone());
        reports.start(move |_| {
            folder.report(&outcomes, demand)?;
            if opens {
                let failed = || format!("saved {}, but no browser opened", path.display());
                open::that_detached(&path).with_context(failed)?;
            }
            Ok(path)
        });
    }
}
