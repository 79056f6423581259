//! Small pieces of English.

use super::{CAPTION_LENGTH, ERROR_LENGTH};

/// The first wording that fits a caption, or else the last, cut short.
pub(super) fn fit(wordings: impl IntoIterator<Item = String>) -> String {
    fit_within(CAPTION_LENGTH, wordings)
}

/// The point of an error is often at its end, so it gets more room. If that is too little, its first sentence does.
pub(super) fn fit_error(wordings: impl IntoIterator<Item = String>) -> String {
    // An error's class in brackets says again what its message does.
    let is_class = |word: &str| word.starts_with('[') && word.contains('_') && !word.contains(char::is_lowercase);
    let plain = |text: String| Vec::from_iter(text.split(' ').filter(|word| !is_class(word))).join(" ");
    let caption = fit_within(ERROR_LENGTH, wordings.into_iter().map(plain));
    let end = caption.match_indices(". ").find(|(end, _)| *end >= CAPTION_LENGTH / 2 && caption.ends_with('…'));
    end.map_or(caption.clone(), |(end, _)| caption[..=end].to_owned())
}

fn fit_within(most: usize, wordings: impl IntoIterator<Item = String>) -> String {
    let mut last = String::new();
    for wording in wordings {
        last = one_line(&wording);
        if last.chars().count() <= most {
            break;
        }
    }
    clip(&last, most)
}

fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

pub(super) fn clip(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.to_owned(),
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
    }
}
