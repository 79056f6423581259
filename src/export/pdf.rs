//! A scene as one page of vector PDF. Text is drawn as outlines, so the page needs no fonts and matches the PNG.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use flate2::{Compression, write::ZlibEncoder};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, TextStr, types::LineJoinStyle};
use resvg::{
    tiny_skia::{self, PathSegment, Point, Transform},
    usvg::{Group, Node, Paint, Path},
};

use super::raster;
use crate::scene::Scene;

/// A picture of 1280x720 becomes a slide of 13.33 by 7.5 inches.
const POINTS_A_PIXEL: f32 = 0.75;

pub(super) fn pdf(scene: &Scene) -> io::Result<Vec<u8>> {
    let [width, height] = [scene.size.width, scene.size.height].map(|side| side * POINTS_A_PIXEL);
    let mut painter = Painter { content: Content::new(), opacities: BTreeSet::new() };
    painter.content.transform([POINTS_A_PIXEL, 0.0, 0.0, -POINTS_A_PIXEL, 0.0, height]);
    painter.content.set_line_join(LineJoinStyle::RoundJoin);
    painter.group(raster::tree(scene)?.root());
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::default());
    packed.write_all(&painter.content.finish())?;

    let (mut pdf, [catalog, pages, page, content, info]) = (Pdf::new(), [1, 2, 3, 4, 5].map(Ref::new));
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    pdf.document_info(info).title(TextStr(&scene.description));
    pdf.stream(content, &packed.finish()?).filter(Filter::FlateDecode);
    let state = |opacity: u8| Ref::new(6 + i32::from(opacity));
    for &opacity in &painter.opacities {
        pdf.ext_graphics(state(opacity)).stroking_alpha(share(opacity)).non_stroking_alpha(share(opacity));
    }
    let mut page = pdf.page(page);
    page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(content);
    let names = Vec::from_iter(painter.opacities.iter().map(|&opacity| (name(opacity), state(opacity))));
    page.resources().ext_g_states().pairs(names.iter().map(|(name, state)| (Name(name.as_bytes()), *state)));
    page.finish();
    Ok(pdf.finish())
}

fn name(opacity: u8) -> String {
    format!("opacity{opacity}")
}

fn share(channel: u8) -> f32 {
    f32::from(channel) / 255.0
}

struct Painter {
    content: Content,
    /// Each needs an entry among the page's resources.
    opacities: BTreeSet<u8>,
}

impl Painter {
    fn group(&mut self, group: &Group) {
        let Transform { sx, ky, kx, sy, tx, ty } = group.transform();
        self.content.save_state().transform([sx, ky, kx, sy, tx, ty]);
        // A scene clips only to rectangles.
        if let Some(clip) = group.clip_path().and_then(|clip| clip.root().bounding_box()) {
            self.content.rect(clip.x(), clip.y(), clip.width(), clip.height()).clip_nonzero().end_path();
        }
        for child in group.children() {
            match child {
                Node::Group(group) => self.group(group),
                Node::Text(text) => self.group(text.flattened()),
                Node::Path(path) => self.path(path),
                Node::Image(_) => {}
            }
        }
        self.content.restore_state();
    }

    fn path(&mut self, path: &Path) {
        if let Some(fill) = path.fill() {
            let [red, green, blue] = self.paint(fill.paint(), fill.opacity().to_u8());
            self.content.set_fill_rgb(red, green, blue);
            self.outline(path.data()).fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = self.paint(stroke.paint(), stroke.opacity().to_u8());
            self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width().get());
            self.content.set_dash_pattern(stroke.dasharray().unwrap_or_default().iter().copied(), 0.0);
            self.outline(path.data()).stroke();
        }
    }

    /// Sets the opacity, and gives the colour. A scene has no gradients.
    fn paint(&mut self, paint: &Paint, opacity: u8) -> [f32; 3] {
        self.opacities.insert(opacity);
        self.content.set_parameters(Name(name(opacity).as_bytes()));
        if let Paint::Color(color) = paint { [color.red, color.green, color.blue].map(share) } else { [0.0; 3] }
    }

    fn outline(&mut self, path: &tiny_skia::Path) -> &mut Content {
        let mut last = Point::zero();
        for segment in path.segments() {
            match segment {
                PathSegment::MoveTo(to) => self.content.move_to(to.x, to.y),
                PathSegment::LineTo(to) => self.content.line_to(to.x, to.y),
                // PDF has only cubic curves.
                PathSegment::QuadTo(control, to) => {
                    let near = |end: f32, control: f32| (end + 2.0 * control) / 3.0;
                    let [x1, y1] = [near(last.x, control.x), near(last.y, control.y)];
                    self.content.cubic_to(x1, y1, near(to.x, control.x), near(to.y, control.y), to.x, to.y)
                }
                PathSegment::CubicTo(one, two, to) => self.content.cubic_to(one.x, one.y, two.x, two.y, to.x, to.y),
                PathSegment::Close => self.content.close_path(),
            };
            if let PathSegment::MoveTo(to)
            | PathSegment::LineTo(to)
            | PathSegment::QuadTo(_, to)
            | PathSegment::CubicTo(.., to) = segment
            {
                last = to;
            }
        }
        &mut self.content
    }
}
