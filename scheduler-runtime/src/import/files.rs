//! Opens the files that were named, and finds those that they name. Only the local disk is looked at.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;

use super::Importer;
use super::findings::Known;
use crate::config::diagnostics::Source;
use crate::config::inputs::{matching_files, read_capped};
use crate::config::syntax::{MAX_FILE_BYTES, Span};

/// How many folders above a file may be the root of its class path.
const CLASS_PATH_REACH: usize = 4;

pub struct File {
    pub path: PathBuf,
    /// With `\n` for every line end.
    pub text: String,
    pub source: u32,
}

pub enum Format {
    Xml,
    Properties,
    Yaml,
    Crontab,
}

#[derive(Default)]
pub struct Files {
    open: HashMap<PathBuf, Arc<File>>,
    named: Vec<Arc<File>>,
    used: HashSet<u32>,
}

impl File {
    pub fn span(&self, range: std::ops::Range<usize>) -> Span {
        Span::new(self.source, range)
    }

    /// Each line, and where it starts.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text.split('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
    }

    pub fn format(&self) -> Format {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let any_line = |is: fn(&str) -> bool| self.text.lines().map(str::trim_start).any(is);
        match extension.to_str() {
            _ if self.text.trim_start().starts_with('<') => Format::Xml,
            Some("xml") => Format::Xml,
            Some("properties") => Format::Properties,
            Some("yml" | "yaml") => Format::Yaml,
            _ if any_line(|line| line.starts_with("org.quartz.") || line.starts_with("spring.")) => Format::Properties,
            _ if any_line(|line| line.trim_end() == "spring:") => Format::Yaml,
            _ => Format::Crontab,
        }
    }
}

impl Files {
    /// Whether this is the first use of a file's definitions. A file that is both named and imported counts once.
    pub fn first_use(&mut self, file: &File) -> bool {
        self.used.insert(file.source)
    }

    pub fn is_used(&self, source: u32) -> bool {
        self.used.contains(&source)
    }

    /// The files that a Spring or Quartz resource location, written in `from`, stands for.
    fn find(&self, location: &str, from: &Path) -> Vec<PathBuf> {
        let (scheme, path) = location.split_once(':').unwrap_or(("", location));
        let path = path.replace('\\', "/");
        let relative = path.trim_start_matches(['/', '~']);
        let existing = |folder: &Path| {
            let mut found = if relative.contains(['*', '?']) {
                matching_files(
                    &Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(relative).to_string_lossy(),
                )
            } else {
                vec![folder.join(relative)]
            };
            found.retain(|path| path.is_file());
            Some(found).filter(|found| !found.is_empty())
        };
        let named = |ending: &Path| {
            let mut paths = self.named.iter().map(|file| &file.path).filter(|path| path.ends_with(ending));
            paths.next().filter(|_| paths.next().is_none()).map(|path| vec![path.clone()])
        };
        let folder = from.parent().unwrap_or(Path::new(""));
        let absolute = std::path::absolute(from).unwrap_or_default();
        let on_class_path = || {
            let roots = absolute.ancestors().skip(1).take(1 + CLASS_PATH_REACH);
            roots
                .flat_map(|root| [root.into(), root.join("classes"), root.join("resources")])
                .find_map(|root| existing(&root))
        };
        let found = match scheme {
            "file" if path.starts_with('/') => existing(Path::new("/")),
            "" => existing(folder).or_else(|| named(relative.as_ref())).or_else(on_class_path),
            _ => named(relative.as_ref()).or_else(|| existing(folder)).or_else(on_class_path),
        };
        found.or_else(|| named(Path::new(relative).file_name()?.as_ref())).unwrap_or_default()
    }
}

impl Importer<'_> {
    pub(super) fn open_named_files(&mut self) -> Vec<Arc<File>> {
        for path in &self.request.files {
            let known = self.files.open.len();
            if let Ok(file) = self.open(path, None, Span::NOWHERE)
                && self.files.open.len() > known
            {
                self.files.named.push(file);
            }
        }
        self.files.named.clone()
    }

    /// The files at the locations, separated by commas, that are written at `span`.
    pub(super) fn open_resources(&mut self, locations: &str, encoding: Option<&str>, span: Span) -> Vec<Arc<File>> {
        let from =
            self.findings.report.source(span).map(|source| PathBuf::from(source.name.as_str())).unwrap_or_default();
        let mut files = Vec::new();
        for location in locations.split(',').map(str::trim).filter(|location| !location.is_empty()) {
            let is_remote = location.contains("://") && !location.starts_with("file:");
            let paths = if is_remote { Vec::new() } else { self.files.find(location, &from) };
            let name = location.rsplit('/').next().unwrap_or_default();
            if paths.is_empty() && !(is_remote && self.files.named.iter().any(|file| file.path.ends_with(name))) {
                let mut location = location.to_owned();
                if let Some(password) = super::secrets::password_in(&location) {
                    location.replace_range(password, crate::secrets::MASK);
                }
                let why = if is_remote { "is not fetched" } else { "was not found" };
                self.findings.person(span, format!("`{location}` {why}: import again, and name that file too"));
            }
            files.extend(paths.iter().filter_map(|path| self.open(path, encoding, span).ok()));
        }
        files
    }

    fn open(&mut self, path: &Path, encoding: Option<&str>, wanted_at: Span) -> Known<Arc<File>> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.into());
        if let Some(file) = self.files.open.get(&identity) {
            return Ok(Arc::clone(file));
        }
        let bytes = (if path == "-" { read_standard_input() } else { read_capped(path) }).or_else(|error| {
            let help = if path.is_dir() { "name the files in it" } else { "check the path" };
            self.findings.broken(wanted_at, format!("cannot read {}: {error}", path.display()), help)
        })?;
        let label = declared_encoding(&bytes).or(encoding).or(self.request.encoding.as_deref()).unwrap_or("UTF-8");
        let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
            let message = format!("cannot read {}: there is no encoding `{label}`", path.display());
            return self.findings.broken(wanted_at, message, "name one such as UTF-8, GBK or ISO-8859-1");
        };
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        let encoding = if declared_encoding(&bytes).is_some() { encoding.output_encoding() } else { encoding };
        let text = encoding.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let source = self.findings.report.add_source(Source::new(path.to_string_lossy(), text.clone(), None)).source;
        let file = Arc::new(File { path: path.into(), text, source });
        self.files.open.insert(identity, Arc::clone(&file));
        Ok(file)
    }

    /// Refuses text that is not in the encoding it was read in. In comments that does no harm.
    pub(super) fn legible(&mut self, text: &str, span: Span) -> Known<()> {
        if !text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
            return Ok(());
        }
        let help = "name the right one in the XML declaration, or with `--encoding`, as in `--encoding GBK`";
        self.findings.broken(span, "this text is not in the encoding that the file was read in", help)
    }
}

fn read_standard_input() -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES { Err(std::io::Error::other("it is larger than 64 MiB")) } else { Ok(bytes) }
}

/// The `encoding` of an XML declaration.
fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)
}
