//! A drawing that may be larger than its place on the page, and so pans and zooms.

use crate::scene::{Point, Rect, Size, point, rect};

/// The most that a drawing is enlarged.
const MOST_ZOOM: f32 = 3.0;

/// Where the user has moved a drawing. What is not set is left to the view.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Camera {
    /// The point of the drawing that is in the middle of its pane.
    pub center: Option<Point>,
    pub zoom: Option<f32>,
}

/// The one mapping between a drawing's own units and the page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pane {
    /// Its place on the page.
    pub rect: Rect,
    /// The whole drawing, which starts at (0, 0).
    pub content: Size,
    pub center: Point,
    pub zoom: f32,
    /// Page units for each unit of the drawing.
    pub scale: f32,
}

impl Pane {
    /// Until the user moves it, the drawing is shown at `zoom`, with `focus` as near the middle as its edges allow.
    /// Along a side on which all of it fits, it is centred.
    pub fn new(rect: Rect, content: Size, focus: Point, zoom: f32, camera: Camera) -> Self {
        let least = Self::fitting(rect, content).min(zoom);
        let zoom = camera.zoom.unwrap_or(zoom).min(MOST_ZOOM).max(least).max(f32::EPSILON);
        let within = |wanted: f32, room: f32, whole: f32| {
            let half = (room / zoom).min(whole) / 2.0;
            wanted.min(whole - half).max(half)
        };
        let wanted = camera.center.unwrap_or(focus);
        let center = point(within(wanted.x, rect.w, content.width), within(wanted.y, rect.h, content.height));
        Self { rect, content, center, zoom, scale: zoom }
    }

    /// The zoom at which all of `content` is in sight, and at most 1.
    pub fn fitting(rect: Rect, content: Size) -> f32 {
        (rect.w / content.width).min(rect.h / content.height).min(1.0)
    }

    /// The part of the drawing that is in sight.
    pub fn visible(&self) -> Rect {
        Rect::around(self.center, self.rect.w / self.scale, self.rect.h / self.scale)
    }

    /// Where on the page a part of the drawing is.
    pub fn place(&self, part: Rect) -> Rect {
        let origin = self.origin();
        let scale = self.scale;
        rect(origin.x + part.x * scale, origin.y + part.y * scale, part.w * scale, part.h * scale)
    }

    /// Whether there is more beside what is in sight, or else above or below it.
    pub fn can_move(&self, sideways: bool) -> bool {
        let seen = self.visible();
        if sideways { seen.w + 0.5 < self.content.width } else { seen.h + 0.5 < self.content.height }
    }

    /// The camera after the drawing is dragged by so much of the page.
    pub fn dragged(&self, right: f32, down: f32) -> Camera {
        Camera { center: Some(self.center.moved(-right / self.scale, -down / self.scale)), zoom: Some(self.zoom) }
    }

    /// The same for a turn of the wheel, which goes sideways if the drawing's whole height is in sight.
    pub fn scrolled(&self, right: f32, down: f32) -> Camera {
        if self.can_move(false) { self.dragged(right, down) } else { self.dragged(right + down, 0.0) }
    }

    /// The camera after zooming by `factor`, with what is at `fixed` on the page staying there.
    pub fn zoomed(&self, factor: f32, fixed: Point) -> Camera {
        let factor = factor.min(MOST_ZOOM / self.zoom);
        let (middle, share) = (self.rect.center(), (1.0 - 1.0 / factor) / self.scale);
        let center = self.center.moved((fixed.x - middle.x) * share, (fixed.y - middle.y) * share);
        Camera { center: Some(center), zoom: Some(self.zoom * factor) }
    }

    /// A bar along each side that has more beyond it: all of its track, and the part that stands for what is in sight.
    pub fn scrollbars(&self) -> impl Iterator<Item = [Rect; 2]> {
        const WIDTH: f32 = 5.0;
        let (Rect { x, y, w, h }, seen, Size { width, height }) = (self.rect, self.visible(), self.content);
        let across = self.can_move(true).then(|| {
            let thumb = rect(x + w * seen.x / width, y + h - WIDTH, (w * seen.w / width).max(WIDTH), WIDTH);
            [Rect { x, w, ..thumb }, thumb]
        });
        let down = self.can_move(false).then(|| {
            let thumb = rect(x + w - WIDTH, y + h * seen.y / height, WIDTH, (h * seen.h / height).max(WIDTH));
            [Rect { y, h, ..thumb }, thumb]
        });
        across.into_iter().chain(down)
    }

    pub(super) fn origin(&self) -> Point {
        self.rect.center().moved(-self.center.x * self.scale, -self.center.y * self.scale)
    }
}
