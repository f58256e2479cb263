//! A study's jams: as a list, and as a heat map on the plan.

use anyhow::Result;
use egui::{
    Button, Color32, ColorImage, Context, Rect, Stroke, TextureHandle, TextureOptions, Ui, pos2,
    vec2,
};
use swarmfloor_draw::palette::Palette;
use swarmfloor_study::wording::{figure, percent};
use swarmfloor_study::{Hotspots, RunKey};

use super::Study;
use super::runs::Runs;
use crate::job::Job;
use crate::ui::annotations::tag;
use crate::ui::{Canvas, Command, View, display, theme};

#[derive(Default)]
pub struct Jams {
    shows_traffic: bool,
    /// The runs that `hotspots` are of, or soon will be.
    mapped: Vec<RunKey>,
    mapping: Option<Job<Hotspots>>,
    hotspots: Option<Hotspots>,
    /// Of waiting and of traffic, with the top of their scales.
    textures: Vec<(TextureHandle, f64)>,
}

impl Jams {
    pub fn load(&mut self, study: &Study, context: &Context) -> Result<()> {
        let (curve, point) = study.chosen();
        let (variant, runs) = (curve.variant, point.runs(curve.variant));
        if runs != self.mapped {
            let folder = study.folder.clone();
            (self.mapped, self.hotspots, self.textures) = (runs.clone(), None, Vec::new());
            self.mapping = Some(Job::spawn(move |_| folder.hotspots(variant, &runs)));
        }
        if let Some(hotspots) = self.mapping.as_mut().and_then(Job::poll).transpose()? {
            let ground = &study.folder.manifest.variants[variant].ground;
            let size = [ground.columns, ground.rows].map(|side| side as usize);
            if size[0].max(size[1]) <= context.input(|input| input.max_texture_side) {
                let maps = [&hotspots.waiting, &hotspots.traffic];
                self.textures = maps.map(|values| heat_map(context, size, values)).into();
            }
            self.hotspots = Some(hotspots);
        }
        Ok(())
    }

    fn texture(&self) -> Option<&(TextureHandle, f64)> {
        self.textures.get(usize::from(self.shows_traffic))
    }

    pub fn paint(&self, canvas: &Canvas, study: &Study, runs: &Runs) {
        let run = self.mapped.first();
        let run = run.filter(|run| runs.is_on_canvas(study, run.variant));
        let (Some(run), Some(hotspots)) = (run, &self.hotspots) else {
            return;
        };
        let (ground, painter) = (
            &study.folder.manifest.variants[run.variant].ground,
            canvas.painter,
        );
        let [width, height] =
            [ground.columns, ground.rows].map(|tiles| f64::from(tiles) * ground.tile_size());
        if let Some((texture, _)) = self.texture() {
            let area = canvas.rect([
                [ground.left, ground.top],
                [ground.left + width, ground.top - height],
            ]);
            let all = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            painter.image(texture.id(), area, all, Color32::WHITE);
        }
        for (rank, jam) in (1..).zip(&hotspots.jams) {
            let centre = canvas.to_screen(jam.place);
            painter.circle_stroke(centre, 16.0, Stroke::new(1.5_f32, theme::STRONG));
            tag(canvas, centre - vec2(0.0, 12.0), format!("{rank}"));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, study: &Study, runs: &mut Runs, view: &View) {
        let (curve, point) = study.chosen();
        let key = point.runs(curve.variant)[0];
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_traffic, false, "Waiting");
            ui.selectable_value(&mut self.shows_traffic, true, "Traffic");
        });
        if let Some((_, top)) = self.texture() {
            let unit = if self.shows_traffic {
                "robots an hour"
            } else {
                "% of the time"
            };
            ui.horizontal(|ui| display::ramp(ui, &Palette::heat(), 0.0, *top as f32, unit));
        }
        let robots = figure(key.agents.into());
        ui.weak(format!("With {robots} robots. Click a jam to go there."));
        for (rank, jam) in (1..).zip(self.hotspots.iter().flat_map(|hotspots| &hotspots.jams)) {
            let (robots, share) = (figure(jam.robots), percent(jam.share));
            let tip = format!("On average {robots} robots wait here: {share} of all waiting.");
            let button = Button::selectable(false, format!("{rank}. {}", jam.name()));
            let button = ui.add_sized(
                [ui.available_width(), 20.0],
                button.right_text(share).truncate(),
            );
            if button.on_hover_text(tip).clicked() {
                let look = Command::LookAt(jam.place.map(|along| along as f32));
                if runs.is_on_canvas(study, key.variant) {
                    view.send(look);
                } else {
                    runs.reopen(study, key, Some(look), view);
                }
            }
        }
    }
}

/// With the top of its scale.
fn heat_map(context: &Context, size: [usize; 2], values: &[f64]) -> (TextureHandle, f64) {
    let (top, palette) = (Hotspots::scale_top(values), Palette::heat());
    let shades = values.iter().map(|value| (value / top).min(1.0) as f32);
    let colour =
        |shade: f32| theme::colour(palette.colour(shade)).gamma_multiply(0.8 * shade.sqrt());
    let image = ColorImage::new(size, shades.map(colour).collect());
    (
        context.load_texture("study", image, TextureOptions::NEAREST),
        top,
    )
}
