//! The pieces that panels are made of, and how they write numbers.

use egui::{
    Align, Align2, Color32, FontId, Label, Layout, Mesh, Pos2, Response, RichText, Sense, Shape,
    Stroke, Ui, pos2, vec2,
};
use swarmfloor_compute::Series;

use super::theme;

/// A titled part of a side bar, which folds away when its title is clicked.
pub fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let id = ui.id().with(title);
    let mut folded = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let (rect, header) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::click());
    if header.clicked() {
        folded = !folded;
        ui.data_mut(|data| data.insert_temp(id, folded));
    }
    let colour = if header.hovered() {
        theme::STRONG
    } else {
        theme::WEAK
    };
    let (painter, font) = (ui.painter(), FontId::proportional(11.0));
    let text = painter.text(
        rect.left_center(),
        Align2::LEFT_CENTER,
        title.to_uppercase(),
        font,
        colour,
    );
    let rule = text.right() + 8.0..=rect.right() - 16.0;
    painter.hline(rule, rect.center().y, Stroke::new(1.0_f32, theme::LINE));
    let chevron = [vec2(-3.5, -2.0), vec2(0.0, 2.0), vec2(3.5, -2.0)]
        .map(|corner| if folded { corner.rot90() } else { corner })
        .map(|corner| rect.right_center() - vec2(5.0, 0.0) + corner);
    painter.line(chevron.into(), Stroke::new(1.2_f32, colour));
    if !folded {
        ui.push_id(title, contents);
        ui.add_space(4.0);
    }
}

/// A label on the left, and controls laid out from the right. Returns the label's response.
pub fn row(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui)) -> Response {
    let size = vec2(ui.available_width(), 18.0);
    let line = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        controls(ui);
        let label = Label::new(label).truncate();
        let rest = Layout::left_to_right(Align::Center);
        ui.with_layout(rest, |ui| ui.add(label)).inner
    });
    line.inner
}

/// A named figure with its unit.
pub fn figure(ui: &mut Ui, label: &str, value: &str, unit: &str) -> Response {
    row(ui, label, |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        if !unit.is_empty() {
            ui.label(RichText::new(unit).small().weak());
        }
        ui.label(RichText::new(value).monospace().color(theme::STRONG));
    })
}

/// Edits a value that is costly to change. `draft` holds it while it is dragged or typed, and it is
/// returned once, when the user lets go.
pub fn settled<T: Copy + PartialEq>(
    ui: &mut Ui,
    draft: &mut Option<T>,
    current: T,
    edit: impl FnOnce(&mut Ui, &mut T) -> Response,
) -> Option<T> {
    let mut value = draft.take().unwrap_or(current);
    let response = edit(ui, &mut value);
    if response.is_pointer_button_down_on() || response.dragged() || response.has_focus() {
        *draft = Some(value);
        return None;
    }
    (value != current).then_some(value)
}

/// A small plot of a series from zero, which gives the value under the pointer.
pub fn sparkline(ui: &mut Ui, series: &Series, colour: Color32) {
    let (frame, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover());
    let painter = ui.painter();
    painter.rect_filled(frame, 4, theme::WELL);
    let finite = || series.values().filter(|value| value.is_finite());
    let (low, high) = (finite().fold(0.0, f32::min), finite().fold(0.0, f32::max));
    let count = finite().count();
    if count < 2 || !ui.is_rect_visible(frame) {
        return;
    }
    let rect = frame.shrink(4.0);
    let height = |value: f32| {
        rect.bottom() - rect.height() * (value - low) / (high - low).max(f32::MIN_POSITIVE)
    };
    let across = |index: usize| rect.left() + rect.width() * index as f32 / (count - 1) as f32;
    let points: Vec<Pos2> = (0..)
        .zip(finite())
        .map(|(index, value)| pos2(across(index), height(value)))
        .collect();

    let mut area = Mesh::default();
    for (index, point) in (0..).zip(&points) {
        area.colored_vertex(*point, colour.gamma_multiply(0.22));
        area.colored_vertex(pos2(point.x, height(0.0)), colour.gamma_multiply(0.04));
        if index > 0 {
            area.add_triangle(2 * index - 2, 2 * index - 1, 2 * index);
            area.add_triangle(2 * index - 1, 2 * index, 2 * index + 1);
        }
    }
    painter.add(area);
    painter.add(Shape::line(points, Stroke::new(1.2_f32, colour)));

    let caption = match response.hover_pos() {
        Some(pointer) => {
            let share = ((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0);
            let index = (share * (count - 1) as f32).round() as usize;
            let value = finite().nth(index).unwrap_or_default();
            painter.circle_filled(pos2(across(index), height(value)), 2.5, theme::STRONG);
            number(value.into())
        }
        None => format!("{} to {}", number(low.into()), number(high.into())),
    };
    let caption = painter.layout_no_wrap(caption, FontId::proportional(10.0), theme::WEAK);
    let backing = egui::Rect::from_min_size(frame.min, caption.size() + vec2(8.0, 3.0));
    painter.rect_filled(backing, 4, theme::WELL.gamma_multiply(0.8));
    painter.galley(frame.min + vec2(4.0, 2.0), caption, theme::WEAK);
}

/// As tall as its contents, up to `room`. A plain one would keep a floating window as short as the
/// screen has ever been.
pub fn scrolled_beyond(room: f32) -> egui::ScrollArea {
    let room = room.max(0.0);
    egui::ScrollArea::vertical()
        .max_height(room)
        .min_scrolled_height(room)
}

/// The button that a dialog or a form leads up to.
pub fn primary(text: &str) -> egui::Button<'_> {
    egui::Button::new(text).selected(true)
}

pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(8.0, 12.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 4.0, colour);
}

/// A whole number with its thousands set apart.
pub fn count(value: u64) -> String {
    indicatif::HumanCount(value).to_string()
}

/// A whole number in full, and any other to three figures.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-3..1e12).contains(&size) {
        format!("{value:.2e}")
    } else if size >= 100.0 || size.fract() == 0.0 {
        let sign = if value < 0.0 { "-" } else { "" };
        format!("{sign}{}", count(size.round() as u64))
    } else {
        format!("{value:.*}", (2.0 - size.log10().floor()) as usize)
    }
}

/// A message, with a capital letter unless it begins with the name of a file or a parameter.
pub fn sentence(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    if first_word.contains(['/', '\\', '.', '_', ':']) {
        return text.to_owned();
    }
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// A name from code, such as `max_speed`, as a label.
pub fn title(name: &str) -> String {
    match name {
        "dt" => "Time step".to_owned(),
        _ => sentence(&name.replace('_', " ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_keeps_its_spelling_at_the_start_of_a_sentence() {
        assert_eq!(sentence("depot.yaml is empty"), "depot.yaml is empty");
        assert_eq!(sentence("cannot read depot.yaml"), "Cannot read depot.yaml");
    }

    #[test]
    fn numbers_keep_three_figures_or_all_their_digits() {
        let written = [0.0, 16_384.0, -1234.5, 12.345, 0.012_34, -3.2e-7].map(number);
        assert_eq!(
            written,
            ["0", "16,384", "-1,235", "12.3", "0.0123", "-3.20e-7"]
        );
    }
}
