//! Frames to an animated GIF. Each frame holds only the pixels that changed.

use std::{borrow::Cow, io};

use foldhash::HashMap;
use rayon::prelude::*;
use resvg::tiny_skia::Pixmap;

use super::{Watcher, raster};
use crate::scene::Scene;

/// The result stays up for this many hundredths of a second before the animation starts again.
const FINAL_HOLD: u16 = 300;
/// The palette's last entry, which lets the frame before show through.
const UNCHANGED: u8 = 255;

type Rgb = [u8; 3];

/// Stops with `Interrupted` if the watcher says to.
pub(super) fn write(
    out: &mut dyn io::Write,
    frames: usize,
    frames_a_second: f64,
    draw: &(dyn Fn(usize) -> Scene + Sync),
    watcher: Watcher,
) -> io::Result<()> {
    let delay = (100.0 / frames_a_second).round() as u16;
    let mut scene = draw(0);
    let mut shown = raster::pixels(&scene)?;
    let mut encoder =
        gif::Encoder::new(out, shown.width() as u16, shown.height() as u16, &[]).map_err(io::Error::other)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
    let mut held = changes(None, &shown).unwrap_or_default();
    held.delay = delay;

    let batch = 2 * rayon::current_num_threads();
    for first in (1..frames).step_by(batch) {
        if !watcher(first, frames) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let mut scenes = vec![scene];
        scenes.extend((first..frames.min(first + batch)).map(draw));
        let redraw = |pair: &[Scene]| (pair[0] != pair[1]).then(|| raster::pixels(&pair[1])).transpose();
        for pixels in scenes.par_windows(2).map(redraw).collect::<io::Result<Vec<_>>>()? {
            if let Some(pixels) = pixels
                && let Some(next) = changes(Some(&std::mem::replace(&mut shown, pixels)), &shown)
            {
                encoder.write_frame(&std::mem::replace(&mut held, next)).map_err(io::Error::other)?;
            }
            held.delay = held.delay.saturating_add(delay);
        }
        scene = scenes.swap_remove(scenes.len() - 1);
    }
    held.delay = held.delay.saturating_add(FINAL_HOLD);
    encoder.write_frame(&held).map_err(io::Error::other)?;
    encoder.into_inner().map(drop).map_err(io::Error::other)
}

/// The frame that turns `before` into `after`, unless they are the same.
fn changes(before: Option<&Pixmap>, after: &Pixmap) -> Option<gif::Frame<'static>> {
    let width = after.width() as usize;
    let (old, new) = (before.map(|before| before.data().as_chunks::<4>().0), after.data().as_chunks::<4>().0);
    let changed = (0..new.len()).filter(|&index| old.is_none_or(|old| old[index] != new[index]));
    let changed: Vec<(usize, usize, Rgb)> =
        changed.map(|index| (index % width, index / width, [new[index][0], new[index][1], new[index][2]])).collect();
    let (top, bottom) = (changed.first()?.1, changed.last()?.1);
    let (left, right) = (changed.iter().map(|pixel| pixel.0).min()?, changed.iter().map(|pixel| pixel.0).max()?);
    let (width, height) = (right - left + 1, bottom - top + 1);

    let (palette, indices) = palette(changed.iter().map(|pixel| pixel.2));
    let mut buffer = vec![UNCHANGED; width * height];
    for (x, y, color) in changed {
        buffer[(y - top) * width + x - left] = indices[&color];
    }
    Some(gif::Frame {
        left: left as u16,
        top: top as u16,
        width: width as u16,
        height: height as u16,
        palette: Some(palette),
        transparent: Some(UNCHANGED),
        buffer: Cow::Owned(buffer),
        ..gif::Frame::default()
    })
}

/// The commonest colours, and the nearest of them to each colour. A general quantizer would shift the flat fills,
/// which carry meaning, and leave patches where frames overlap; this only ever shifts the edges of shapes.
fn palette(pixels: impl Iterator<Item = Rgb>) -> (Vec<u8>, HashMap<Rgb, u8>) {
    let mut counts = HashMap::<Rgb, usize>::default();
    pixels.for_each(|color| *counts.entry(color).or_default() += 1);
    let mut colors: Vec<Rgb> = counts.keys().copied().collect();
    colors.sort_by_key(|color| (std::cmp::Reverse(counts[color]), *color));
    let kept = &colors[..colors.len().min(UNCHANGED.into())];
    let distance =
        |a: Rgb, b: Rgb| (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel])).pow(2)).sum::<u32>();
    let nearest = |color: Rgb| (0..kept.len()).min_by_key(|&index| distance(kept[index], color)).unwrap_or(0) as u8;
    let indices = colors.iter().map(|&color| (color, nearest(color))).collect();
    let mut palette = kept.concat();
    palette.resize(3 * 256, 0);
    (palette, indices)
}
