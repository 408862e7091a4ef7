//! The folder entries that decide what a path holds: the file, each link on the way, and whatever is still missing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use glob::Pattern;

use crate::config::Inputs;
use crate::config::inputs::{GLOB_OPTIONS, matching_files};

const MAX_LINKS: usize = 40;

/// All by their real paths.
#[derive(Default)]
pub struct Trail {
    /// The folders to watch, and the names in each that a glob would match.
    pub folders: BTreeMap<PathBuf, Vec<Pattern>>,
    entries: BTreeSet<PathBuf>,
    /// The regular files at the ends.
    pub files: BTreeSet<PathBuf>,
}

impl Trail {
    pub fn of(inputs: &Inputs) -> Self {
        let mut trail = Self::default();
        for path in inputs.files.keys().cloned().chain(inputs.globs.keys().flat_map(|pattern| matching_files(pattern)))
        {
            let file = trail.follow(&path).filter(|real| real.is_file());
            trail.files.extend(file);
        }
        inputs.globs.keys().for_each(|pattern| trail.follow_glob(pattern.as_ref()));
        trail
    }

    /// Whether an event about `path` may mean a change.
    pub fn concerns(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let patterns = path.parent().and_then(|folder| self.folders.get(folder));
        self.entries.contains(path)
            || self.folders.contains_key(path)
            || patterns.is_some_and(|patterns| patterns.iter().any(|pattern| pattern.matches_with(&name, GLOB_OPTIONS)))
    }

    fn mark(&mut self, entry: &Path) {
        self.folders.entry(entry.parent().unwrap_or(entry).to_owned()).or_default();
        self.entries.insert(entry.to_owned());
    }

    /// Marks the way to `path`, and gives its real path if it exists.
    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let mut path = path.to_owned();
        'links: for _ in 0..MAX_LINKS {
            let mut real = PathBuf::new();
            let mut components = path.components();
            while let Some(component) = components.next() {
                match component {
                    Component::ParentDir => drop(real.pop()),
                    _ => real.push(component),
                }
                if let Ok(target) = real.read_link() {
                    self.mark(&real);
                    path = real.parent()?.join(target).join(components.as_path());
                    continue 'links;
                }
                if !real.exists() {
                    self.mark(&real);
                    return None;
                }
            }
            self.mark(&real);
            return Some(real);
        }
        None
    }

    /// Marks each folder in which a new entry could lead to a new match.
    fn follow_glob(&mut self, pattern: &Path) {
        let mut folders = vec![PathBuf::new()];
        for step in pattern.iter().map(|step| step.to_string_lossy()) {
            if !step.contains(['*', '?', '[']) {
                folders.iter_mut().for_each(|folder| folder.push(&*step));
                continue;
            }
            let real: Vec<_> =
                folders.iter().filter_map(|folder| self.follow(folder)).filter(|real| real.is_dir()).collect();
            let below = |folder: &PathBuf| {
                let pattern = format!("{}/{step}", Pattern::escape(&folder.to_string_lossy()));
                glob::glob_with(&pattern, GLOB_OPTIONS).into_iter().flatten().flatten().filter(|path| path.is_dir())
            };
            folders = real.iter().flat_map(below).collect();
            let is_recursive = step == "**";
            let watched = if is_recursive { real.iter().chain(&folders).cloned().collect() } else { real.clone() };
            for folder in watched {
                self.folders.entry(folder).or_default().extend(Pattern::new(if is_recursive { "*" } else { &step }));
            }
            if is_recursive {
                folders.extend(real);
            }
        }
        // After the last wildcard may come plain names, as in `teams/*/jobs.yaml`.
        folders.iter().for_each(|path| drop(self.follow(path)));
    }
}
