//! Strokes that the renderer would get wrong: hairlines, which fade to nothing, and
//! `vector-effect="non-scaling-stroke"`, which it ignores.
//!
//! Its tree cannot be changed, so the tree is written out in its plain form, with every style and
//! reference resolved, and read again with other widths.

use std::borrow::Cow;

use anyhow::Result;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use resvg::usvg::tiny_skia_path::PathVerb;
use resvg::usvg::{Group, Indent, Node, Options, Path, Size, Transform, Tree, WriteOptions};

const NON_SCALING: &str = "non-scaling-stroke";
/// The tree has no field for a stroke that does not scale, so such a stroke is given this miter
/// limit, which draws as the default of 4 does.
const MARK: f32 = 4.031_25;
/// This many lines across the whole page are graph paper, which stays as faint as it is.
const MIN_GRID_LINES: usize = 8;

/// CSS that marks the shapes that have the effect as an attribute.
pub(crate) fn marking_rule(text: &str) -> String {
    match text.contains(NON_SCALING) {
        true => {
            format!("[vector-effect=\"{NON_SCALING}\"] {{ stroke-miterlimit: {MARK} !important }}")
        }
        false => String::new(),
    }
}

/// Marks those that have it as a style.
pub(crate) fn with_marks(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains(NON_SCALING) {
        return text;
    }
    let mut parts = text.split("vector-effect");
    let mut marked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let value = part.trim_start().strip_prefix(':').map(str::trim_start);
        match value.and_then(|value| value.strip_prefix(NON_SCALING)) {
            Some(rest) => {
                marked += &format!("stroke-miterlimit:{MARK} !important");
                marked += rest.trim_start().trim_start_matches("!important");
            }
            None => marked.extend(["vector-effect", part]),
        }
    }
    marked.into()
}

/// In pixels of the page.
pub(crate) struct Widths {
    /// The thinnest line that darkens a whole sample.
    pub(crate) least: f32,
    /// What a width of 1 stands for where it does not scale.
    pub(crate) screen_pixel: f32,
}

/// A stroke as it is to be drawn, in its own units.
#[derive(Clone, Copy)]
struct Restroke {
    width: f32,
    /// What the lengths of its dashes are multiplied by.
    unit: f32,
}

impl Widths {
    pub(crate) fn applied_to(&self, tree: Tree) -> Result<Tree> {
        let mut paths = Vec::new();
        gather(tree.root(), Transform::identity(), &mut paths);
        let ruled: Vec<usize> = paths
            .iter()
            .map(|&(path, transform)| page_rules(path, transform, tree.size()))
            .collect();
        let has_grid = ruled.iter().sum::<usize>() >= MIN_GRID_LINES && ruled.contains(&0);
        let restroke = |(&(path, transform), &rules): (&(&Path, Transform), &usize)| {
            let (stroke, (least_scale, mean_scale)) = (path.stroke()?, scales(transform));
            let unit = if stroke.miterlimit().get() == MARK {
                self.screen_pixel / mean_scale
            } else {
                1.0
            };
            let least = if has_grid && rules > 0 {
                0.0
            } else {
                self.least / least_scale
            };
            let width = (stroke.width().get() * unit).max(least);
            (width != stroke.width().get() && width.is_finite()).then_some(Restroke { width, unit })
        };
        let changes: Vec<_> = paths.iter().zip(&ruled).map(restroke).collect();
        if changes.iter().all(Option::is_none) {
            return Ok(tree);
        }
        let plain = tree.to_string(&WriteOptions {
            indent: Indent::None,
            transforms_precision: 12,
            ..WriteOptions::default()
        });
        drop(tree);
        Ok(Tree::from_data(
            &rewritten(&plain, changes)?,
            &Options::default(),
        )?)
    }
}

/// The paths in the order in which they are written, each with its way to the page.
fn gather<'a>(group: &'a Group, outer: Transform, paths: &mut Vec<(&'a Path, Transform)>) {
    let transform = outer.pre_concat(group.transform());
    for node in group.children() {
        match node {
            Node::Group(inner) => gather(inner, transform, paths),
            Node::Path(path) => paths.push((path, transform)),
            _ => {}
        }
    }
}

/// How many separate straight lines a path is, if it is nothing else and reaches across the page.
fn page_rules(path: &Path, transform: Transform, page: Size) -> usize {
    let spans = path
        .data()
        .bounds()
        .transform(transform)
        .is_some_and(|bounds| {
            bounds.width() >= 0.98 * page.width() || bounds.height() >= 0.98 * page.height()
        });
    let lines = path.data().verbs().chunks(2);
    if spans
        && lines
            .clone()
            .all(|line| line == [PathVerb::Move, PathVerb::Line])
    {
        lines.len()
    } else {
        0
    }
}

/// `changes` has an entry for each path that is not in a definition.
fn rewritten(plain: &str, changes: Vec<Option<Restroke>>) -> Result<Vec<u8>> {
    let (mut reader, mut writer) = (Reader::from_str(plain), Writer::new(Vec::new()));
    let (mut changes, mut is_defining) = (changes.into_iter(), false);
    loop {
        let mut event = reader.read_event()?;
        match &event {
            Event::Eof => return Ok(writer.into_inner()),
            Event::Start(tag) if tag.name().as_ref() == b"defs" => is_defining = true,
            Event::End(tag) if tag.name().as_ref() == b"defs" => is_defining = false,
            Event::Empty(tag) if tag.name().as_ref() == b"path" && !is_defining => {
                if let Some(change) = changes.next().flatten() {
                    event = Event::Empty(change.made_to(tag));
                }
            }
            _ => {}
        }
        writer.write_event(event)?;
    }
}

impl Restroke {
    fn made_to(self, tag: &BytesStart) -> BytesStart<'static> {
        let mut path = BytesStart::new("path");
        for attribute in tag.attributes().flatten() {
            match attribute.key.as_ref() {
                b"stroke-width" => {}
                b"stroke-dasharray" => {
                    let lengths = String::from_utf8_lossy(&attribute.value);
                    let lengths = lengths
                        .split(' ')
                        .filter_map(|length| length.parse::<f32>().ok());
                    let scaled: String = lengths
                        .map(|length| format!("{} ", length * self.unit))
                        .collect();
                    path.push_attribute(("stroke-dasharray", scaled.as_str()));
                }
                _ => path.push_attribute(attribute),
            }
        }
        path.push_attribute(("stroke-width", self.width.to_string().as_str()));
        path
    }
}

/// How much lengths grow along the axis where they grow least, and on average.
fn scales(Transform { sx, kx, ky, sy, .. }: Transform) -> (f32, f32) {
    (
        sx.hypot(ky).min(kx.hypot(sy)),
        (sx * sy - kx * ky).abs().sqrt(),
    )
}
