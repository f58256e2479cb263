//! Strokes that the renderer would get wrong: hairlines, which fade to nothing, and
//! `vector-effect="non-scaling-stroke"`, which it ignores.
//!
//! Its tree cannot be changed, so the tree is written out in its plain form, with every style and
//! reference resolved, and read again with other widths.

use std::borrow::Cow;
use std::str::FromStr;

use anyhow::Result;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use resvg::usvg::{Group, Indent, Node, Options, Transform, Tree, WriteOptions};

const NON_SCALING: &str = "non-scaling-stroke";
/// The tree has no field for a stroke that does not scale, so such a stroke is given this miter
/// limit, which draws as the default of 4 does.
const MARK: f32 = 4.031_25;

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

impl Widths {
    pub(crate) fn applied_to(&self, tree: Tree) -> Result<Tree> {
        if !self.alters(tree.root(), Transform::identity()) {
            return Ok(tree);
        }
        let plain = tree.to_string(&WriteOptions {
            indent: Indent::None,
            transforms_precision: 12,
            ..WriteOptions::default()
        });
        drop(tree);
        let (mut reader, mut writer) = (Reader::from_str(&plain), Writer::new(Vec::new()));
        // None within a definition, whose scale depends on where it is used.
        let mut transforms = vec![Some(Transform::identity())];
        loop {
            let outer = transforms.last().copied().flatten();
            let event = match reader.read_event()? {
                Event::Eof => break,
                Event::Start(tag) => {
                    transforms.push(
                        outer
                            .filter(|_| tag.name().as_ref() != b"defs")
                            .map(|outer| within(outer, &tag)),
                    );
                    Event::Start(tag)
                }
                Event::End(tag) => {
                    transforms.pop();
                    Event::End(tag)
                }
                Event::Empty(tag) if tag.name().as_ref() == b"path" => Event::Empty(
                    outer
                        .and_then(|outer| self.restroked(&tag, within(outer, &tag)))
                        .unwrap_or(tag),
                ),
                other => other,
            };
            writer.write_event(event)?;
        }
        Ok(Tree::from_data(&writer.into_inner(), &Options::default())?)
    }

    fn alters(&self, group: &Group, outer: Transform) -> bool {
        let transform = outer.pre_concat(group.transform());
        group.children().iter().any(|node| match node {
            Node::Group(inner) => self.alters(inner, transform),
            Node::Path(path) => path.stroke().is_some_and(|stroke| {
                stroke.miterlimit().get() == MARK
                    || stroke.width().get() * scales(transform).0 < self.least
            }),
            _ => false,
        })
    }

    fn restroked(&self, tag: &BytesStart, transform: Transform) -> Option<BytesStart<'static>> {
        let number = |name| attribute(tag, name).and_then(|text| text.parse::<f32>().ok());
        let (least_scale, mean_scale) = scales(transform);
        let unit = if number("stroke-miterlimit") == Some(MARK) {
            self.screen_pixel / mean_scale
        } else {
            1.0
        };
        let width = (number("stroke-width").unwrap_or(1.0) * unit).max(self.least / least_scale);
        let dashes = attribute(tag, "stroke-dasharray").map(|lengths| {
            let lengths = lengths
                .split(' ')
                .filter_map(|length| length.parse::<f32>().ok());
            lengths
                .map(|length| format!("{} ", length * unit))
                .collect::<String>()
        });
        let mut path = BytesStart::new("path");
        let kept = tag.attributes().flatten();
        path.extend_attributes(
            kept.filter(|it| !matches!(it.key.as_ref(), b"stroke-width" | b"stroke-dasharray")),
        );
        path.push_attribute(("stroke-width", width.to_string().as_str()));
        path.extend_attributes(dashes.as_deref().map(|dashes| ("stroke-dasharray", dashes)));
        width.is_finite().then_some(path)
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.try_get_attribute(name).ok()??;
    String::from_utf8(found.value.into_owned()).ok()
}

fn within(outer: Transform, tag: &BytesStart) -> Transform {
    let own =
        attribute(tag, "transform").and_then(|text| svgtypes::Transform::from_str(&text).ok());
    own.map_or(outer, |own| {
        let [a, b, c, d, e, f] = [own.a, own.b, own.c, own.d, own.e, own.f].map(|it| it as f32);
        outer.pre_concat(Transform::from_row(a, b, c, d, e, f))
    })
}

/// How much lengths grow along the axis where they grow least, and on average.
fn scales(Transform { sx, kx, ky, sy, .. }: Transform) -> (f32, f32) {
    (
        sx.hypot(ky).min(kx.hypot(sy)),
        (sx * sy - kx * ky).abs().sqrt(),
    )
}
