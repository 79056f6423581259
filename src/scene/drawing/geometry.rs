//! Points and rectangles. The origin is at the top left, and y grows downwards.

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

pub const fn point(x: f32, y: f32) -> Point {
    Point { x, y }
}

impl Point {
    pub fn moved(self, right: f32, down: f32) -> Self {
        point(self.x + right, self.y + down)
    }

    /// The point that lies the share `t` of the way to `other`.
    pub fn towards(self, other: Self, t: f32) -> Self {
        point(self.x + (other.x - self.x) * t, self.y + (other.y - self.y) * t)
    }

    pub fn distance(self, other: Self) -> f32 {
        (other.x - self.x).hypot(other.y - self.y)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Size {
    pub width: f32,
    pub height: f32,
}

impl Size {
    pub const fn new(width: f32, height: f32) -> Self {
        Self { width, height }
    }
}

/// Its width and height are never negative.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

pub fn rect(x: f32, y: f32, w: f32, h: f32) -> Rect {
    Rect { x, y, w: w.max(0.0), h: h.max(0.0) }
}

impl Rect {
    pub fn around(center: Point, w: f32, h: f32) -> Self {
        rect(center.x - w / 2.0, center.y - h / 2.0, w, h)
    }

    pub fn right(self) -> f32 {
        self.x + self.w
    }

    pub fn bottom(self) -> f32 {
        self.y + self.h
    }

    pub fn center(self) -> Point {
        self.at(0.5, 0.5)
    }

    /// The point at these shares of its width and height.
    pub fn at(self, across: f32, down: f32) -> Point {
        point(self.x + self.w * across, self.y + self.h * down)
    }

    pub fn contains(self, p: Point) -> bool {
        (self.x..=self.right()).contains(&p.x) && (self.y..=self.bottom()).contains(&p.y)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    /// The part that both cover, which may be empty.
    pub fn within(self, other: Self) -> Self {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        rect(x, y, self.right().min(other.right()) - x, self.bottom().min(other.bottom()) - y)
    }

    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        rect(x, y, self.right().max(other.right()) - x, self.bottom().max(other.bottom()) - y)
    }

    /// Smaller by these margins on each side, or larger if they are negative.
    pub fn inset(self, across: f32, down: f32) -> Self {
        Self::around(self.center(), self.w - 2.0 * across, self.h - 2.0 * down)
    }

    pub fn moved(self, right: f32, down: f32) -> Self {
        Self { x: self.x + right, y: self.y + down, ..self }
    }

    /// Cuts a strip off the top and returns it. The other three sides work alike.
    pub fn take_top(&mut self, height: f32) -> Self {
        let strip = rect(self.x, self.y, self.w, height.min(self.h));
        *self = rect(self.x, strip.bottom(), self.w, self.h - strip.h);
        strip
    }

    pub fn take_bottom(&mut self, height: f32) -> Self {
        let rest = self.take_top(self.h - height);
        std::mem::replace(self, rest)
    }

    pub fn take_left(&mut self, width: f32) -> Self {
        let strip = rect(self.x, self.y, width.min(self.w), self.h);
        *self = rect(strip.right(), self.y, self.w - strip.w, self.h);
        strip
    }

    pub fn take_right(&mut self, width: f32) -> Self {
        let rest = self.take_left(self.w - width);
        std::mem::replace(self, rest)
    }

    /// One of `count` equal rows with `gap` between them.
    pub fn row(self, index: usize, count: usize, gap: f32) -> Self {
        let pitch = (self.h + gap) / count.max(1) as f32;
        rect(self.x, self.y + pitch * index as f32, self.w, pitch - gap)
    }

    pub fn column(self, index: usize, count: usize, gap: f32) -> Self {
        let pitch = (self.w + gap) / count.max(1) as f32;
        rect(self.x + pitch * index as f32, self.y, pitch - gap, self.h)
    }
}

/// A cubic Bézier curve.
#[derive(Clone, Copy, Debug)]
pub struct Curve(pub [Point; 4]);

impl Curve {
    /// Leaves and arrives level.
    pub fn level(from: Point, to: Point) -> Self {
        let middle = (from.x + to.x) / 2.0;
        Self([from, point(middle, from.y), point(middle, to.y), to])
    }

    pub fn at(&self, t: f32) -> Point {
        let [a, b, c, d] = self.0;
        let (ab, bc, cd) = (a.towards(b, t), b.towards(c, t), c.towards(d, t));
        ab.towards(bc, t).towards(bc.towards(cd, t), t)
    }

    pub fn points(&self) -> Vec<Point> {
        let level = self.0.iter().all(|p| p.y == self.0[0].y);
        let steps = if level { 1 } else { 14 };
        (0..=steps).map(|step| self.at(step as f32 / steps as f32)).collect()
    }
}
