//! Reads the Data view back from its shapes alone, as a viewer would. `tests/properties` uses it too.

use rddlab::{
    index::Subject,
    scene::{Point, Rect, Scene, Shape, Theme, theme},
    trace::RecordId,
    units::NodeId,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    pub id: RecordId,
    pub rect: Rect,
    /// The row that it is in. The driver's have none.
    pub node: Option<NodeId>,
    /// As written in its box.
    pub text: String,
    pub is_lost: bool,
    pub is_kept: bool,
    pub is_hatched: bool,
    pub is_lit: bool,
}

/// The records of one run, in the light theme.
pub fn records(scene: &Scene, run: usize) -> Vec<Drawn> {
    let targets = || scene.targets.iter().filter(|target| target.selection.run == run);
    let drawn = targets().filter_map(|target| {
        let (Subject::Record(id), rect) = (target.selection.subject, target.rect) else { return None };
        let node = targets().find_map(|row| match row.selection.subject {
            Subject::Node(node) if row.rect.contains(rect.center()) => Some(node),
            _ => None,
        });
        let text = scene.texts().find(|text| rect.contains(text.bounds().center()));
        let under = |wanted: &dyn Fn(&Shape) -> Option<Rect>| {
            scene.shapes.iter().filter_map(wanted).any(|shape| shape.contains(rect.center()))
        };
        Some(Drawn {
            id,
            rect,
            node,
            text: text.map(|text| text.text.clone()).unwrap_or_default(),
            is_lost: text.is_some_and(|text| text.color == Theme::Light.palette().alarm),
            is_kept: under(&|shape| match shape {
                Shape::Rect { rect, stroke: Some(it), .. } if [theme::DISK, theme::MEMORY].contains(&it.color) => {
                    Some(*rect)
                }
                _ => None,
            }),
            is_hatched: under(&|shape| if let Shape::Hatch(hatch) = shape { Some(hatch.rect) } else { None }),
            is_lit: under(&|shape| match shape {
                Shape::Rect { rect, fill: Some(theme::SELECTED), .. } => Some(*rect),
                _ => None,
            }),
        })
    });
    drawn.collect()
}

/// Every solid line.
pub fn lines(scene: &Scene) -> impl Iterator<Item = &[Point]> {
    scene.shapes.iter().filter_map(|shape| match shape {
        Shape::Line { points, stroke } if stroke.dash.is_none() && points.len() > 1 => Some(&points[..]),
        _ => None,
    })
}

/// The lines that run from one record to another.
pub fn links<'a>(scene: &Scene, records: &'a [Drawn]) -> Vec<(&'a Drawn, &'a Drawn)> {
    let at = |end: Point, side| records.iter().find(|record| record.rect.at(side, 0.5).distance(end) < 0.05);
    lines(scene).filter_map(|points| at(points[0], 1.0).zip(at(points[points.len() - 1], 0.0))).collect()
}
