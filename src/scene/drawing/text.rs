//! Fonts, and the one place where text is measured, shortened and wrapped.

use std::{borrow::Cow, sync::OnceLock};

use skrifa::{FontRef, MetadataProvider, instance::Location, prelude::Size};
use unicode_width::UnicodeWidthChar;

/// Painters set the `wght` axis to [`Face::weight`], and leave `opsz` at its default of 14.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Face {
    Regular,
    Bold,
    Mono,
}

impl Face {
    pub const ALL: [Self; 3] = [Self::Regular, Self::Bold, Self::Mono];

    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Regular | Self::Bold => damascene_fonts_inter::INTER_VARIABLE,
            Self::Mono => damascene_fonts_jetbrains_mono::JETBRAINS_MONO_VARIABLE,
        }
    }

    /// The family name inside the font file.
    pub fn family(self) -> &'static str {
        if self == Self::Mono { "JetBrains Mono" } else { "Inter Variable" }
    }

    pub fn weight(self) -> u16 {
        if self == Self::Bold { 700 } else { 500 }
    }

    /// The advance of a character, in ems.
    fn advance(self, character: char) -> f32 {
        static METRICS: [OnceLock<Metrics>; 3] = [const { OnceLock::new() }; 3];
        let metrics = METRICS[self as usize].get_or_init(|| Metrics::new(self));
        metrics.ascii.get(character as usize).copied().unwrap_or_else(|| metrics.look_up(character))
    }
}

struct Metrics {
    font: FontRef<'static>,
    location: Location,
    ascii: Vec<f32>,
}

impl Metrics {
    fn new(face: Face) -> Self {
        let font = FontRef::new(face.bytes()).expect("the embedded fonts are valid");
        let location = font.axes().location([("wght", f32::from(face.weight()))]);
        let mut metrics = Self { font, location, ascii: Vec::new() };
        metrics.ascii = (0..128u8).map(|code| metrics.look_up(code.into())).collect();
        metrics
    }

    /// A character that the font lacks comes from another font, so it gets a generous guess.
    fn look_up(&self, character: char) -> f32 {
        const EM: f32 = 1000.0;
        let glyph = self.font.charmap().map(character);
        let advance =
            glyph.and_then(|glyph| self.font.glyph_metrics(Size::new(EM), &self.location).advance_width(glyph));
        advance.map_or_else(|| [0.0, 0.75, 1.1][character.width().unwrap_or(1).min(2)], |advance| advance / EM)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Font {
    pub face: Face,
    pub size: f32,
}

impl Font {
    pub fn width(self, text: &str) -> f32 {
        text.chars().map(|character| self.face.advance(printable(character))).sum::<f32>() * self.size
    }

    /// The text on one line of this width: whole, or cut short with an ellipsis, or not at all.
    pub fn fit(self, text: &str, width: f32) -> Option<Cow<'_, str>> {
        let whole = self.prefix(text, width);
        let kept =
            if whole.len() == text.len() { whole } else { self.prefix(text, width - self.width("…")).trim_end() };
        let cut = whole.len() < text.len();
        if kept.is_empty() || (cut && kept.chars().count() < 3) {
            None
        } else if cut || kept.chars().any(|character| printable(character) != character) {
            Some(kept.chars().map(printable).chain(cut.then_some('…')).collect())
        } else {
            Some(kept.into())
        }
    }

    /// At most `most` lines, broken at spaces where it can be. The last holds all that is left, so [`Self::fit`] it.
    pub fn wrap(self, text: &str, width: f32, most: usize) -> Vec<&str> {
        let (mut lines, mut rest) = (Vec::new(), text.trim());
        while !rest.is_empty() && lines.len() < most {
            let fits = self.prefix(rest, width);
            let end = match fits.find('\n') {
                _ if lines.len() + 1 == most || fits.is_empty() => rest.len(),
                Some(newline) => newline,
                None if fits.len() == rest.len() || rest[fits.len()..].starts_with(' ') => fits.len(),
                None => fits.rfind(' ').unwrap_or(fits.len()),
            };
            lines.push(&rest[..end]);
            rest = rest[end..].trim_start();
        }
        lines
    }

    fn prefix(self, text: &str, width: f32) -> &str {
        let mut left = (width + 0.01) / self.size;
        let over = text.char_indices().find(|&(_, character)| {
            left -= self.face.advance(printable(character));
            left < 0.0
        });
        &text[..over.map_or(text.len(), |(index, _)| index)]
    }
}

/// Control characters would break a line or an SVG file.
fn printable(character: char) -> char {
    match character {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{FFFE}' | '\u{FFFF}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}
