//! Finds each layer, brings it to one spelling, and merges them.

mod annotations;
mod files;
mod merge;
mod normalize;
mod overrides;

use std::collections::HashMap;
use std::path::PathBuf;

pub(super) use files::properties_layer;
pub(super) use normalize::{normalize, normalize_layer, split_trigger};
pub use overrides::parse_override;

use super::diagnostics::Report;
use super::placeholders::Environment;
use super::syntax::Node;
use super::{Inputs, Sources};

/// The place of each source among the layers. A higher one wins.
pub(super) type Ranks = HashMap<u32, usize>;

pub(super) struct Merged {
    /// What was unset is still there, as `null`.
    pub tree: Node,
    pub ranks: Ranks,
    pub files: Vec<PathBuf>,
    pub inputs: Inputs,
}

pub(super) fn gather(sources: &Sources, environment: &Environment, report: &mut Report) -> Merged {
    let mut layers =
        if sources.annotations { annotations::layers(&crate::registry::annotations(), report) } else { Vec::new() };
    let overrides: Vec<_> =
        sources.overrides.iter().filter_map(|(path, value)| overrides::layer(path, value, report)).collect();
    let (files, inputs) = files::read_all(sources, environment, &overrides, &mut layers, report);
    layers.extend(overrides);
    let ranks = layers.iter().enumerate().map(|(rank, layer)| (layer.span.source, rank)).collect();
    Merged { tree: merge::merge_layers(layers, report), ranks, files, inputs }
}
