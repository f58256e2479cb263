//! The `lab` scene. A step is one blur of its picture; in the window the lab's panel fills it.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Map, Value};
use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Device, Pitched};
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_lab::blur::{Blur, Filter, MAX_RADIUS, Variant};
use swarmfloor_lab::grey_image::GreyImage;
use swarmfloor_map::{self as map, Floor};

use crate::view::{Colouring, Glyph, Space, Stage};
use crate::{Scene, SceneKind, Setup, Source};

/// The kernel lab.
pub const KIND: SceneKind = SceneKind {
    name: "lab",
    title: "Lab",
    summary: "Blur previews, and ladders of kernel variants beside NVIDIA's libraries.",
    params: PARAMS,
    uses_floor: true,
    max_agents: u32::MAX,
    state_columns: &[],
    build,
};

pub(crate) const RADIUS: Param = Param::integer("radius", 12, 1..=MAX_RADIUS as i64)
    .unit("px")
    .help("How far the blur reaches. It has twice this many taps, and one more.");
pub(crate) const SIGMA: Param = Param::number("sigma", 4.0, 0.3..=16.0)
    .logarithmic()
    .unit("px")
    .help("The standard deviation of the blur's Gaussian.");
/// Which rung blurs.
pub const VARIANT: Param = Param::choice(
    "variant",
    &["auto", "naive", "constant_weights", "shared_tiles", "texture", "separable", "fused", "fp16"],
)
.help("The rung of the ladder that blurs. auto is the fastest in single precision that the device runs.");
/// All of the lab's parameters.
pub const PARAMS: &[Param] = &[RADIUS, SIGMA, VARIANT];

/// The blur that these parameters ask for.
pub fn chosen(device: &Device, params: &Params) -> (Variant, Filter) {
    let filter = Filter {
        radius: params.integer(&RADIUS) as u32,
        sigma: params.number(&SIGMA),
    };
    let named = Variant::ALL
        .into_iter()
        .find(|variant| variant.rung(filter).name == params.choice(&VARIANT));
    (named.unwrap_or(Variant::fastest(device, filter)), filter)
}

/// A picture on a device, with its blur.
pub struct Lab {
    /// What is blurred.
    pub picture: Arc<GreyImage>,
    floor: Option<Arc<Floor>>,
    image: Arc<Pitched<f32>>,
    chosen: (Variant, Filter),
    /// Made by the first step after a change, as the window changes it often and seldom steps.
    blur: Option<Blur>,
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    let (picture, floor) = match &setup.source {
        // A photograph would not do as a floor.
        Source::File(path)
            if setup.floor.is_none() && setup.edits.is_empty() && map::extension(path) != "map" =>
        {
            (GreyImage::read(path, progress)?, None)
        }
        _ => {
            let floor = setup.floor(progress)?;
            (GreyImage::of_floor(&floor), Some(floor))
        }
    };
    let mut lab = Lab {
        image: Arc::new(picture.upload(device)?),
        picture: Arc::new(picture),
        floor,
        chosen: chosen(device, &setup.params),
        blur: None,
    };
    lab.step()?;
    Ok(Box::new(lab))
}

impl Lab {
    fn prepare(&self) -> Result<Blur> {
        Blur::new(self.chosen.0, self.chosen.1, self.image.clone())
    }

    fn blurred(&self) -> Result<Vec<f32>> {
        let blur = self.prepare()?;
        blur.run()?;
        blur.result()?.to_vec()
    }
}

impl Scene for Lab {
    /// It has pixels instead.
    fn agents(&self) -> u32 {
        0
    }

    fn step_seconds(&self) -> f64 {
        1.0 / 60.0
    }

    fn step(&mut self) -> Result<()> {
        let blur = self.blur.take().map_or_else(|| self.prepare(), Ok)?;
        self.blur.insert(blur).run()
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        let (device, (variant, filter)) = (
            self.image.buffer().device(),
            chosen(self.image.buffer().device(), params),
        );
        variant.ensure_runs(device, filter)?;
        (self.chosen, self.blur) = ((variant, filter), None);
        Ok(())
    }

    fn stage(&self) -> Stage {
        Stage {
            space: Space::Plane {
                width: self.picture.width as f32,
                height: self.picture.height as f32,
            },
            floor: self.floor.clone(),
            unit: "px",
            glyph: Glyph::Disc,
            agent_radius: 0.5,
            pointable: false,
        }
    }

    fn colourings(&self) -> Vec<Colouring> {
        Vec::new()
    }

    unsafe fn draw(&self, _drawing: Drawing<'_>) -> Result<()> {
        Ok(())
    }

    fn state_hash(&self) -> Result<u64> {
        Ok(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(
            &self.blurred()?,
        )))
    }

    fn results(&self) -> Result<Map<String, Value>> {
        let (variant, filter) = self.chosen;
        let errors = self.picture.errors(filter, self.blurred()?);
        let results: [(&str, Value); 4] = [
            ("width", errors.width.into()),
            ("height", errors.height.into()),
            ("variant", variant.rung(filter).name.into()),
            ("largest_error", errors.brightest().into()),
        ];
        Ok(results
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_base::params::{self, Kind};
    use swarmfloor_compute::testing::{self, on_cpu_and_gpu};

    use super::*;
    use crate::Simulation;

    #[test]
    fn the_variant_parameter_names_every_rung() {
        let filter = Filter {
            radius: 2,
            sigma: 1.0,
        };
        let Kind::Choice(options) = VARIANT.kind else {
            panic!("it is not a choice")
        };
        assert_eq!(
            options[1..],
            Variant::ALL.map(|variant| variant.rung(filter).name)
        );
    }

    #[test]
    fn a_rung_that_the_device_cannot_run_is_refused_and_the_scene_carries_on() {
        let mut simulation = start(&testing::cpu());
        let refused = simulation
            .set("variant", params::Value::Choice("shared_tiles"))
            .unwrap_err();
        assert!(refused.to_string().ends_with("needs a GPU"));
        simulation.advance(1).unwrap();
    }

    /// On a picture that is all wall, and so could not be a floor.
    fn start(device: &Device) -> Simulation {
        let file = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
        image::GrayImage::from_fn(67, 31, |x, y| [(x * y % 100) as u8].into())
            .save(&file)
            .unwrap();
        let setup = Setup::new(&KIND, Source::File(file.path().into()));
        Simulation::start(device, setup, &Progress::default()).unwrap()
    }

    fn any_image_is_blurred_and_the_filter_is_live(device: &Device) {
        let mut simulation = start(device);
        let mut hashes = Vec::new();
        for radius in [1, 16] {
            simulation
                .set("radius", params::Value::Integer(radius))
                .unwrap();
            simulation.advance(2).unwrap();
            let report = simulation.report().unwrap();
            assert_eq!(report.results["width"], 67);
            assert!(report.results["largest_error"].as_f64().unwrap() < 1e-6);
            hashes.push(report.state_hash);
        }
        assert_ne!(hashes[0], hashes[1]);
    }

    on_cpu_and_gpu!(any_image_is_blurred_and_the_filter_is_live);
}
