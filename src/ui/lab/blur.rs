//! A picture beside its blur, live.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::{
    Button, Color32, Context, FontId, Rect, RichText, ScrollArea, Sense, SidePanel, Ui, Vec2, pos2,
    vec2,
};
use egui_file_dialog::FileDialog;
use swarmfloor_base::params::Params;
use swarmfloor_draw::palette::Palette;
use swarmfloor_lab::grey_image::GreyImage;
use swarmfloor_lab::preview::{Blurred, Image, Pane, Previewer, Request, Subject};
use swarmfloor_sim::density::Density;
use swarmfloor_sim::lab::{self, PARAMS};

use crate::job::Job;
use crate::render::{Interop, pane_texture};
use crate::ui::widgets::{self, figure, number, section};
use crate::ui::{Command, View, canvas, display, open, parameters, theme};

/// How often the density is counted again.
const DENSITY_INTERVAL: Duration = Duration::from_millis(50);
/// The closest zoom, in image pixels per point.
const FINEST_STEP: f32 = 1.0 / 64.0;
const IMAGES: &[&str] = &[
    "png", "jpg", "jpeg", "tif", "tiff", "bmp", "pgm", "pbm", "ppm", "pnm", "gif", "webp", "svg",
];

#[derive(Clone, Copy, PartialEq)]
enum BlurInput {
    Plan,
    Density,
    Image,
}

pub struct BlurTab {
    /// What this frame shows.
    pub panes: Vec<Pane>,
    params: Params,
    source: BlurInput,
    shows_errors: bool,
    /// The image point in the middle of the panes and the image pixels per point; None to fit.
    zoom: Option<(Vec2, f32)>,
    image: Option<Arc<GreyImage>>,
    dialog: Option<FileDialog>,
    opening: Option<Job<GreyImage>>,
    density: Option<Density>,
    counted: Option<(Instant, Arc<GreyImage>)>,
    requested: Option<Request>,
    blurred: Option<Blurred>,
    failure: Option<String>,
    previewer: Option<Previewer>,
}

impl BlurTab {
    pub fn new() -> Self {
        Self {
            panes: Vec::new(),
            params: Params::defaults(&[PARAMS]),
            source: BlurInput::Plan,
            shows_errors: false,
            zoom: None,
            image: None,
            dialog: None,
            opening: None,
            density: None,
            counted: None,
            requested: None,
            blurred: None,
            failure: None,
            previewer: None,
        }
    }

    pub fn fit(&mut self) {
        self.zoom = None;
    }

    pub fn poll_dialog(&mut self, context: &Context, view: &View) {
        if let Some(path) = open::picked(&mut self.dialog, context) {
            self.opening = Some(Job::spawn(move |progress| GreyImage::read(&path, progress)));
        }
        if let Some(opened) = self.opening.as_mut().and_then(Job::poll) {
            self.opening = None;
            match opened {
                Ok(picture) => {
                    (self.image, self.source) = (Some(Arc::new(picture)), BlurInput::Image)
                }
                Err(error) => view.send(Command::error(&error)),
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View) {
        if super::is_lab_scene(view) {
            self.params.take_values(&view.simulation.setup().params);
        }
        let bar = SidePanel::left("blur settings")
            .resizable(false)
            .exact_width(240.0);
        bar.show_inside(ui, |ui| {
            ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| self.settings(ui, view))
        });
        if let Err(error) = self.update(view) {
            self.failure = Some(format!("{error:#}"));
        }
        if self.is_busy() {
            ui.ctx().request_repaint();
        }
        egui::CentralPanel::default().show_inside(ui, |ui| self.pictures(ui));
    }

    fn is_busy(&self) -> bool {
        self.opening.is_some() || self.previewer.as_ref().is_some_and(Previewer::is_busy)
    }

    fn settings(&mut self, ui: &mut Ui, view: &View) {
        section(ui, "Source", |ui| {
            ui.horizontal(|ui| {
                for (source, name, there, absent) in [
                    (
                        BlurInput::Plan,
                        "Plan",
                        plan(view).is_some(),
                        "This scene has no plan.",
                    ),
                    (
                        BlurInput::Density,
                        "Density",
                        view.simulation.scene.agents() > 0,
                        "Press L in a scene with agents.",
                    ),
                    (
                        BlurInput::Image,
                        "Image",
                        self.image.is_some(),
                        "Open an image first.",
                    ),
                ] {
                    let choice =
                        ui.add_enabled(there, Button::selectable(self.source == source, name));
                    if choice.on_disabled_hover_text(absent).clicked() {
                        self.source = source;
                    }
                }
            });
            if ui.button("Open an image…").clicked() {
                let dialog = || open::dialog("Open an image", "Images", IMAGES);
                self.dialog.get_or_insert_with(dialog).pick_file();
            }
        });
        section(ui, "Blur", |ui| {
            for param in PARAMS {
                let mut value = self.params.value(param);
                parameters::control(ui, param, &mut value);
                if value != self.params.value(param)
                    && self.params.set(param.name, value).is_ok()
                    && super::is_lab_scene(view)
                {
                    view.send(Command::Set(param.name, value));
                }
            }
            let (variant, filter) = lab::chosen(view.simulation.device(), &self.params);
            ui.label(RichText::new(variant.rung(filter).idea).small().weak());
        });
        section(ui, "Result", |ui| self.figures(ui, view));
    }

    fn figures(&mut self, ui: &mut Ui, view: &View) {
        ui.checkbox(&mut self.shows_errors, "Difference from the reference")
            .on_hover_text("The reference is the same blur in double precision, on the host.");
        if let Some(failure) = &self.failure {
            ui.colored_label(theme::WARNING, failure);
        }
        let Some(blurred) = &self.blurred else {
            return;
        };
        let [width, height] = blurred.source.size();
        let work = blurred
            .variant
            .work(blurred.filter, f64::from(width) * f64::from(height));
        figure(ui, "Size", &format!("{width}×{height}"), "px");
        figure(
            ui,
            "Time",
            &number(blurred.ms.into()),
            if view.simulation.device().is_gpu() {
                "ms"
            } else {
                "ms on the CPU"
            },
        );
        figure(
            ui,
            "Memory",
            &number(work.bytes / f64::from(blurred.ms) / 1e6),
            "GB/s",
        );
        figure(
            ui,
            "Arithmetic",
            &number(work.flops / f64::from(blurred.ms) / 1e6),
            "GFLOP/s",
        );
        if let Some(&(_, largest)) = blurred.errors.as_ref() {
            figure(ui, "Largest error", &number(largest.into()), "");
            ui.horizontal(|ui| display::ramp(ui, &Palette::heat(), 0.0, largest, ""));
        }
        let route = match view.drawn.interop {
            Interop::On => "A kernel paints both panes straight into GL buffers.",
            Interop::Off(_) => "The panes reach the screen through a copy.",
        };
        ui.label(
            RichText::new(format!(
                "{route} Scroll to zoom, drag to pan, double-click to fit."
            ))
            .small()
            .weak(),
        );
    }

    fn update(&mut self, view: &View) -> Result<()> {
        let device = view.simulation.device();
        let (variant, filter) = lab::chosen(device, &self.params);
        let request = self.subject(view)?.map(|subject| Request {
            subject,
            variant,
            filter,
            with_errors: self.shows_errors,
        });
        let previewer = match &mut self.previewer {
            Some(previewer) => previewer,
            None => self.previewer.insert(Previewer::start(device)?),
        };
        if let Some(request) = request.filter(|request| self.requested.as_ref() != Some(request)) {
            previewer.request(self.requested.insert(request).clone());
        }
        let answer = if view.measuring {
            previewer.wait()
        } else {
            previewer.poll()
        };
        if let Some(blurred) = answer.transpose()? {
            if self
                .blurred
                .as_ref()
                .is_none_or(|old| old.source.size() != blurred.source.size())
            {
                self.fit();
            }
            (self.blurred, self.failure) = (Some(blurred), None);
        }
        Ok(())
    }

    fn subject(&mut self, view: &View) -> Result<Option<Subject>> {
        let (simulation, plan) = (view.simulation, plan(view));
        self.source = match self.source {
            BlurInput::Plan if plan.is_none() => BlurInput::Density,
            BlurInput::Density if simulation.scene.agents() == 0 => BlurInput::Plan,
            source => source,
        };
        match self.source {
            BlurInput::Plan => return Ok(plan),
            BlurInput::Image => return Ok(self.image.clone().map(Subject::Image)),
            BlurInput::Density => {}
        }
        if !self.is_busy()
            && self
                .counted
                .as_ref()
                .is_none_or(|(when, _)| when.elapsed() >= DENSITY_INTERVAL)
        {
            let density = Density::kept(
                &mut self.density,
                simulation.device(),
                view.stage.space,
                false,
            )?;
            if let Some(picture) = density.picture(&*simulation.scene)? {
                let same = self
                    .counted
                    .take()
                    .map(|(_, old)| old)
                    .filter(|old| **old == picture);
                self.counted = Some((Instant::now(), same.unwrap_or_else(|| Arc::new(picture))));
            }
        }
        Ok(self
            .counted
            .as_ref()
            .map(|(_, picture)| Subject::Image(picture.clone())))
    }

    fn pictures(&mut self, ui: &mut Ui) {
        let Some(blurred) = &self.blurred else {
            ui.centered_and_justified(Ui::spinner);
            return;
        };
        let name = widgets::title(blurred.variant.rung(blurred.filter).name);
        let second = match &blurred.errors {
            Some((errors, largest)) => (
                format!("{name}: difference"),
                errors.clone(),
                Some(largest.max(f32::MIN_POSITIVE)),
            ),
            None => (name, blurred.result.clone(), None),
        };
        let shown = [("Source".to_owned(), blurred.source.clone(), None), second];
        let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let (left, right) = area.split_left_right_at_fraction(0.5);
        // Whole pixels, so that the panes' own land on the screen's.
        let pixels_per_point = ui.pixels_per_point();
        let pixels = ((left.size() - vec2(4.0, 0.0)) * pixels_per_point).floor();
        if pixels.min_elem() < 1.0 {
            return;
        }
        let corners = [left.min, right.min + vec2(4.0, 0.0)]
            .map(|corner| (corner * pixels_per_point).round() / pixels_per_point);
        let rects = corners.map(|corner| Rect::from_min_size(corner, pixels / pixels_per_point));
        let (centre, step) = self.navigate(ui, rects, &shown[0].1);
        for (index, (rect, (caption, image, heat))) in rects.into_iter().zip(shown).enumerate() {
            let corner = (centre - rect.size() / 2.0 * step).into();
            self.panes.push(Pane {
                image,
                size: [pixels.x as u32, pixels.y as u32],
                corner,
                step: step / pixels_per_point,
                heat,
            });
            let painter = ui.painter();
            painter.rect_filled(rect, 0, theme::WELL);
            painter.image(
                pane_texture(index),
                rect,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
            let caption = format!(
                "{caption} · {}%",
                number((100.0 * pixels_per_point / step).into())
            );
            let caption =
                painter.layout_no_wrap(caption, FontId::proportional(12.0), theme::STRONG);
            let backing =
                Rect::from_min_size(rect.min + vec2(8.0, 8.0), caption.size() + vec2(14.0, 8.0));
            painter.rect_filled(backing, 4, theme::PANEL.gamma_multiply(0.94));
            painter.galley(backing.min + vec2(7.0, 4.0), caption, theme::STRONG);
        }
    }

    /// Either pane moves both.
    fn navigate(&mut self, ui: &Ui, rects: [Rect; 2], image: &Image) -> (Vec2, f32) {
        let size = Vec2::from(image.size().map(|side| side as f32));
        let fitted = (size / 2.0, (size / rects[0].size()).max_elem());
        for (index, rect) in rects.into_iter().enumerate() {
            let response =
                ui.interact(rect, ui.id().with(("pane", index)), Sense::click_and_drag());
            let (mut centre, mut step) = self.zoom.unwrap_or(fitted);
            centre -= response.drag_delta() * step;
            if let Some(pointer) = response.hover_pos() {
                let factor = ui.input(|input| canvas::wheel_zoom(input, self.zoom.is_none()));
                let closer = (step / factor).clamp(FINEST_STEP.min(fitted.1), 2.0 * fitted.1);
                centre += (pointer - rect.center()) * (step - closer);
                step = closer;
            }
            let moved = (centre.clamp(Vec2::ZERO, size), step);
            self.zoom = Some(moved).filter(|&moved| moved != fitted && !response.double_clicked());
        }
        self.zoom.unwrap_or(fitted)
    }
}

fn plan(view: &View) -> Option<Subject> {
    let scene: &dyn std::any::Any = &*view.simulation.scene;
    let own = scene
        .downcast_ref::<lab::Lab>()
        .map(|lab| Subject::Image(lab.picture.clone()));
    own.or_else(|| view.stage.floor.clone().map(Subject::Floor))
}
