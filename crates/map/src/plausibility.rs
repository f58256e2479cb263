//! Signs, in the greys of a plan, that it has not been read as it was meant.

use std::path::{Path, PathBuf};

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::read::ros::{FREE, Header, OCCUPIED, Occupancy, UNKNOWN_GREY};
use super::read::{self, Plan};
use super::settings::{INVERT, RESOLUTION, THRESHOLD};

/// The grey in which ROS saves free space.
const SCANNED_FREE: usize = 254;
/// Greys nearer to the background than this are the grain of paper, or noise.
const MIN_CONTRAST: usize = 20;
/// The shares of a plan below which it has no walls to speak of, and no floor.
const MIN_WALLS: f64 = 0.002;
const MIN_FLOOR: f64 = 0.2;
/// The YAML files that are looked at beside an image.
const MAX_NEIGHBOURS: usize = 200;

pub(crate) fn check(
    plan: &Plan,
    params: &Params,
    histogram: &[u64],
    occupancies: &[Occupancy],
    progress: &Progress,
) {
    if plan.is_grid {
        return;
    }
    let reading = Reading {
        plan,
        params,
        histogram,
        occupancies,
    };
    let warning = reading
        .free_grey()
        .or_else(|| reading.scan_without_yaml())
        .or_else(|| reading.lost_walls());
    if let Some(warning) = warning {
        progress.warn(format!("{}: {warning}", plan.path.display()));
    }
}

struct Reading<'a> {
    plan: &'a Plan,
    params: &'a Params,
    /// Pixels, and what they were read as, by shade.
    histogram: &'a [u64],
    occupancies: &'a [Occupancy],
}

impl Reading<'_> {
    /// The share of all pixels that have one of these shades.
    fn share(&self, shades: impl IntoIterator<Item = usize>) -> f64 {
        let pixels: u64 = shades.into_iter().map(|shade| self.histogram[shade]).sum();
        pixels as f64 / self.histogram.iter().sum::<u64>() as f64
    }

    fn shades_read_as(&self, occupancy: Occupancy) -> impl Iterator<Item = usize> {
        (0..self.occupancies.len()).filter(move |&shade| self.occupancies[shade] == occupancy)
    }

    fn has_free_unknown_grey(&self) -> bool {
        let grey = usize::from(UNKNOWN_GREY);
        self.histogram[grey] > 0 && self.occupancies[grey] == FREE
    }

    fn free_grey(&self) -> Option<String> {
        let ros = self.plan.ros.as_ref().filter(|ros| ros.dark_is_wall())?;
        self.has_free_unknown_grey().then(|| {
            format!(
                "free_thresh {} reads {} pixels of grey 205, which usually means unknown, as \
                 free; free_thresh 0.196 in the file, or threshold=206, blocks them",
                ros.free_thresh,
                self.histogram[usize::from(UNKNOWN_GREY)]
            )
        })
    }

    fn scan_without_yaml(&self) -> Option<String> {
        if self.plan.ros.is_some() || read::Vector::of(&self.plan.path).is_some() {
            return None;
        }
        if let Some((yaml, header)) = yaml_naming(&self.plan.path) {
            let reads_otherwise = (0..=255).any(|grey| {
                let shade = usize::from(grey);
                self.share([shade]) > 0.01
                    && (header.occupancy(grey) == FREE) != (self.occupancies[shade] == FREE)
            });
            let scales_otherwise =
                self.params.number(&RESOLUTION) == 0.0 && header.resolution != self.plan.resolution;
            if reads_otherwise || scales_otherwise {
                return Some(format!(
                    "it is the image of the ROS map {}, which has its scale and says what is \
                     unknown; open that file instead",
                    yaml.display()
                ));
            }
        }
        let unknown = usize::from(UNKNOWN_GREY);
        let is_scan = self.share([unknown]) > 0.01 && self.share([SCANNED_FREE]) > 0.01;
        (is_scan && self.has_free_unknown_grey()).then(|| {
            "it looks like a SLAM map, whose grey 205 is unknown space and is read here as floor; \
             open its .yaml file, or set threshold=206 and its resolution"
                .to_owned()
        })
    }

    fn lost_walls(&self) -> Option<String> {
        let (walls, floor) = (
            self.share(self.shades_read_as(OCCUPIED)),
            self.share(self.shades_read_as(FREE)),
        );
        let (is_plain, is_inverted) = (self.plan.ros.is_none(), self.params.flag(&INVERT));
        if is_plain && floor < MIN_FLOOR && !is_inverted {
            return Some(format!(
                "only {:.0}% of it is floor; if its walls are light on dark, set invert=true",
                100.0 * floor
            ));
        }
        let is_automatic = self.params.integer(&THRESHOLD) == 0;
        let may_be_pale = (is_plain && is_automatic) || walls + floor == 1.0 && walls < MIN_WALLS;
        if let Some((grey, threshold)) = self.pale_walls(walls).filter(|_| may_be_pale) {
            return Some(format!(
                "what is drawn in grey {grey} is read as floor; if those are walls, set \
                 threshold={threshold}"
            ));
        }
        let is_coloured = self.share([read::PICK_UP, read::DROP_OFF].map(usize::from)) > 0.0;
        (floor == 1.0).then(|| match is_coloured {
            true => "no wall was found in it; if its walls are red or green, set \
             station_colours=off and threshold=200"
                .to_owned(),
            false => "no wall was found in it, so all of it is floor; if it has very pale ones, \
             raise threshold"
                .to_owned(),
        })
    }

    /// A grey that much is drawn in, though it reads as floor, and the threshold that makes it wall.
    fn pale_walls(&self, walls: f64) -> Option<(usize, usize)> {
        let is_inverted = self.params.flag(&INVERT);
        let shade = |lightness: usize| {
            if is_inverted {
                255 - lightness
            } else {
                lightness
            }
        };
        let free = (0..256).filter(|&lightness| self.occupancies[shade(lightness)] == FREE);
        // The lightest of the large areas, since pale racks can cover more than the floor does.
        let around = |middle: usize| {
            self.share((middle.saturating_sub(3)..(middle + 4).min(256)).map(shade))
        };
        let large = free
            .clone()
            .filter(|&lightness| around(lightness) > 0.1)
            .max()?;
        let background = (large.saturating_sub(3)..=large)
            .max_by_key(|&lightness| self.histogram[shade(lightness)])?;
        let pale = free.filter(|lightness| lightness + MIN_CONTRAST <= background);
        let pale: Vec<usize> = pale.collect();
        if self.share(pale.iter().map(|&lightness| shade(lightness))) < MIN_WALLS.min(2.0 * walls) {
            return None;
        }
        let apart =
            self.apart_from_walls(|other| other < 256 && shade(other) + MIN_CONTRAST <= background);
        let pixels = |lightness: usize| apart[shade(lightness)];
        let near = |middle: usize| {
            (middle.saturating_sub(3)..(middle + 4).min(256))
                .map(pixels)
                .sum::<f64>()
        };
        let is_drawn = |&&lightness: &&usize| {
            pixels(lightness) > 0.0 && near(lightness) >= (walls / 20.0).max(MIN_WALLS)
        };
        let is_all_there_is =
            walls < MIN_WALLS && pale.iter().copied().map(pixels).sum::<f64>() > 2.0 * walls;
        let commonest = || {
            pale.iter()
                .max_by(|&&a, &&b| pixels(a).total_cmp(&pixels(b)))
        };
        let peak = *pale
            .iter()
            .rfind(is_drawn)
            .or_else(|| commonest().filter(|_| is_all_there_is))?;
        Some((shade(peak), peak.midpoint(background)))
    }

    /// The share of all pixels that each `wanted` shade has, without the soft edges of dark lines.
    fn apart_from_walls(&self, wanted: impl Fn(usize) -> bool) -> Vec<f64> {
        let (shades, width) = (&self.plan.picture.shades, self.plan.picture.width as usize);
        let is_wall = |pixel: usize| {
            shades
                .get(pixel)
                .is_some_and(|&shade| self.occupancies[usize::from(shade)] == OCCUPIED)
        };
        let mut shares = vec![0.0; self.histogram.len()];
        for (pixel, shade) in shades.iter().map(|&shade| usize::from(shade)).enumerate() {
            let mut beside = [1, 2, width, 2 * width]
                .into_iter()
                .flat_map(|step| [pixel.wrapping_sub(step), pixel + step]);
            if wanted(shade) && !beside.any(is_wall) {
                shares[shade] += 1.0 / shades.len() as f64;
            }
        }
        shares
    }
}

/// A ROS map in the image's folder that has it as its image.
fn yaml_naming(image: &Path) -> Option<(PathBuf, Header)> {
    let entries = image
        .is_file()
        .then(|| image.with_file_name(".").read_dir().ok())??;
    let neighbours = entries
        .flatten()
        .map(|entry| image.with_file_name(entry.file_name()));
    let mut others: Vec<_> = neighbours
        .filter(|path| read::is_ros_map(path))
        .take(MAX_NEIGHBOURS)
        .collect();
    others.sort();
    let mut yamls = [image.with_extension("yaml")].into_iter().chain(others);
    yamls.find_map(|yaml| {
        let header = yaml.is_file().then(|| Header::read(&yaml).ok())??;
        let is_its_image =
            header.image_path(&yaml).canonicalize().ok()? == image.canonicalize().ok()?;
        is_its_image.then_some((yaml, header))
    })
}
