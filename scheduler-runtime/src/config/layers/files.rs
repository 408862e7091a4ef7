//! Files as layers: the named ones, their imports, their profiles and `quartz.properties`.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::normalize_layer;
use crate::config::diagnostics::{Problem, Report, Source};
use crate::config::inputs::absolute;
use crate::config::placeholders::Environment;
use crate::config::read::Reader;
use crate::config::syntax::{Budget, Entry, MAX_DEPTH, Node, Span, Style, properties, toml, yaml};
use crate::config::{Inputs, Placeholders, Sources};

const MAX_PROPERTIES: usize = 2000;
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "toml"];

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Yaml,
    Toml,
    Properties,
}

impl Format {
    fn of(path: &Path) -> Self {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("toml") => Self::Toml,
            Some(extension) if extension.eq_ignore_ascii_case("properties") => Self::Properties,
            _ => Self::Yaml,
        }
    }
}

/// Adds the layers of all files, and gives the main ones and all that was looked at.
pub fn read_all(
    sources: &Sources,
    environment: &Environment,
    overrides: &[Node],
    layers: &mut Vec<Node>,
    report: &mut Report,
) -> (Vec<PathBuf>, Inputs) {
    let mut files = Files {
        environment,
        overrides,
        layers,
        report,
        inputs: Inputs::default(),
        budget: Budget::default(),
        importing: Vec::new(),
        seen: HashSet::new(),
    };
    let named = files.main_files(sources);
    let (mut quartz, contexts): (Vec<_>, Vec<_>) =
        named.iter().cloned().partition(|path| Format::of(path) == Format::Properties);
    if quartz.is_empty() {
        quartz = contexts.iter().map(|path| path.with_file_name("quartz.properties")).collect();
        quartz.retain(|path| files.inputs.probe(path));
    }
    for path in quartz.iter().chain(&contexts) {
        files.add_file(path, Span::NOWHERE);
    }
    if let Some(text) = &sources.inline {
        files.add_text("applicationContext.yaml".as_ref(), None, text.clone().into(), Format::Yaml);
    }
    let from_environment = environment.get("SCHEDULER_PROFILES").filter(|_| !contexts.is_empty());
    let profiles = if sources.profiles.is_empty() {
        from_environment.into_iter().collect()
    } else {
        Vec::from_iter(&sources.profiles)
    };
    for profile in profiles.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty()) {
        files.add_profile(profile, &contexts);
    }
    (named, files.inputs)
}

struct Files<'a> {
    environment: &'a Environment,
    overrides: &'a [Node],
    layers: &'a mut Vec<Node>,
    report: &'a mut Report,
    inputs: Inputs,
    budget: Budget,
    /// The real path and the name of each file whose imports are being read.
    importing: Vec<(PathBuf, PathBuf)>,
    seen: HashSet<PathBuf>,
}

impl Files<'_> {
    fn main_files(&mut self, sources: &Sources) -> Vec<PathBuf> {
        if !sources.files.is_empty() || !sources.discover || sources.inline.is_some() {
            return sources.files.clone();
        }
        match self.environment.get("SCHEDULER_CONFIG").filter(|paths| !paths.is_empty()) {
            Some(paths) => std::env::split_paths(paths).collect(),
            None => Vec::from_iter(
                ["applicationContext", "configs/applicationContext"]
                    .iter()
                    .find_map(|stem| self.with_any_extension(stem.as_ref())),
            ),
        }
    }

    fn with_any_extension(&mut self, stem: &Path) -> Option<PathBuf> {
        EXTENSIONS.iter().map(|extension| stem.with_added_extension(extension)).find(|path| self.inputs.probe(path))
    }

    /// A profile without a file is an error: a slip in its name must not start production on the defaults.
    fn add_profile(&mut self, profile: &str, contexts: &[PathBuf]) {
        let stem =
            |file: &Path| file.with_file_name(format!("{}-{profile}", file.file_stem().unwrap_or_default().display()));
        let found: Vec<_> = contexts.iter().filter_map(|file| self.with_any_extension(&stem(file))).collect();
        if found.is_empty() {
            let help = match contexts.first() {
                Some(file) => format!("create {}.yaml, or check the profile's name", stem(file).display()),
                None => "a profile's file lies beside the main file, and there is none".into(),
            };
            self.give_up(Problem::new(Span::NOWHERE, format!("the profile `{profile}` has no file")).help(help));
        }
        for path in found {
            self.add_file(&path, Span::NOWHERE);
        }
    }

    fn give_up(&mut self, problem: Problem) {
        self.report.error(problem);
        self.report.is_partial = true;
    }

    fn add_file(&mut self, path: &Path, named_at: Span) {
        let real = path.canonicalize().unwrap_or_else(|_| absolute(path));
        if let Some(start) = self.importing.iter().position(|(importer, _)| *importer == real) {
            let names = self.importing[start..].iter().map(|(_, name)| name.as_path()).chain([path]);
            let chain = names.map(|name| name.display().to_string()).collect::<Vec<_>>().join(" -> ");
            let problem = Problem::new(named_at, format!("the imports go round in a circle: {chain}"));
            return self.report.error(problem.help("remove this import, or narrow its glob"));
        }
        if self.importing.len() >= MAX_DEPTH {
            let problem = Problem::new(named_at, format!("imports are nested more than {MAX_DEPTH} deep"));
            return self.give_up(problem.help("import the files from the main one"));
        }
        let is_import = !self.importing.is_empty();
        if !self.seen.insert(real.clone()) && (is_import || Format::of(path) == Format::Properties) {
            return;
        }
        match self.inputs.read(path) {
            Ok(bytes) => {
                self.importing.push((real, path.to_owned()));
                self.add_text(path, absolute(path).parent().map(Path::to_owned), bytes, Format::of(path));
                self.importing.pop();
            }
            Err(error) => self.give_up(unreadable(path, &error, named_at)),
        }
    }

    fn add_text(&mut self, name: &Path, folder: Option<PathBuf>, bytes: Vec<u8>, format: Format) {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() };
        drop(bytes);
        let source = self.report.next_source();
        let mut problems = Vec::new();
        let root = match (text.find('\0'), format) {
            (Some(at), _) => {
                problems
                    .push(Problem::new(Span::new(source, at..at + 1), "the file holds a NUL byte").help(SAVE_AS_UTF8));
                None
            }
            (None, Format::Yaml) => yaml::parse(&text, source, &mut self.budget, &mut problems),
            (None, Format::Toml) => toml::parse(&text, source, &mut self.budget, &mut problems),
            (None, Format::Properties) => properties_layer(&text, source, &mut problems),
        };
        self.report.add_source(Source::new(name.to_string_lossy(), text, folder));
        problems.into_iter().for_each(|problem| self.report.error(problem));
        let Some(root) = root else { return self.report.is_partial = true };
        if root.is_blank() || root.is_null() {
            let help = match format {
                Format::Yaml => "if it is meant to declare nothing, write `jobDetails: {}`",
                Format::Toml => "if it is meant to declare nothing, write `[jobDetails]`",
                Format::Properties => "remove the file, or set a key in it",
            };
            return self.give_up(Problem::new(root.span, format!("{} is empty", name.display())).help(help));
        }
        // Only in comments may text be in another encoding.
        if is_damaged {
            root.each_text(&mut |text, span| {
                if text.contains(char::REPLACEMENT_CHARACTER) {
                    self.report.error(Problem::new(span, "this text is not UTF-8").help(SAVE_AS_UTF8));
                }
            });
        }
        let mut layer = normalize_layer(root, self.report);
        self.add_imports(&layer, name.parent().unwrap_or(name));
        layer.take("imports");
        self.layers.push(layer);
    }

    fn add_imports(&mut self, layer: &Node, folder: &Path) {
        if layer.get("imports").is_none() {
            return;
        }
        let known = std::iter::once(layer).chain(self.overrides);
        let placeholders = Placeholders::new(self.environment.clone(), known, &self.report.secrets);
        let Some(imports) = Reader::new(self.report, Some(&placeholders)).imports(layer) else {
            return self.report.is_partial = true;
        };
        for (pattern, span) in imports {
            if !pattern.contains(['*', '?']) {
                self.add_file(&folder.join(pattern), span);
                continue;
            }
            match self.inputs.glob(folder, &pattern) {
                Ok(paths) => paths.iter().for_each(|path| self.add_file(path, span)),
                Err(error) => self.give_up(
                    Problem::new(span, format!("`{pattern}` is not a glob: {}", error.msg))
                        .help("write it like jobs.d/*.yaml or jobs.d/**/*.yaml"),
                ),
            }
        }
    }
}

const SAVE_AS_UTF8: &str = "save the file as UTF-8";

fn unreadable(path: &Path, error: &io::Error, named_at: Span) -> Problem {
    let (cause, help) = match error.kind() {
        io::ErrorKind::NotFound if named_at != Span::NOWHERE => {
            ("there is no such file".into(), "the path is relative to this file; only a glob may match nothing")
        }
        io::ErrorKind::NotFound => ("there is no such file".into(), "check the path"),
        io::ErrorKind::IsADirectory => {
            ("it is a folder".into(), "name a file; `imports` takes a glob, such as jobs.d/*.yaml")
        }
        io::ErrorKind::FileTooLarge => (error.to_string(), "split it, and list the parts under `imports`"),
        _ => (error.to_string(), "check that this user may read it"),
    };
    Problem::new(named_at, format!("cannot read {}: {cause}", path.display())).help(help)
}

/// A `.properties` file says what `scheduler.quartzProperties` would.
pub fn properties_layer(text: &str, source: u32, problems: &mut Vec<Problem>) -> Option<Node> {
    let mut entries = Vec::new();
    for property in properties::parse(text) {
        let (key_span, span) = (Span::new(source, property.key_range), Span::new(source, property.value_range));
        if entries.len() == MAX_PROPERTIES {
            let problem = Problem::new(key_span, format!("the file has more than {MAX_PROPERTIES} keys"));
            problems.push(problem.help("it is for Quartz's settings; other values go under `properties`"));
            return None;
        }
        let node = if property.has_bad_escape {
            let problem = Problem::new(span, "`\\u` must be followed by the four hexadecimal digits of a character");
            problems.push(problem.help("write a plain backslash twice"));
            Node::broken(span)
        } else {
            let style = if property.value.is_empty() { Style::Text } else { Style::Plain };
            Node::scalar(span, property.value, style)
        };
        entries.push(Entry::new(property.key, key_span, node));
    }
    let start = Span::new(source, 0..0);
    Some(if entries.is_empty() {
        Node::scalar(start, "", Style::Plain)
    } else {
        Node::map(start, vec![Entry::new("quartzProperties", start, Node::map(start, entries)).under("scheduler")])
    })
}
