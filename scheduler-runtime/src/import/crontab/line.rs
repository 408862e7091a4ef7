//! The kinds of line in a crontab.

pub enum Line<'t> {
    Blank,
    Comment(&'t str),
    Variable(&'t str, &'t str),
    Entry(Entry<'t>),
    Junk,
}

pub struct Entry<'t> {
    /// Five fields with one space between them, or a word that begins with `@`.
    pub times: String,
    /// The command, after its user in a system crontab.
    pub rest: &'t str,
}

impl<'t> Line<'t> {
    pub fn read(text: &'t str) -> Self {
        let text = text.trim_start();
        match text.chars().next() {
            None => Self::Blank,
            Some('#') => Self::Comment(text.trim_start_matches('#').trim()),
            // In cronie, a leading `-` keeps the entry out of the log.
            Some('*' | '@' | '-' | '0'..='9') => {
                Entry::read(text.trim_start_matches('-')).map_or(Self::Junk, Self::Entry)
            }
            Some(_) => match text.split_once('=').map(|(name, value)| (unquote(name), unquote(value))) {
                Some((name, value)) if !name.is_empty() && !name.contains(char::is_whitespace) => {
                    Self::Variable(name, value)
                }
                _ => Self::Junk,
            },
        }
    }
}

impl<'t> Entry<'t> {
    fn read(mut rest: &'t str) -> Option<Self> {
        let mut fields = vec![""; if rest.starts_with('@') { 1 } else { 5 }];
        for field in &mut fields {
            (*field, rest) = first_word(rest);
        }
        // Space at the end means something to a shell only after a backslash, and as input.
        let rest = if rest.trim_end().ends_with('\\') { rest } else { rest.trim_end() };
        let has_sixth_field = matches!(first_word(rest).0, "*" | "?");
        (!rest.is_empty() && !has_sixth_field).then(|| Self { times: fields.join(" "), rest })
    }
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn unquote(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// Whether a comment says something about the entry below, and is not a heading or a line that was switched off.
pub fn is_description(comment: &str) -> bool {
    let is_heading = comment.contains("dom") && comment.contains("dow");
    let is_prose = comment.starts_with(char::is_alphabetic) && !comment.contains([char::REPLACEMENT_CHARACTER, '=']);
    is_prose && !is_heading && !crate::config::diagnostics::is_secret_name(comment)
}
