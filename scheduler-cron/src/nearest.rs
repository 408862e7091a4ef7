//! Did you mean…?

/// Longer words are not typing slips, and comparing them would take quadratic time.
const LONGEST_WORD: usize = 256;

/// The candidate that `word` is most likely a misspelling of, if any is close.
///
/// Letter case, `-`, `_` and spaces are ignored. Among equally close candidates the first wins.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = fold(word);
    let length = word.chars().count();
    // A third of the letters may be wrong, but never all of them.
    let allowed = (length / 3).max(1).min(length.saturating_sub(1));
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let folded = fold(candidate);
            let comparable = folded.chars().count().abs_diff(length) <= allowed;
            comparable.then(|| (strsim::osa_distance(&word, &folded), candidate))
        })
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

fn fold(word: &str) -> String {
    word.to_lowercase().replace(['-', '_', ' '], "")
}
