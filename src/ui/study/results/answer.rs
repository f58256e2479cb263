//! What a study found, in sentences, and its report.

use anyhow::Context;
use egui::Ui;
use swarmfloor_study::{Question, wording};

use super::Study;
use crate::ui::{Saves, theme, widgets};

pub fn show(ui: &mut Ui, study: &Study, question: &Question) {
    let curve = study.chosen().0;
    let (manifest, question) = (
        &study.folder.manifest,
        study.folder.completed(question.clone()),
    );
    let replies = wording::replies(manifest, curve, &question);
    if replies.is_empty() {
        ui.weak("Type a demand or a lead time to learn how many robots meet it.");
    }
    for reply in wording::leanest(manifest, &study.answers, &question)
        .into_iter()
        .chain(replies)
    {
        ui.strong(reply);
    }
    for finding in wording::findings(&study.folder.manifest, curve) {
        ui.label(finding);
    }
    for caution in wording::cautions(&study.folder.manifest, curve) {
        ui.colored_label(theme::WARNING, caution);
    }
}

/// Both write the report again, since the question may have changed.
pub fn report_buttons(ui: &mut Ui, study: &Study, question: &Question, reports: &mut Saves) {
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
        let (folder, outcomes) = (
            study.folder.asking(question.clone()),
            study.outcomes.clone(),
        );
        reports.start(move |_| {
            folder.report(&outcomes)?;
            if opens {
                let failed = || format!("saved {}, but no browser opened", path.display());
                open::that_detached(&path).with_context(failed)?;
            }
            Ok(path)
        });
    }
}
