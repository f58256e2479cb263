//! Finding loops among an SVG's references, which the renderer would follow until its stack ends.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use resvg::usvg::roxmltree::{Document, Node as Element, NodeId};
use simplecss::{AttributeOperator, PseudoClass, StyleSheet};

use super::svg_limits::MAX_DEPTH;

/// What an element refers to counts as nested in it, so a loop of references is too deep.
pub(crate) fn check(document: &Document) -> Result<()> {
    let (mut named, mut sheet) = (HashMap::new(), StyleSheet::new());
    for element in document.descendants() {
        if let Some(id) = element.attribute("id") {
            named.insert(id, element);
        }
        if element.has_tag_name("style") {
            sheet.parse_more(element.text().unwrap_or_default());
        }
    }
    sheet.rules.retain(|rule| {
        rule.declarations
            .iter()
            .any(|set| set.value.contains("url("))
    });
    let heights = HashMap::new();
    References {
        named,
        sheet,
        heights,
    }
    .height(document.root_element(), 1)
    .map(drop)
}

struct References<'a> {
    named: HashMap<&'a str, Element<'a, 'a>>,
    /// Only the rules that refer to something.
    sheet: StyleSheet<'a>,
    /// Of the elements that have been referred to.
    heights: HashMap<NodeId, u32>,
}

impl<'a> References<'a> {
    fn height(&mut self, element: Element<'a, 'a>, depth: u32) -> Result<u32> {
        let known = self.heights.get(&element.id()).copied();
        ensure!(
            depth + known.unwrap_or(0) <= MAX_DEPTH + 1,
            "its elements refer to each other in a loop, or deeper than the limit of {MAX_DEPTH}"
        );
        if let Some(height) = known {
            return Ok(height);
        }
        let mut height = 0;
        for child in element.children().filter(Element::is_element) {
            height = height.max(1 + self.height(child, depth + 1)?);
        }
        let mut targets = self.targets(element);
        // What is drawn for another element still inherits paint and markers from where it stands.
        if ["pattern", "marker", "mask", "clipPath"].contains(&element.tag_name().name()) {
            let around = element
                .ancestors()
                .skip(1)
                .flat_map(|outer| self.targets(outer));
            targets.extend(
                around.filter(|target| ["pattern", "marker"].contains(&target.tag_name().name())),
            );
        }
        for target in targets {
            let below = self.height(target, depth + 1)?;
            self.heights.insert(target.id(), below);
            height = height.max(1 + below);
        }
        Ok(height)
    }

    fn targets(&self, element: Element<'a, 'a>) -> Vec<Element<'a, 'a>> {
        // A hyperlink draws nothing of its target.
        let href = element
            .attributes()
            .filter(|given| given.name() == "href" && !element.has_tag_name("a"));
        let rules = self
            .sheet
            .rules
            .iter()
            .filter(|rule| rule.selector.matches(&Styled(element)));
        let styles = rules
            .flat_map(|rule| &rule.declarations)
            .map(|set| set.value);
        let values = element
            .attributes()
            .map(|given| given.value())
            .chain(styles);
        let links = values.flat_map(urls).chain(href.map(|given| given.value()));
        let ids = links.filter_map(|link| link.trim_matches([' ', '"', '\'']).strip_prefix('#'));
        ids.filter_map(|id| self.named.get(id).copied()).collect()
    }
}

fn urls(value: &str) -> impl Iterator<Item = &str> {
    let opened = value.split("url(").skip(1);
    opened.filter_map(|rest| rest.split(')').next())
}

/// An element, as selectors see it.
struct Styled<'a>(Element<'a, 'a>);

impl simplecss::Element for Styled<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.0.parent_element().map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.0.prev_sibling_element().map(Self)
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.0.tag_name().name() == name
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        self.0
            .attribute(name)
            .is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass) -> bool {
        matches!(class, PseudoClass::FirstChild) && self.prev_sibling_element().is_none()
    }
}
