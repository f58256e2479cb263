//! The one visual style.

use egui::{Color32, Context, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle, Theme, vec2};
use swarmfloor_draw::palette::{self, Rgb};

use super::Severity;

pub const PANEL: Color32 = Color32::from_rgb(0x15, 0x19, 0x21);
pub const BAR: Color32 = Color32::from_rgb(0x10, 0x13, 0x1a);
pub const WELL: Color32 = Color32::from_rgb(0x0e, 0x11, 0x17);
pub const CONTROL: Color32 = Color32::from_rgb(0x25, 0x2c, 0x39);
pub const LINE: Color32 = Color32::from_rgb(0x28, 0x2f, 0x3c);
pub const STRONG: Color32 = Color32::from_rgb(0xf4, 0xf7, 0xfb);
pub const TEXT: Color32 = Color32::from_rgb(0xd0, 0xd7, 0xe2);
pub const WEAK: Color32 = Color32::from_rgb(0x93, 0x9e, 0xb1);
pub const ACCENT: Color32 = colour(palette::CATEGORIES[0]);
pub const GOOD: Color32 = Color32::from_rgb(0x4c, 0xd4, 0xa4);
pub const WARNING: Color32 = Color32::from_rgb(0xf5, 0xc4, 0x51);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x7b, 0x6b);

pub const fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub const fn of(severity: Severity) -> Color32 {
    match severity {
        Severity::Done => GOOD,
        Severity::Warning => WARNING,
        Severity::Error => ERROR,
    }
}

/// The backing of whatever floats over the canvas.
pub fn card() -> Frame {
    Frame::new()
        .fill(PANEL.gamma_multiply(0.94))
        .stroke(Stroke::new(1.0_f32, LINE))
        .corner_radius(6)
        .inner_margin(Margin::symmetric(10, 7))
}

/// The backing of whatever waits for an answer.
pub fn dialog() -> Frame {
    card().fill(PANEL).inner_margin(20)
}

pub fn apply(context: &Context) {
    context.set_theme(Theme::Dark);
    context.style_mut(|style| {
        style.text_styles = [
            (TextStyle::Small, FontId::proportional(11.5)),
            (TextStyle::Body, FontId::proportional(13.0)),
            (TextStyle::Button, FontId::proportional(13.0)),
            (TextStyle::Heading, FontId::proportional(18.0)),
            (TextStyle::Monospace, FontId::monospace(11.5)),
        ]
        .into();
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.3;

        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(6.0, 5.0);
        spacing.button_padding = vec2(8.0, 3.0);
        spacing.interact_size.y = 20.0;
        spacing.slider_rail_height = 4.0;
        spacing.window_margin = Margin::same(8);
        spacing.tooltip_width = 300.0;
        spacing.scroll.dormant_handle_opacity = 0.5;
        spacing.scroll.floating_width = 3.0;
        spacing.scroll.floating_allocated_width = 7.0;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill) = (PANEL, PANEL);
        (visuals.extreme_bg_color, visuals.faint_bg_color) = (WELL, BAR);
        (visuals.warn_fg_color, visuals.error_fg_color) = (WARNING, ERROR);
        visuals.window_stroke = Stroke::new(1.0_f32, LINE);
        visuals.weak_text_color = Some(WEAK);
        visuals.hyperlink_color = ACCENT;
        visuals.selection.bg_fill = Color32::from_rgb(0x1f, 0x5f, 0x8b);
        visuals.selection.stroke.color = STRONG;
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Circle;

        let widgets = &mut visuals.widgets;
        let lit = Color32::from_rgb(0x34, 0x3e, 0x50);
        for (state, fill, text) in [
            (&mut widgets.noninteractive, PANEL, TEXT),
            (&mut widgets.inactive, CONTROL, TEXT),
            (&mut widgets.hovered, lit, STRONG),
            (&mut widgets.active, lit, STRONG),
            (&mut widgets.open, lit, STRONG),
        ] {
            (state.bg_fill, state.weak_bg_fill) = (fill, fill);
            state.fg_stroke.color = text;
            state.bg_stroke = Stroke::NONE;
            state.corner_radius = CornerRadius::same(4);
            state.expansion = 0.0;
        }
        widgets.noninteractive.bg_stroke = Stroke::new(1.0_f32, LINE);
    });
}
