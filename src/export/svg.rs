//! A display list as SVG text.

use std::fmt::{self, Display, Formatter};

use crate::scene::{Align, Color, Face, Point, Scene, Shape, Stroke, Text};

/// Text stays text, in the embedded font's name with the reader's own fonts behind it.
pub fn svg(scene: &Scene) -> String {
    fmt::from_fn(|f| {
        let (width, height) = (scene.size.width.round(), scene.size.height.round());
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}""#)?;
        write!(f, r#" viewBox="0 0 {width} {height}" role="img" xml:space="preserve" stroke-linejoin="round""#)?;
        writeln!(f, r#" style="font-optical-sizing:none;font-variant-ligatures:none">"#)?;
        writeln!(f, "<title>{}</title>", escaped(&scene.description))?;
        writeln!(f, r#"<rect width="{width}" height="{height}"{}/>"#, paint(Some(scene.background), None))?;
        scene.shapes.iter().try_for_each(|shape| write_shape(f, shape))?;
        writeln!(f, "</svg>")
    })
    .to_string()
}

fn write_shape(f: &mut Formatter, shape: &Shape) -> fmt::Result {
    match shape {
        Shape::Rect { rect, radius, fill, stroke } => {
            let [x, y, w, h] = [rect.x, rect.y, rect.w.max(0.0), rect.h.max(0.0)].map(rounded);
            let (radius, paint) = (rounded(radius.min(w.min(h) / 2.0)), paint(*fill, *stroke));
            writeln!(f, r#"<rect x="{x}" y="{y}" width="{w}" height="{h}" rx="{radius}"{paint}/>"#)
        }
        Shape::Circle { center, radius, fill, stroke } => {
            let [x, y, radius] = [center.x, center.y, *radius].map(rounded);
            writeln!(f, r#"<circle cx="{x}" cy="{y}" r="{radius}"{}/>"#, paint(*fill, *stroke))
        }
        Shape::Line { points, stroke } => writeln!(f, r#"<path d="{}"{}/>"#, path(points), paint(None, Some(*stroke))),
        Shape::Polygon { points, fill } => writeln!(f, r#"<path d="{}Z"{}/>"#, path(points), paint(Some(*fill), None)),
        Shape::Hatch(hatch) => {
            f.write_str(r#"<path d=""#)?;
            hatch.lines().try_for_each(|line| path(&line).fmt(f))?;
            writeln!(f, r#""{}/>"#, paint(None, Some(hatch.stroke)))
        }
        // A nested picture clips with no id, which could clash with that of another picture on the same page.
        Shape::Clip(Some(rect)) => {
            let [x, y, w, h] = [rect.x, rect.y, rect.w, rect.h].map(rounded);
            writeln!(f, r#"<svg x="{x}" y="{y}" width="{w}" height="{h}" viewBox="{x} {y} {w} {h}">"#)
        }
        Shape::Clip(None) => writeln!(f, "</svg>"),
        Shape::Text(Text { text, at, align, font, color }) => {
            let anchor = match align {
                Align::Left => "start",
                Align::Center => "middle",
                Align::Right => "end",
            };
            let others = if font.face == Face::Mono { "Consolas, monospace" } else { "Inter, Arial, sans-serif" };
            let [x, y, size] = [at.x, at.y, font.size].map(rounded);
            let (family, weight) = (font.face.family(), font.face.weight());
            write!(f, r#"<text x="{x}" y="{y}" text-anchor="{anchor}" font-family="'{family}', {others}""#)?;
            write!(f, r#" font-size="{size}" font-weight="{weight}"{}>"#, paint(Some(*color), None))?;
            writeln!(f, "{}</text>", escaped(text))
        }
    }
}

fn rounded(number: f32) -> f32 {
    if number.is_finite() { (number * 100.0).round() / 100.0 } else { 0.0 }
}

fn path(points: &[Point]) -> impl Display {
    fmt::from_fn(move |f| {
        points.iter().enumerate().try_for_each(|(index, point)| {
            write!(f, "{}{} {}", if index == 0 { 'M' } else { 'L' }, rounded(point.x), rounded(point.y))
        })
    })
}

/// The attributes of a fill and a stroke.
fn paint(fill: Option<Color>, stroke: Option<Stroke>) -> impl Display {
    fn color(f: &mut Formatter, role: &str, Color([r, g, b, a]): Color) -> fmt::Result {
        write!(f, r##" {role}="#{r:02x}{g:02x}{b:02x}""##)?;
        if a < 255 { write!(f, r#" {role}-opacity="{}""#, rounded(f32::from(a) / 255.0)) } else { Ok(()) }
    }
    fmt::from_fn(move |f| {
        match fill {
            Some(fill) => color(f, "fill", fill)?,
            None => f.write_str(r#" fill="none""#)?,
        }
        let Some(stroke) = stroke else { return Ok(()) };
        color(f, "stroke", stroke.color)?;
        write!(f, r#" stroke-width="{}""#, rounded(stroke.width))?;
        stroke.dash.map_or(Ok(()), |dash| write!(f, r#" stroke-dasharray="{}""#, rounded(dash)))
    })
}

/// Keeps a user's text from being read as markup, and leaves out what XML cannot hold.
fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => f.write_str(" "),
            _ => character.fmt(f),
        })
    })
}
