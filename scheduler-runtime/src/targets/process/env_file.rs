//! Reads an `envFile`. The dotenv crates will not do: they expand `$` in passwords, and quote lines in their errors.

use std::io::Read;
use std::path::Path;

/// More than any system lets an environment hold.
const LARGEST: u64 = 4 * 1024 * 1024;

pub(super) fn read(path: &Path) -> Result<Vec<(String, String)>, String> {
    let mut text = String::new();
    let length = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST + 1).read_to_string(&mut text))
        .map_err(|error| format!("cannot read the envFile {}: {error}", path.display()))?;
    if length as u64 > LARGEST {
        return Err(format!("the envFile {} is larger than 4 MiB", path.display()));
    }
    parse(&text).map_err(|(line, problem)| format!("{}:{line}: {problem}", path.display()))
}

fn parse(text: &str) -> Result<Vec<(String, String)>, (usize, &'static str)> {
    let mut variables = Vec::new();
    let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, value) = line.split_once('=').ok_or((number, "expected NAME=value"))?;
        let name = name.strip_prefix("export ").unwrap_or(name).trim();
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err((number, "expected one name before `=`"));
        }
        let value = match value.trim_start().split_at_checked(1) {
            Some(("\"", rest)) => quoted('"', rest, lines.by_ref().map(|(line, _)| line)),
            Some(("'", rest)) => quoted('\'', rest, lines.by_ref().map(|(line, _)| line)),
            _ => Ok(without_comment(value).to_owned()),
        };
        variables.push((name.to_owned(), value.map_err(|problem| (number, problem))?));
    }
    Ok(variables)
}

/// The text up to the closing quote, which may be on a later line. As in a shell, only double quotes have escapes.
fn quoted<'a>(quote: char, first: &'a str, later: impl Iterator<Item = &'a str>) -> Result<String, &'static str> {
    let mut value = String::new();
    for line in std::iter::once(first).chain(later) {
        let mut letters = line.chars();
        while let Some(letter) = letters.next() {
            match letter {
                '\\' if quote == '"' && letters.as_str().starts_with(['"', '\\', '$', '`']) => {
                    value.extend(letters.next());
                }
                _ if letter != quote => value.push(letter),
                _ if without_comment(letters.as_str()).is_empty() => return Ok(value),
                _ => return Err("there is text after the closing quote"),
            }
        }
        value.push('\n');
    }
    Err("the quote is never closed")
}

fn without_comment(text: &str) -> &str {
    let comment = text.match_indices('#').find(|&(at, _)| text[..at].ends_with([' ', '\t']));
    text[..comment.map_or(text.len(), |(at, _)| at)].trim()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_files_as_people_write_them() {
        let text = "\u{feff}A=1\r\n\r\n  # note\nexport B = two words # why\nC=pa$$#w=rd\nD=\nE='a \\\" #b' # c\n\
                    F=\"say \\\"hi\\\"\r\n  C:\\new\"\nG=é";
        let expected = [
            ("A", "1"),
            ("B", "two words"),
            ("C", "pa$$#w=rd"),
            ("D", ""),
            ("E", "a \\\" #b"),
            ("F", "say \"hi\"\n  C:\\new"),
            ("G", "é"),
        ];
        assert_eq!(parse(text), Ok(expected.map(|(name, value)| (name.into(), value.into())).into()));
    }

    #[test]
    fn errors_name_the_line_without_quoting_it() {
        assert_eq!(parse("A=1\nhunter2"), Err((2, "expected NAME=value")));
        assert_eq!(parse("set A=1"), Err((1, "expected one name before `=`")));
        assert_eq!(parse("A='1\nB=2"), Err((1, "the quote is never closed")));
        assert_eq!(parse("A='it's'"), Err((1, "there is text after the closing quote")));
    }
}
