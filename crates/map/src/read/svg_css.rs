//! The CSS that browsers know and the renderer does not: variables, `light-dark()` and the newer
//! notations of colour. draw.io writes the first two into every shape.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::str::FromStr;

use anyhow::{Result, ensure};
use resvg::usvg::roxmltree::{Document, Node};
use simplecss::{DeclarationTokenizer, StyleSheet};

use super::svg_limits::MAX_BYTES;

/// How deep variables may refer to others.
const MAX_NESTING: u32 = 16;
/// A longer value is no colour or length, and is left as it is.
const MAX_VALUE_BYTES: usize = 512;
const COLOUR_FUNCTIONS: [&str; 9] = [
    "rgb", "rgba", "hsl", "hsla", "hwb", "lab", "lch", "oklab", "oklch",
];

/// The text with each such value replaced by a plain one, as a light page would show it.
pub(crate) fn resolved<'a>(text: &'a str, warn: &dyn Fn(String)) -> Result<Cow<'a, str>> {
    let (variables, varying) = variables(text);
    let mut resolver = Resolver {
        variables,
        out: String::new(),
        work: 0,
        is_changed: false,
    };
    resolver.copy(text, 0)?;
    if let Some(name) = varying
        .iter()
        .find(|name| text.contains(&format!("var({name}")))
    {
        warn(format!(
            "the CSS variable {name} has several values, and the first is used everywhere"
        ));
    }
    Ok(if resolver.is_changed {
        resolver.out.into()
    } else {
        text.into()
    })
}

/// Each variable's first value, and some that have others too.
fn variables(text: &str) -> (HashMap<&str, &str>, Vec<&str>) {
    let (mut values, mut varying) = (HashMap::new(), Vec::new());
    for (at, _) in text.match_indices("--") {
        let declaration = start_of(&text[at..])
            .split([';', '}', '"', '\'', '<'])
            .next()
            .unwrap_or_default();
        let Some((name, value)) = declaration.split_once(':') else {
            continue;
        };
        let (name, value) = (name.trim_end(), value.trim().trim_end_matches("!important"));
        if name.chars().all(is_in_a_name)
            && *values.entry(name).or_insert(value) != value
            && varying.len() < 8
        {
            varying.push(name);
        }
    }
    (values, varying)
}

fn is_in_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '-' | '_')
}

fn start_of(text: &str) -> &str {
    let end = (0..=text.len().min(MAX_VALUE_BYTES)).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// What follows an opening bracket up to its closing one, and where its first own comma is.
fn arguments(text: &str) -> Option<(&str, Option<usize>)> {
    let (mut depth, mut comma) = (0, None);
    for (at, letter) in start_of(text).char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 0 => return Some((&text[..at], comma)),
            ')' => depth -= 1,
            ',' if depth == 0 => comma = comma.or(Some(at)),
            _ => {}
        }
    }
    None
}

struct Resolver<'a> {
    variables: HashMap<&'a str, &'a str>,
    out: String,
    /// The bytes looked at, since variables that name others twice double at each level.
    work: u64,
    is_changed: bool,
}

impl<'a> Resolver<'a> {
    fn copy(&mut self, mut text: &'a str, nesting: u32) -> Result<()> {
        self.work += text.len() as u64 + 16;
        ensure!(
            nesting <= MAX_NESTING && self.work <= 2 * MAX_BYTES,
            "its CSS variables refer to each other without end"
        );
        while let Some((before, after)) = text.split_once('(') {
            let kept = before.trim_end_matches(is_in_a_name);
            let name = &before[kept.len()..];
            let is_known = matches!(name, "var" | "light-dark") || COLOUR_FUNCTIONS.contains(&name);
            let Some((inside, comma)) = is_known.then(|| arguments(after)).flatten() else {
                self.out.extend([before, "("]);
                text = after;
                continue;
            };
            self.out.push_str(kept);
            text = &after[inside.len() + 1..];
            let first = inside[..comma.unwrap_or(inside.len())].trim();
            let fallback = comma.map(|comma| inside[comma + 1..].trim());
            let value = match name {
                "var" => self.variables.get(first).copied().or(fallback),
                "light-dark" => Some(first),
                _ => None,
            };
            match value {
                Some(value) => {
                    self.is_changed = true;
                    self.copy(value, nesting + 1)?;
                }
                None => self.copy_colour(name, inside, nesting)?,
            }
        }
        self.out.push_str(text);
        Ok(())
    }

    fn copy_colour(&mut self, function: &str, inside: &'a str, nesting: u32) -> Result<()> {
        let start = self.out.len();
        self.out.extend([function, "("]);
        self.copy(inside, nesting + 1)?;
        self.out.push(')');
        let written = &self.out[start..];
        if svgtypes::Color::from_str(written).is_err()
            && let Ok(colour) = csscolorparser::parse(written)
        {
            let hex = u32::from_be_bytes(colour.to_rgba8());
            self.out.replace_range(start.., &format!("#{hex:08x}"));
            self.is_changed = true;
        }
        Ok(())
    }
}

/// The renderer fills such a shape in black, and leaves such a line out.
pub(crate) fn warn_of_unknown_paints(document: &Document, warn: &dyn Fn(String)) {
    const NAMED: usize = 3;
    let mut unknown = BTreeSet::new();
    let mut check = |name: &str, value: &str| {
        if matches!(name, "fill" | "stroke")
            && unknown.len() < NAMED
            && svgtypes::Paint::from_str(value).is_err()
        {
            unknown.insert(format!("{:?}", start_of(value)));
        }
    };
    for element in document.descendants() {
        // In an animation, `fill` is no paint.
        if !element.tag_name().name().starts_with("animate") && !element.has_tag_name("set") {
            element
                .attributes()
                .for_each(|it| check(it.name(), it.value()));
        }
        let own = DeclarationTokenizer::from(element.attribute("style").unwrap_or_default());
        let sheet = element
            .text()
            .filter(|_| element.has_tag_name("style"))
            .map(StyleSheet::parse);
        let ruled = sheet
            .into_iter()
            .flat_map(|sheet| sheet.rules)
            .flat_map(|rule| rule.declarations);
        own.chain(ruled).for_each(|it| check(it.name, it.value));
    }
    if !unknown.is_empty() {
        let named = Vec::from_iter(unknown).join(", ");
        warn(format!(
            "shapes painted {named} cannot be drawn as they are meant; export it as a PNG to keep \
             them"
        ));
    }
}

/// To some CAD programs a width of 0 is the thinnest line, and to SVG it is none.
pub(crate) fn warn_of_widthless_lines(document: &Document, warn: &dyn Fn(String)) {
    fn property<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
        element.ancestors().find_map(|it| {
            let mut styles = DeclarationTokenizer::from(it.attribute("style").unwrap_or_default());
            styles
                .find(|style| style.name == name)
                .map(|style| style.value)
                .or(it.attribute(name))
        })
    }
    let is_widthless = |element: Node| {
        let is_line = element.has_tag_name("line") || property(element, "fill") == Some("none");
        is_line
            && property(element, "stroke-width")
                .and_then(|text| svgtypes::Length::from_str(text).ok())
                .is_some_and(|width| width.number == 0.0)
            && property(element, "stroke").is_some_and(|paint| paint != "none")
    };
    if document
        .descendants()
        .filter(|it| it.is_element() && it.first_element_child().is_none())
        .any(is_widthless)
    {
        warn(
            "lines with a stroke-width of 0 cannot be drawn; export it with line weights"
                .to_owned(),
        );
    }
}
