//! A scene to pixels, by way of its SVG.

use std::{
    io,
    sync::{Arc, LazyLock},
};

use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{self, FontdbResolver, fontdb},
};
use skrifa::{FontRef, MetadataProvider};

use super::{SIDES, svg};
use crate::scene::{Face, Scene, Text};

static EMBEDDED_FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| FontdbResolver::new(embedded_fonts));

/// Slow to load and different on each computer, so only for text that the embedded fonts cannot show.
static ALL_FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| {
    FontdbResolver::new(|| {
        #[cfg_attr(target_arch = "wasm32", expect(unused_mut, reason = "a page cannot read the system's fonts"))]
        let mut fonts = embedded_fonts();
        #[cfg(not(target_arch = "wasm32"))]
        fonts.load_system_fonts();
        fonts
    })
});

/// A face's font file, with its table of substitutions hidden. Neither resvg nor egui can turn ligatures off, and
/// they would show a user's `->` or `!=` as a sign that was never typed.
pub fn plain_font(face: Face) -> Vec<u8> {
    let mut font = face.bytes().to_vec();
    // The first match is in the directory of tables, and the new tag keeps that in order.
    if let Some(tag) = memchr::memmem::find(&font, b"GSUB") {
        font[tag..tag + 4].copy_from_slice(b"GSUA");
    }
    font
}

fn embedded_fonts() -> fontdb::Database {
    let mut fonts = fontdb::Database::new();
    for face in [Face::Regular, Face::Mono] {
        fonts.load_font_source(fontdb::Source::Binary(Arc::new(plain_font(face))));
    }
    fonts
}

fn is_covered(text: &Text) -> bool {
    let covers = |font: FontRef| text.text.chars().all(|character| font.charmap().map(character).is_some());
    text.text.is_ascii() || FontRef::new(text.font.face.bytes()).is_ok_and(covers)
}

/// Its shapes, with the outlines of its text.
pub(super) fn tree(scene: &Scene) -> io::Result<usvg::Tree> {
    let fonts: &FontdbResolver = if scene.texts().all(is_covered) { &EMBEDDED_FONTS } else { &ALL_FONTS };
    let resolvers = usvg::Resolvers { font: fonts, ..usvg::Resolvers::default() };
    usvg::Tree::from_str(&svg(scene), &usvg::Options::default(), &resolvers).map_err(io::Error::other)
}

pub(super) fn pixels(scene: &Scene) -> io::Result<Pixmap> {
    let [width, height] = [scene.size.width, scene.size.height].map(|side| side.round() as u32);
    let blank = (width.max(height) <= *SIDES.end()).then(|| Pixmap::new(width, height)).flatten();
    let mut pixels = blank.ok_or_else(|| io::Error::other(format!("no picture can be {width}x{height} pixels")))?;
    resvg::render(&tree(scene)?, Transform::default(), &mut pixels.as_mut());
    Ok(pixels)
}
