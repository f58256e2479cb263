//! The fields that the tabs are made of.

use std::ops::RangeInclusive;

use egui::{DragValue, Response, TextEdit, Ui};

pub fn number(ui: &mut Ui, value: &mut f64, range: RangeInclusive<f64>, unit: &str) -> Response {
    let speed = value.abs().max(*range.start()).max(0.1) / 100.0;
    let field = DragValue::new(value)
        .range(range)
        .clamp_existing_to_range(false)
        .speed(speed);
    ui.add_sized(
        [92.0, 18.0],
        field.max_decimals(3).suffix(format!(" {unit}")),
    )
}

/// One that shows `usual` until it is changed.
pub fn number_or(
    ui: &mut Ui,
    value: &mut Option<f64>,
    usual: f64,
    range: RangeInclusive<f64>,
    unit: &str,
) {
    let mut shown = value.unwrap_or(usual);
    if number(ui, &mut shown, range, unit).changed() {
        *value = Some(shown);
    }
}

/// Seconds, shown as minutes.
pub fn minutes(ui: &mut Ui, seconds: &mut f64) {
    let mut minutes = *seconds / 60.0;
    if number(ui, &mut minutes, 0.0..=1e7, "min").changed() {
        *seconds = (minutes * 60.0).round();
    }
}

/// Text that is None while it is empty.
pub fn text(ui: &mut Ui, value: &mut Option<String>, hint: &str) {
    let mut text = value.clone().unwrap_or_default();
    if ui
        .add_sized(
            [150.0, 18.0],
            TextEdit::singleline(&mut text).hint_text(hint),
        )
        .changed()
    {
        *value = Some(text).filter(|text| !text.is_empty());
    }
}
