//! What the SVG crates leave unbounded: recursion and allocation. Where a reader cannot be confined
//! to a process of its own, these would end the program.

use anyhow::{Result, bail, ensure};
use quick_xml::events::Event;
use resvg::usvg::roxmltree::Document;
use resvg::usvg::{Group, Node, Paint, Transform};
use svgtypes::{PathParser, PathSegment};
use swarmfloor_base::files::MIB;

pub(crate) const MAX_BYTES: u64 = 128 * MIB;
pub(crate) const MAX_DEPTH: u32 = 128;
/// The renderer's own limit, which it finds only after the whole text is a tree.
const MAX_ELEMENTS: u32 = 1_000_000;
pub(crate) const TOO_MANY: &str =
    "it has more than the limit of a million elements, counting comments and copies";
/// An arc is cut into more curves the larger it is, in a time that grows with their square.
const MAX_ARC: f64 = 1e10;
/// A tile is drawn whole, however little of it shows.
const MAX_TILE_SAMPLES: f32 = (1 << 28) as f32;

/// The XML parser recurses without a limit, and expands entities without one.
pub(crate) fn check_markup(text: &str) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(text);
    let (mut depth, mut elements) = (0, 0);
    loop {
        match reader.read_event() {
            Ok(Event::Start(_)) => (depth, elements) = (depth + 1, elements + 1),
            Ok(Event::Empty(_) | Event::Comment(_) | Event::PI(_)) => elements += 1,
            Ok(Event::End(_)) => depth -= 1,
            Ok(Event::DocType(declarations)) => check_entities(&declarations.decode()?, text)?,
            Ok(Event::Eof) => return Ok(()),
            Ok(_) => {}
            Err(error) => {
                let before = text.bytes().take(reader.error_position() as usize);
                let line = before.filter(|&byte| byte == b'\n').count() + 1;
                bail!("line {line}: {error}")
            }
        }
        ensure!(elements <= MAX_ELEMENTS, TOO_MANY);
        ensure!(
            depth <= MAX_DEPTH,
            "its elements nest deeper than the limit of {MAX_DEPTH}"
        );
    }
}

/// Illustrator keeps names and styles in entities, which is all that they may hold.
fn check_entities(declarations: &str, text: &str) -> Result<()> {
    let uses = text.matches('&').count() as u64;
    for entity in declarations.split("<!ENTITY").skip(1) {
        let markup = entity.matches('<').count() - entity.matches("<!").count();
        ensure!(
            markup == 0 && !entity.contains('&') && entity.len() as u64 * uses <= MAX_BYTES,
            "its entities hold more than short plain text; save it as a plain SVG"
        );
    }
    Ok(())
}

/// An arc is stretched to reach its ends, so the points before it count as its radii do.
pub(crate) fn check_arcs(document: &Document) -> Result<()> {
    for data in document
        .descendants()
        .filter_map(|element| element.attribute("d"))
    {
        let mut farthest: f64 = 0.0;
        for segment in PathParser::from(data).map_while(Result::ok) {
            match segment {
                PathSegment::EllipticalArc { rx, ry, x, y, .. } => ensure!(
                    [rx, ry, x, y, farthest]
                        .iter()
                        .all(|size| size.abs() <= MAX_ARC),
                    "one of its arcs is larger than the limit of {MAX_ARC:e} units"
                ),
                PathSegment::MoveTo { x, y, .. }
                | PathSegment::LineTo { x, y, .. }
                | PathSegment::CurveTo { x, y, .. }
                | PathSegment::SmoothCurveTo { x, y, .. }
                | PathSegment::Quadratic { x, y, .. }
                | PathSegment::SmoothQuadratic { x, y, .. } => {
                    farthest = farthest.max(x.abs()).max(y.abs())
                }
                PathSegment::HorizontalLineTo { x: along, .. }
                | PathSegment::VerticalLineTo { y: along, .. } => {
                    farthest = farthest.max(along.abs())
                }
                PathSegment::ClosePath { .. } => {}
            }
        }
    }
    Ok(())
}

/// `view` is from the group's units to samples.
pub(crate) fn check_tiles(group: &Group, view: Transform) -> Result<()> {
    for node in group.children() {
        match node {
            Node::Group(inner) => {
                let view = view.pre_concat(inner.transform());
                check_tiles(inner, view)?;
                inner
                    .mask()
                    .map_or(Ok(()), |mask| check_tiles(mask.root(), view))?;
            }
            Node::Path(path) => {
                let paints = [
                    path.fill().map(|it| it.paint()),
                    path.stroke().map(|it| it.paint()),
                ];
                for paint in paints {
                    if let Some(Paint::Pattern(pattern)) = paint {
                        let (across, down) = view.pre_concat(pattern.transform()).get_scale();
                        let tile = pattern.rect();
                        ensure!(
                            tile.width() * across * tile.height() * down <= MAX_TILE_SAMPLES,
                            "one of its patterns is too large to draw; export it as a PNG"
                        );
                        check_tiles(pattern.root(), Transform::from_scale(across, down))?;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
