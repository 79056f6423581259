//! A table that makes only the rows on screen.

use super::{Rect, Stroke, canvas::Canvas, point, run::Run, theme::*};
use crate::replay::story::Subject;

const ROW: f32 = 32.0;

pub(super) struct Column {
    pub title: &'static str,
    /// Its share of the width, against the others'.
    pub weight: f32,
    pub numeric: bool,
}

pub(super) const fn words(title: &'static str, weight: f32) -> Column {
    Column { title, weight, numeric: false }
}

pub(super) const fn numbers(title: &'static str, weight: f32) -> Column {
    Column { title, weight, numeric: true }
}

pub(super) struct Row {
    pub subject: Subject,
    pub cells: Vec<String>,
    pub running: bool,
    pub failed: bool,
}

pub(super) struct Table<'t> {
    pub columns: &'t [Column],
    pub rows: usize,
    /// The row to keep in sight.
    pub current: usize,
    /// Why there are no rows, if there are none.
    pub empty: &'t str,
}

impl Table<'_> {
    pub fn draw(&self, canvas: &mut Canvas, run: &Run, mut area: Rect, row: impl Fn(usize) -> Row) {
        if self.rows == 0 {
            return canvas.note(self.empty, area);
        }
        let (palette, total) = (canvas.palette, self.columns.iter().map(|column| column.weight).sum::<f32>());
        let cells = |mut line: Rect| {
            line.take_left(MARGIN);
            let unit = line.w / total;
            self.columns.iter().map(move |column| (column, line.take_left(column.weight * unit).inset(GAP, 0.0)))
        };
        let head = area.take_top(2.0 * LINE + GAP);
        for (column, cell) in cells(head) {
            let style = if column.numeric { canvas.quiet(SMALL).right() } else { canvas.quiet(SMALL) };
            let lines = style.font.wrap(column.title, cell.w, 2).len() as f32;
            canvas.paragraph(column.title, &mut cell.inset(0.0, 4.0).take_bottom(lines * LINE + 0.1), style, 2);
        }
        canvas.line([head.at(0.0, 1.0), head.at(1.0, 1.0)], Stroke::new(OUTLINE, palette.ink));

        let room = ((area.h - LINE - 4.0) / ROW) as usize;
        let first = canvas.scrolled((self.current + 2).saturating_sub(room), run.page.scroll, self.rows, room);
        let last = (first + room).min(self.rows);
        for Row { subject, cells: texts, running, failed } in (first..last).map(row) {
            let line = area.take_top(ROW);
            if running || failed {
                canvas.fill(line.inset(0.0, 1.0), 4.0, if failed { palette.dead } else { palette.highlight });
            }
            if failed {
                canvas.lost(Rect::around(point(line.x + SMALL, line.center().y), SMALL, SMALL));
            }
            canvas.line([line.at(0.0, 1.0), line.at(1.0, 1.0)], Stroke::new(HAIRLINE, palette.rule));
            for ((column, cell), text) in cells(line).zip(&texts) {
                canvas.text(text, cell, if column.numeric { canvas.ink(SMALL).right() } else { canvas.ink(SMALL) });
            }
            run.ring(canvas, line.inset(2.0, 3.0), 4.0, |it| it.subject == subject);
            let named = self.columns.iter().zip(&texts).filter(|(_, text)| !text.is_empty());
            let label: Vec<_> = named.map(|(column, text)| format!("{} {text}", column.title)).collect();
            run.target(canvas, line, subject, label.join(", "));
        }
        if self.rows > room {
            let place = format!("rows {} to {last} of {}", first + 1, super::numbers::grouped(self.rows as u64));
            canvas.text(&place, area.take_top(LINE + 4.0), canvas.quiet(SMALL).right());
        }
    }
}
