//! No text is too small, cut off, covered by other text or too faint, whatever is drawn.

use rddlab::scene::{Framing, Header, Rect, Scene, Shape, Size, Theme, View, rect, theme};

use crate::shows::{Show, gallery};

/// What is wrong with a picture whose text must be at least `floor` pixels high.
pub fn flaws(scene: &Scene, floor: f32) -> Vec<String> {
    let page = rect(0.0, 0.0, scene.size.width, scene.size.height);
    // A pane cuts what it holds, and has a scroll bar to say so.
    let (mut clip, mut texts, mut flaws) = (None, Vec::new(), Vec::new());
    let mut fills = vec![(page, scene.background)];
    for shape in &scene.shapes {
        let cut = move |place: Rect| clip.map_or(place, |pane| place.within(pane));
        match shape {
            Shape::Clip(pane) => clip = *pane,
            Shape::Rect { rect, fill: Some(fill), .. } if fill.0[3] == 255 => fills.push((cut(*rect), *fill)),
            Shape::Text(text) => {
                let bounds = cut(text.bounds());
                let under = fills.iter().rfind(|(place, _)| place.contains(bounds.center()));
                texts.push((text, bounds, under.map_or(scene.background, |(_, fill)| *fill)));
            }
            _ => {}
        }
    }
    texts.retain(|(_, bounds, _)| bounds.w > 0.1 && bounds.h > 0.1);
    for (index, &(text, bounds, backdrop)) in texts.iter().enumerate() {
        let words = &text.text;
        if text.font.size < floor - 0.01 {
            flaws.push(format!("{words:?} is only {} high", text.font.size));
        }
        if !page.contains(bounds.at(0.0, 0.0)) || !page.contains(bounds.at(1.0, 1.0)) {
            flaws.push(format!("{words:?} leaves the page at {bounds:?}"));
        }
        if words.chars().any(char::is_control) {
            flaws.push(format!("{words:?} holds a control character"));
        }
        let covered = texts[..index].iter().filter(|(_, other, _)| other.overlaps(bounds.inset(0.05, 0.05)));
        flaws.extend(covered.map(|(other, ..)| format!("{words:?} overlaps {:?} at {bounds:?}", other.text)));
        let contrast = text.color.contrast(backdrop);
        if contrast < 4.5 {
            flaws.push(format!("{words:?} has a contrast of {contrast}"));
        }
    }
    flaws
}

/// Pictures and the space between the window's bars, each with the least height of its text in pixels.
const PAGES: [(Header, Size, f32); 7] = [
    (Header::Full, Size::new(1280.0, 720.0), 16.0),
    (Header::Window, Size::new(1280.0, 608.0), 16.0),
    (Header::Window, Size::new(390.0, 636.0), 14.0),
    (Header::Full, Size::new(1920.0, 1080.0), 24.0),
    (Header::Window, Size::new(1024.0, 656.0), 16.0),
    (Header::Window, Size::new(784.0, 500.0), 14.0),
    (Header::Bare, Size::new(2560.0, 1080.0), 24.0),
];

fn check(name: &str, show: &Show, view: View, step: usize, select: bool) -> Vec<String> {
    let cue = show.cue((step as f64 / 6.0).min(1.0));
    let ((header, size, floor), theme) = (PAGES[(step + view as usize) % PAGES.len()], Theme::ALL[step % 2]);
    let framing =
        Framing { header, size, theme, unfolded: step % 3 == 2, code: select && step % 4 == 1, ..view.into() };
    let draw = |selection| show.draw_with(&cue, view, |page| page.framing = Framing { selection, ..framing.clone() });
    let mut scene = draw(None);
    if select && !scene.targets.is_empty() {
        scene = draw(Some(scene.targets[step * 7919 % scene.targets.len()].selection));
    }
    let flaws = flaws(&scene, floor).into_iter().take(2);
    flaws.map(|flaw| format!("{name}, {view}, step {step}, {size:?}: {flaw}")).collect()
}

fn check_gallery(select: bool) {
    let mut found = Vec::new();
    for (name, show) in gallery() {
        for view in View::ALL {
            found.extend((0..=6).flat_map(|step| check(name, show, view, step, select)));
        }
    }
    assert!(found.is_empty(), "{} flaws:\n{}", found.len(), found[..found.len().min(40)].join("\n"));
}

#[test]
fn every_view_of_every_run_can_be_read_at_every_size() {
    check_gallery(false);
}

#[test]
fn every_view_can_be_read_beside_the_inspector_and_the_code() {
    check_gallery(true);
}

#[test]
fn text_and_outlines_have_their_contrast_in_both_themes() {
    for palette in Theme::ALL.map(Theme::palette) {
        for back in [palette.page, palette.panel, palette.highlight, palette.dead] {
            assert!(palette.ink.contrast(back) >= 4.5 && palette.quiet.contrast(back) >= 4.5, "{back:?}");
        }
        for mark in palette.series.into_iter().chain([palette.line, palette.edge]) {
            assert!(mark.contrast(palette.page) >= 3.0, "{mark:?}");
        }
    }
    for fill in [theme::COMPUTE, theme::MEMORY, theme::DISK, theme::NETWORK, theme::LOST, theme::OVERHEAD] {
        assert!(fill.ink().contrast(fill) >= 4.5, "{fill:?}");
    }
}
