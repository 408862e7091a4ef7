//! XML as a tree that owns its text and remembers its places. No DTD, schema or external entity is ever read.

use smol_str::SmolStr;

use super::Importer;
use super::files::File;
use super::findings::Known;
use crate::config::syntax::{MAX_DEPTH, MAX_FILE_BYTES, Span, too_deep};

const MAX_NODES: u32 = 3_000_000;
/// How many references the parser follows within one entity.
const NESTED_REFERENCES: usize = 256;

pub struct Element {
    /// The last step of its namespace, such as `beans` or `task`.
    pub space: SmolStr,
    pub name: SmolStr,
    pub span: Span,
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
    /// Its own text, as written.
    pub text: String,
}

pub struct Attribute {
    pub space: SmolStr,
    pub name: SmolStr,
    pub span: Span,
    pub value: String,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.space.is_empty() && attribute.name == name)
    }

    /// An attribute's value without the space around it, unless that leaves nothing.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attribute(name).map(|attribute| attribute.value.trim()).filter(|value| !value.is_empty())
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }
}

impl Importer<'_> {
    pub(super) fn parse_xml(&mut self, file: &File) -> Option<Element> {
        let text = file.text.trim_start();
        let skipped = file.text.len() - text.len();
        if let Some(at) = runaway_entity(text) {
            let span = file.span(skipped + at..skipped + at + "<!ENTITY".len());
            self.findings.error(span, "the file's entities may expand to more than 64 MiB", "write the text in place");
            return None;
        }
        let options = roxmltree::ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, ..Default::default() };
        match roxmltree::Document::parse_with_options(text, options) {
            Ok(document) => self.element(document.root_element(), file, skipped, 0).ok(),
            Err(error) => {
                let at = skipped + offset_of(&error, text);
                let cause = error.to_string().replace(&format!(" at {}", error.pos()), "");
                let help = match error {
                    roxmltree::Error::UnknownEntityReference(..) => {
                        "write a plain `&` as `&amp;`; entities from other files are not read, so name such a file itself"
                    }
                    roxmltree::Error::MalformedEntityReference(_) => "write a plain `&` as `&amp;`",
                    _ => "mend the file, then import it again",
                };
                self.findings.error(file.span(at..at + 1), format!("the XML is broken: {cause}"), help);
                None
            }
        }
    }

    fn element(&mut self, node: roxmltree::Node<'_, '_>, file: &File, skipped: usize, depth: usize) -> Known<Element> {
        let span_of = |range: std::ops::Range<usize>| file.span(skipped + range.start..skipped + range.end);
        let space = |uri: Option<&str>| SmolStr::from(uri.and_then(|uri| uri.rsplit('/').next()).unwrap_or_default());
        let span = span_of(node.range());
        if depth > MAX_DEPTH {
            self.findings.problem(too_deep(span).help("look for elements left open"));
            return Err(super::findings::Reported);
        }
        let attribute = |attribute: roxmltree::Attribute<'_, '_>| Attribute {
            space: space(attribute.namespace()),
            name: attribute.name().into(),
            span: span_of(attribute.range()),
            value: attribute.value().into(),
        };
        let children = node.children().filter(roxmltree::Node::is_element);
        let children: Vec<_> =
            children.map(|child| self.element(child, file, skipped, depth + 1)).collect::<Known<_>>()?;
        let texts = node.children().filter(|child| child.is_text() && children.is_empty());
        Ok(Element {
            space: space(node.tag_name().namespace()),
            name: node.tag_name().name().into(),
            span,
            attributes: node.attributes().map(attribute).collect(),
            text: texts.filter_map(|child| child.text()).collect(),
            children,
        })
    }
}

fn offset_of(error: &roxmltree::Error, text: &str) -> usize {
    if matches!(error, roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream) {
        return text.trim_end().len().saturating_sub(1);
    }
    let position = error.pos();
    let start: usize = text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    start + text[start..].chars().take(position.col as usize - 1).map(char::len_utf8).sum::<usize>()
}

/// Where the longest entity is declared, if its uses could add up to too much. The parser bounds only their nesting.
fn runaway_entity(text: &str) -> Option<usize> {
    let (mut longest, mut is_nested, mut scanned) = (None, false, 0);
    for (at, _) in text.match_indices("<!ENTITY") {
        // What looks like a declaration may be in a comment, so each is measured, up to a point.
        let open = at + text[at..].find(['"', '\'']).unwrap_or(text.len() - at - 1);
        let value = text.get(open..=open).and_then(|quote| text[open + 1..].split(quote).next()).unwrap_or_default();
        scanned += open - at + value.len();
        if scanned > MAX_FILE_BYTES {
            return Some(at);
        }
        is_nested |= value.contains('&');
        longest = longest.max(Some((value.len(), at)));
    }
    let (length, at) = longest?;
    let most =
        length.saturating_mul(text.matches('&').count()).saturating_mul(if is_nested { NESTED_REFERENCES } else { 1 });
    (most > MAX_FILE_BYTES).then_some(at)
}
