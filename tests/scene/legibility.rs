//! No text is too small, cut off, covered by other text or too faint, whatever is drawn.

use rddlab::{
    index::Selection,
    scene::{Color, Scene, Shape, Size, Theme, View, rect, theme},
};

use crate::shows::{Show, gallery};

/// What is wrong with a picture that was laid out for `room`.
pub fn flaws(scene: &Scene, room: theme::Room) -> Vec<String> {
    let Size { width, height } = scene.size;
    let floor = theme::SMALL * room.scale(scene.size) - 0.01;
    let page = rect(0.0, 0.0, width, height);
    let texts: Vec<_> = scene.texts().map(|text| (text, text.bounds())).collect();
    let mut flaws = Vec::new();
    for (index, &(text, bounds)) in texts.iter().enumerate() {
        let words = &text.text;
        if text.font.size < floor {
            flaws.push(format!("{words:?} is only {} high", text.font.size));
        }
        if !page.contains(bounds.at(0.0, 0.0)) || !page.contains(bounds.at(1.0, 1.0)) {
            flaws.push(format!("{words:?} leaves the page at {bounds:?}"));
        }
        if words.chars().any(char::is_control) {
            flaws.push(format!("{words:?} holds a control character"));
        }
        let covered = texts[..index].iter().filter(|(_, other)| other.overlaps(bounds.inset(0.05, 0.05)));
        flaws.extend(covered.map(|(other, _)| format!("{words:?} overlaps {:?} at {bounds:?}", other.text)));
        let contrast = text.color.contrast(backdrop(scene, bounds.center()));
        if contrast < 4.5 {
            flaws.push(format!("{words:?} has a contrast of {contrast}"));
        }
    }
    flaws
}

fn backdrop(scene: &Scene, at: rddlab::scene::Point) -> Color {
    let under = scene.shapes.iter().rev().find_map(|shape| match shape {
        Shape::Rect { rect, fill: Some(fill), .. } if fill.0[3] == 255 && rect.contains(at) => Some(*fill),
        _ => None,
    });
    under.unwrap_or(scene.background)
}

const SIZES: [Size; 7] = [
    Size::new(784.0, 672.0),
    Size::new(1280.0, 720.0),
    Size::new(1280.0, 672.0),
    Size::new(1280.0, 632.0),
    Size::new(1920.0, 1080.0),
    Size::new(1024.0, 768.0),
    Size::new(2560.0, 1080.0),
];

fn check(name: &str, show: &Show, view: View, step: usize, select: bool) -> Vec<String> {
    let cue = show.cue((step as f64 / 6.0).min(1.0));
    let (size, theme) = (SIZES[(step + view as usize) % SIZES.len()], Theme::ALL[step % 2]);
    let draw = |selection: Option<Selection>| {
        show.draw_with(&cue, view, |page| {
            (page.framing.size, page.framing.theme, page.framing.selection, page.framing.unfolded) =
                (size, theme, selection, step % 3 == 2);
        })
    };
    let mut scene = draw(None);
    if select && !scene.targets.is_empty() {
        scene = draw(Some(scene.targets[step * 7919 % scene.targets.len()].selection));
    }
    let flaws =
        flaws(&scene, if scene.inspector.is_some() { theme::INSPECTED_PAGE } else { theme::PAGE }).into_iter().take(2);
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
fn every_view_can_be_read_beside_the_inspector() {
    check_gallery(true);
}

#[test]
fn no_text_shrinks_at_the_size_of_a_projector_or_beside_a_drawer() {
    assert_eq!(theme::INSPECTED_PAGE.scale(Size::new(1280.0, 672.0)), 1.0);
    assert_eq!(theme::PAGE.scale(Size::new(1280.0, 632.0)), 1.0);
    assert_eq!(theme::PAGE.scale(Size::new(900.0, 672.0)), 1.0);
    assert_eq!(theme::PAGE.scale(Size::new(1920.0, 1080.0)), 1.5);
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
