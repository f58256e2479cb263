//! Import settings that are being tried, and the preview that follows them off the window's thread.

use std::sync::Arc;

use anyhow::Result;
use egui::{ColorImage, Context, TextureFilter, TextureHandle, TextureOptions};
use image::RgbImage;
use swarmfloor_base::params::{Param, Params, Value};
use swarmfloor_base::progress::Status;
use swarmfloor_scenario::Layout;
use swarmfloor_scenario::preview::{Original, Preview};
use swarmfloor_sim::Setup;

use crate::job::Job;

/// The longest side of a picture, where the graphics card allows as much.
const MAX_SIDE: usize = 4096;

pub struct Draft {
    pub setup: Arc<Setup>,
    pub import: Params,
    pub original: Option<(Arc<Original>, TextureHandle)>,
    pub preview: Option<(Preview, TextureHandle)>,
    pub error: Option<String>,
    /// The settings of the last job that began.
    tried: Option<Params>,
    job: Option<Job<(Arc<Original>, Result<Preview>)>>,
}

impl Draft {
    pub fn new(setup: Setup) -> Self {
        Self {
            import: Layout::import_of(&setup),
            setup: Arc::new(setup),
            original: None,
            preview: None,
            error: None,
            tried: None,
            job: None,
        }
    }

    /// Leaves the setting as it is if the value is out of its range.
    pub fn set(&mut self, param: &Param, value: Value) {
        if let Err(error) = self.import.set(param.name, value) {
            self.error = Some(error.to_string());
        }
    }

    pub fn has_changes(&self) -> bool {
        self.import != Layout::import_of(&self.setup)
    }

    pub fn busy(&self) -> Option<Status> {
        self.job.as_ref().map(|job| job.progress.status())
    }

    /// What applying would give, once the preview has caught up and if a scene can run on it.
    pub fn layout(&self) -> Option<&Layout> {
        let (preview, _) = self.preview.as_ref()?;
        (preview.has_stations && preview.layout.import == self.import).then_some(&preview.layout)
    }

    /// A job is left to finish, so that the picture keeps moving while a slider is dragged.
    pub fn update(&mut self, context: &Context) {
        if let Some(result) = self.job.as_mut().and_then(Job::poll) {
            self.job = None;
            self.error = self
                .take_in(result, context)
                .err()
                .map(|error| format!("{error:#}"));
        }
        if self.job.is_none() && self.tried.as_ref() != Some(&self.import) {
            self.tried = Some(self.import.clone());
            let (setup, import) = (self.setup.clone(), self.import.clone());
            let kept = self.original.as_ref().map(|(original, _)| original.clone());
            let max_side = context.input(|input| input.max_texture_side).min(MAX_SIDE) as u32;
            self.job = Some(Job::spawn(move |progress| {
                let original = Original::get(kept, &setup, &import, max_side, progress)?;
                let preview = original.preview(&setup, import, max_side, progress);
                Ok((original, preview))
            }));
        }
        if self.job.is_some() {
            context.request_repaint();
        }
    }

    fn take_in(
        &mut self,
        result: Result<(Arc<Original>, Result<Preview>)>,
        context: &Context,
    ) -> Result<()> {
        let (original, preview) = result?;
        if self
            .original
            .as_ref()
            .is_none_or(|(kept, _)| !Arc::ptr_eq(kept, &original))
        {
            let texture = texture(context, &original.picture);
            self.original = Some((original, texture));
        }
        let preview = preview?;
        let texture = texture(context, &preview.picture);
        self.preview = Some((preview, texture));
        Ok(())
    }
}

fn texture(context: &Context, picture: &RgbImage) -> TextureHandle {
    let size = [picture.width(), picture.height()].map(|side| side as usize);
    let options = TextureOptions {
        magnification: TextureFilter::Nearest,
        ..TextureOptions::LINEAR
    };
    context.load_texture("plan", ColorImage::from_rgb(size, picture), options)
}
