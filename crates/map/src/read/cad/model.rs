//! A drawing as flat shapes on layers, with every block in each place that it is inserted.

use std::collections::{BTreeSet, HashMap};

use acadrust::CadDocument;
use acadrust::entities::{EntityType, Insert};
use acadrust::objects::ObjectType;
use anyhow::{Result, ensure};
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use swarmfloor_base::progress::Progress;

use super::entities::{self, Form, plane, point};
use crate::read::Layer;
use crate::read::layers::listable;

const MAX_DEPTH: usize = 64;
/// Of entities and their points together, with each copy of a block counted.
const MAX_WORK: usize = if cfg!(fuzzing) { 1 << 16 } else { 30_000_000 };
/// No coordinate is larger: the Earth is 4e10 mm round.
const MAX_COORDINATE: f64 = 1e15;

pub(super) struct Shape {
    pub(super) layer: usize,
    pub(super) form: Form,
    /// One for a line, and for an area its outline and holes.
    pub(super) paths: Vec<Vec<DVec2>>,
    pub(super) extent: Extent,
}

impl Shape {
    pub(super) fn segments(&self) -> impl Iterator<Item = [DVec2; 2]> {
        let pairs = self.paths.iter().flat_map(|path| path.windows(2));
        pairs.map(|pair| [pair[0], pair[1]])
    }
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) low: DVec2,
    pub(super) high: DVec2,
}

impl Extent {
    fn of(points: impl Iterator<Item = DVec2>) -> Self {
        let (low, high) = points.fold((DVec2::MAX, DVec2::MIN), |(low, high), at| {
            (low.min(at), high.max(at))
        });
        Self { low, high }
    }

    pub(super) fn round<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> Self {
        let extents = shapes.into_iter().map(|shape| shape.extent);
        Self::of(extents.flat_map(|extent| [extent.low, extent.high]))
    }

    pub(super) fn size(self) -> DVec2 {
        self.high.max(self.low) - self.low
    }
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) layers: Vec<Layer>,
    /// For each layer, whether its lines are broken, as those of what is not there are.
    pub(super) dashed: Vec<bool>,
    pub(super) shapes: Vec<Shape>,
}

impl Model {
    pub(super) fn of(document: &CadDocument, progress: &Progress) -> Result<Self> {
        let mut walk = Walk {
            document,
            model: Self::default(),
            numbers: HashMap::new(),
            open_blocks: Vec::new(),
            work: 0,
            left_out: BTreeSet::new(),
        };
        // Some programs put all of a plan on the sheet.
        for space in ["*Model_Space", "*Paper_Space"] {
            if walk.model.shapes.is_empty() {
                walk.block(space, DAffine3::IDENTITY, ("0", false))?;
            }
        }
        if !walk.left_out.is_empty() {
            let parts: Vec<_> = walk.left_out.into_iter().take(8).collect();
            progress.warn(format!("these are left out: {}", parts.join(", ")));
        }
        let is_clip = |object| matches!(object, &ObjectType::SpatialFilter(_));
        if document.objects.values().any(is_clip) {
            progress.warn("its clipped blocks are drawn whole; crop or mask what should not show");
        }
        let unread = document.notifications.error_count();
        if unread > 0 {
            progress.warn(format!("{unread} of its parts could not be read"));
        }
        Ok(walk.model)
    }
}

struct Walk<'a> {
    document: &'a CadDocument,
    model: Model,
    /// Of the layers, by their names as entities spell them.
    numbers: HashMap<&'a str, usize>,
    open_blocks: Vec<&'a str>,
    work: usize,
    left_out: BTreeSet<String>,
}

/// The layer that a block is inserted on, and whether that is frozen, which hides all of the block.
type Host<'a> = (&'a str, bool);

impl<'a> Walk<'a> {
    fn block(&mut self, name: &'a str, to_world: DAffine3, host: Host<'a>) -> Result<()> {
        ensure!(
            !self.open_blocks.contains(&name),
            "its block {name:?} is inserted in itself"
        );
        ensure!(
            self.open_blocks.len() <= MAX_DEPTH,
            "its blocks nest deeper than the limit of {MAX_DEPTH}"
        );
        self.open_blocks.push(name);
        self.spend(1)?;
        for entity in self.document.entities_in_block(name) {
            self.spend(1)?;
            let common = entity.common();
            let is_own = !host.1 && !matches!(&*common.layer, "0" | "");
            let layer = if is_own { &common.layer } else { host.0 };
            match entity {
                _ if common.invisible => {}
                EntityType::Insert(insert) => self.insert(insert, to_world, layer)?,
                _ => self.shapes(entity, to_world, layer)?,
            }
        }
        self.open_blocks.pop();
        Ok(())
    }

    fn insert(&mut self, insert: &'a Insert, outer: DAffine3, layer: &'a str) -> Result<()> {
        let name = &insert.block_name;
        let record = self.document.block_records.get(name);
        let is_here = |record: &&acadrust::tables::BlockRecord| {
            !(record.flags.is_xref || record.flags.is_xref_overlay)
        };
        let Some(record) = record.filter(is_here) else {
            (self.left_out).insert(format!("the block {name:?}, which is not in this file"));
            return Ok(());
        };
        let is_frozen = (self.document.layers.get(layer)).is_some_and(|it| it.flags.frozen);
        let placed = outer
            * plane(insert.normal)
            * DAffine3::from_translation(point(insert.insert_point))
            * DAffine3::from_rotation_z(insert.rotation);
        let scale = DVec3::new(insert.x_scale(), insert.y_scale(), insert.z_scale());
        let sized =
            DAffine3::from_scale(scale) * DAffine3::from_translation(-point(record.base_point));
        let spacing = DVec3::new(insert.column_spacing, insert.row_spacing, 0.0);
        for row in 0..insert.row_count.max(1) {
            for column in 0..insert.column_count.max(1) {
                let step = DVec3::new(column.into(), row.into(), 0.0) * spacing;
                let to_world = placed * DAffine3::from_translation(step) * sized;
                self.block(name, to_world, (layer, is_frozen))?;
            }
        }
        Ok(())
    }

    fn shapes(&mut self, entity: &EntityType, to_world: DAffine3, layer: &'a str) -> Result<()> {
        if let Some(kind) = entities::undrawn(entity) {
            self.left_out.insert(kind.to_owned());
        }
        let flat = |at: DVec3| to_world.transform_point3(at).xy();
        for (form, paths) in entities::figures(entity) {
            let paths: Vec<Vec<DVec2>> = (paths.into_iter())
                .filter(|path| path.len() > 1)
                .map(|path| path.into_iter().map(flat).collect())
                .collect();
            let points = || paths.iter().flatten().copied();
            // A shape takes as much memory as several points.
            self.spend(points().count() + 4)?;
            if !points().all(|at| at.abs().cmplt(DVec2::splat(MAX_COORDINATE)).all()) {
                (self.left_out).insert("shapes whose coordinates are no numbers".to_owned());
            } else if !paths.is_empty() {
                let form = match form {
                    Form::QuarterCircle(centre) => Form::QuarterCircle(flat(centre).extend(0.0)),
                    other => other,
                };
                let (layer, extent) = (self.number(layer), Extent::of(points()));
                self.model.layers[layer].shapes += 1;
                self.model.shapes.push(Shape {
                    layer,
                    form,
                    paths,
                    extent,
                });
            }
        }
        Ok(())
    }

    fn number(&mut self, spelt: &'a str) -> usize {
        let Model { layers, dashed, .. } = &mut self.model;
        *self.numbers.entry(spelt).or_insert_with(|| {
            let entry = self.document.layers.get(spelt);
            let name = listable(entry.map_or(spelt, |entry| &entry.name));
            let known = |layer: &Layer| layer.name.eq_ignore_ascii_case(&name);
            layers.iter().position(known).unwrap_or_else(|| {
                let line_type = entry.and_then(|it| self.document.line_types.get(&it.line_type));
                dashed.push(line_type.is_some_and(|it| it.elements.len() > 1));
                layers.push(Layer {
                    name,
                    shapes: 0,
                    hidden: entry
                        .is_some_and(|it| it.flags.off || it.flags.frozen || !it.is_plottable),
                    wall: false,
                });
                layers.len() - 1
            })
        })
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        ensure!(
            self.work <= MAX_WORK,
            "with its blocks in place it has more than the limit of {MAX_WORK} entities and points"
        );
        Ok(())
    }
}
