//! A file of orders: a preview of it, what its columns mean, and what that reads as.

use std::path::{Path, PathBuf};

use egui::{ComboBox, Grid, RichText, ScrollArea, TextEdit, Ui};
use egui_file_dialog::FileDialog;
use swarmfloor_base::duration::in_words;
use swarmfloor_orders::{DateOrder, LocationFile, OrderFile, Preview, Scale, Urgent, Wanted};
use swarmfloor_sim::Setup;
use swarmfloor_study::wording::counted;

use super::fields::{number, text};
use crate::job::Job;
use crate::ui::widgets::{self, row};
use crate::ui::{open, theme};

const EXTENSIONS: &[&str] = &["csv", "tsv", "xlsx", "xlsm", "xls", "ods"];
const ROWS_SHOWN: usize = 4;
const HOURS_IN_A_DAY: usize = 24;

#[derive(Default)]
pub struct Orders {
    pub file: Option<OrderFile>,
    /// The scenario that it was taken from.
    pub scenario: Option<PathBuf>,
    /// The file as it was last sent to be read.
    tried: Option<OrderFile>,
    previewing: Option<Job<[Preview; 2]>>,
    reading: Option<Job<Vec<String>>>,
    /// Of the orders and of the locations.
    previews: [Preview; 2],
    verdict: Option<Result<Vec<String>, String>>,
    dialogs: [Option<FileDialog>; 2],
}

impl Orders {
    pub fn of(setup: &Setup) -> Self {
        Self {
            file: setup.order_file.clone(),
            scenario: setup.scenario.clone(),
            ..Self::default()
        }
    }

    /// Keeps the mapping, since next month's export will look the same.
    pub fn choose(&mut self, path: PathBuf) {
        self.file.get_or_insert_default().path = path;
        self.tried = None;
    }

    fn poll(&mut self, ui: &Ui) {
        if let Some(path) = open::picked(&mut self.dialogs[0], ui.ctx()) {
            self.choose(path);
        }
        if let Some((path, file)) =
            open::picked(&mut self.dialogs[1], ui.ctx()).zip(self.file.as_mut())
        {
            file.locations.get_or_insert_default().path = path;
        }
        if let Some(previews) = self.previewing.as_mut().and_then(Job::poll) {
            (self.previews, self.previewing) = (previews.unwrap_or_default(), None);
        }
        if let Some(verdict) = self.reading.as_mut().and_then(Job::poll) {
            (self.verdict, self.reading) =
                (Some(verdict.map_err(|error| format!("{error:#}"))), None);
        }
        if self.file == self.tried {
            return;
        }
        // One file at a time is in memory.
        if let Some(reading) = &self.reading {
            return reading.progress.cancel();
        }
        (self.tried, self.verdict) = (self.file.clone(), None);
        if let Some((file, same)) = self.file.clone().zip(self.file.clone()) {
            self.previewing = Some(Job::spawn(move |_| {
                let locations = same
                    .locations
                    .and_then(|file| Preview::of(&file.path, file.sheet.as_deref()).ok());
                Ok([
                    Preview::of(&same.path, same.sheet.as_deref())?,
                    locations.unwrap_or_default(),
                ])
            }));
            self.reading = Some(Job::spawn(move |progress| {
                let list = file.read(progress)?;
                let span = in_words(list.orders[list.len() - 1].released as f64 / 1000.0);
                let summary = format!(
                    "{} over {span}, between {}",
                    counted(list.len(), "order"),
                    counted(list.places.len(), "place")
                );
                Ok([summary].into_iter().chain(list.notes).collect())
            }));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, profile: &mut Vec<f64>) {
        self.poll(ui);
        if !chooser(
            ui,
            "Orders",
            self.file.as_ref().map(|file| &*file.path),
            &mut self.dialogs[0],
        ) {
            self.file = None;
        }
        let Some(file) = &mut self.file else {
            ui.weak("Drop a CSV file or a spreadsheet on the window. Or set the Order rate parameter, for orders at random times.");
            return hours(ui, profile);
        };
        let [orders, locations] = &self.previews;
        table(ui, orders);
        ui.columns(2, |columns| {
            for (meaning, name) in file.columns.each_mut() {
                row(&mut columns[0], &widgets::title(meaning), |ui| {
                    column(ui, meaning, name, &orders.header)
                });
            }
            options(&mut columns[1], file, &orders.header);
        });
        ui.separator();
        if !chooser(
            ui,
            "Locations",
            file.locations.as_ref().map(|file| &*file.path),
            &mut self.dialogs[1],
        ) {
            file.locations = None;
        }
        if let Some(file) = &mut file.locations {
            located(ui, file, &locations.header);
        }
        ui.separator();
        match &self.verdict {
            None => _ = ui.spinner(),
            Some(Err(error)) => _ = ui.colored_label(theme::ERROR, widgets::sentence(error)),
            Some(Ok(lines)) => {
                for (line, colour) in lines.iter().zip(
                    [theme::GOOD]
                        .into_iter()
                        .chain(std::iter::repeat(theme::WARNING)),
                ) {
                    ui.colored_label(colour, widgets::sentence(line));
                }
            }
        }
    }
}

/// Returns whether the file stays.
fn chooser(ui: &mut Ui, label: &str, path: Option<&Path>, dialog: &mut Option<FileDialog>) -> bool {
    let mut stays = true;
    row(ui, label, |ui| {
        stays = path.is_none() || !ui.button("Remove").clicked();
        if ui
            .button(format!("Choose {}…", label.to_lowercase()))
            .clicked()
        {
            dialog
                .insert(open::beside(
                    open::dialog(label, "Tables", EXTENSIONS),
                    path,
                ))
                .pick_file();
        }
        ui.strong(
            path.and_then(Path::file_name)
                .unwrap_or_default()
                .display()
                .to_string(),
        );
    });
    stays
}

fn table(ui: &mut Ui, preview: &Preview) {
    let cell = |text: &String| text.chars().take(24).collect::<String>();
    let rows = |ui: &mut Ui| {
        preview
            .header
            .iter()
            .for_each(|name| _ = ui.strong(cell(name)));
        for cells in preview.rows.iter().take(ROWS_SHOWN) {
            ui.end_row();
            cells
                .iter()
                .take(preview.header.len())
                .for_each(|text| _ = ui.label(RichText::new(cell(text)).small()));
        }
    };
    ScrollArea::horizontal().show(ui, |ui| Grid::new("preview").striped(true).show(ui, rows));
    ui.add_space(6.0);
}

fn picker(salt: &str, chosen: &str) -> ComboBox {
    ComboBox::from_id_salt(salt)
        .width(150.0)
        .truncate()
        .selected_text(chosen)
}

/// With no name chosen, the column that is named for the meaning is read.
fn column(ui: &mut Ui, meaning: &str, name: &mut Option<String>, header: &[String]) {
    let usual = header.iter().find(|own| own.eq_ignore_ascii_case(meaning));
    let chosen = name
        .as_ref()
        .or(usual)
        .filter(|name| !name.is_empty())
        .map_or("–", String::as_str)
        .to_owned();
    picker(meaning, &chosen).show_ui(ui, |ui| {
        ui.selectable_value(name, Some(String::new()), "–");
        header
            .iter()
            .filter(|own| !own.is_empty())
            .for_each(|own| _ = ui.selectable_value(name, Some(own.clone()), own));
    });
}

fn choice<T: PartialEq + Copy>(ui: &mut Ui, label: &str, value: &mut T, options: &[(T, &str)]) {
    let chosen = options
        .iter()
        .find(|(option, _)| option == value)
        .map_or("", |(_, name)| name);
    row(ui, label, |ui| {
        picker(label, chosen).show_ui(ui, |ui| {
            options
                .iter()
                .for_each(|&(option, name)| _ = ui.selectable_value(value, option, name))
        });
    });
}

fn options(ui: &mut Ui, file: &mut OrderFile, header: &[String]) {
    let dates = [
        (None, "As they show"),
        (Some(DateOrder::DayFirst), "Day first"),
        (Some(DateOrder::MonthFirst), "Month first"),
    ];
    choice(ui, "Dates", &mut file.dates, &dates);
    choice(
        ui,
        "Goes first",
        &mut file.urgent,
        &[
            (Urgent::Highest, "Highest priority"),
            (Urgent::Lowest, "Lowest priority"),
        ],
    );
    row(ui, "Sheet", |ui| text(ui, &mut file.sheet, "the first"));
    file.filter.retain(|name, wanted| {
        let (mut typed, mut stays) = (wanted.to_string(), true);
        row(ui, &format!("Where {name} is"), |ui| {
            stays = !ui.small_button("×").clicked();
            if ui
                .add_sized([110.0, 18.0], TextEdit::singleline(&mut typed))
                .changed()
            {
                *wanted = Wanted::Text(typed);
            }
        });
        stays
    });
    row(ui, "Only rows", |ui| {
        picker("filter", "where…").show_ui(ui, |ui| {
            for name in header {
                if ui.selectable_label(false, name).clicked() {
                    file.filter
                        .insert(name.clone(), Wanted::Text(String::new()));
                }
            }
        });
    });
}

fn located(ui: &mut Ui, file: &mut LocationFile, header: &[String]) {
    let before = file.scale.map_or([1.0; 2], Scale::by_axis);
    let mut scale = before;
    ui.columns(2, |columns| {
        let names = &mut file.columns;
        for (meaning, name) in [
            ("name", &mut names.name),
            ("x", &mut names.x),
            ("y", &mut names.y),
        ] {
            row(&mut columns[0], &widgets::title(meaning), |ui| {
                column(ui, meaning, name, header)
            });
        }
        // Unlike the others it has no usual name, since racks have levels too.
        let mut level = Some(names.level.take().unwrap_or_default());
        row(&mut columns[0], "Floor level", |ui| {
            column(ui, "level", &mut level, header)
        });
        names.level = level.filter(|name| !name.is_empty());
        for (label, pair) in [("Unit", &mut scale), ("Origin", &mut file.origin)] {
            row(&mut columns[1], label, |ui| {
                pair.iter_mut()
                    .rev()
                    .for_each(|value| _ = number(ui, value, -1e6..=1e6, "m"))
            });
        }
        row(&mut columns[1], "Sheet", |ui| {
            text(ui, &mut file.sheet, "the first")
        });
    });
    if scale != before {
        file.scale = Some(Scale::ByAxis(scale));
    }
}

/// The profile of generated orders.
fn hours(ui: &mut Ui, profile: &mut Vec<f64>) {
    let mut has_profile = !profile.is_empty();
    if ui
        .checkbox(&mut has_profile, "Their rate changes by the hour")
        .changed()
    {
        *profile = vec![1.0; HOURS_IN_A_DAY * usize::from(has_profile)];
    }
    let top = profile.iter().copied().fold(3.0, f64::max);
    for (day, shares) in profile.chunks_mut(HOURS_IN_A_DAY).enumerate() {
        ui.horizontal(|ui| {
            (
                ui.spacing_mut().item_spacing.x,
                ui.spacing_mut().slider_width,
            ) = (2.0, 70.0);
            for (hour, share) in (day * HOURS_IN_A_DAY..).zip(shares) {
                let slider = ui.add(
                    egui::Slider::new(share, 0.0..=top)
                        .vertical()
                        .show_value(false)
                        .max_decimals(2)
                        .trailing_fill(true),
                );
                slider.on_hover_text(format!("Hour {hour}: {share}"));
            }
        });
    }
}
