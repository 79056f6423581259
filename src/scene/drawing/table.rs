//! A table that makes only the rows on screen.

use crate::index::Subject;
use crate::scene::{Rect, Stroke, canvas::Canvas, point, run::Run, theme::*};

const ROW: f32 = 32.0;

pub(in crate::scene) struct Column {
    pub title: &'static str,
    pub numeric: bool,
}

pub(in crate::scene) const fn words(title: &'static str) -> Column {
    Column { title, numeric: false }
}

pub(in crate::scene) const fn numbers(title: &'static str) -> Column {
    Column { title, numeric: true }
}

pub(in crate::scene) struct Row {
    pub subject: Subject,
    /// One for each column. One more is a line of its own, under all but the first column.
    pub cells: Vec<String>,
    pub running: bool,
    pub failed: bool,
}

pub(in crate::scene) struct Table<'t> {
    pub columns: &'t [Column],
    pub rows: usize,
    /// Whether each row has a line under its cells.
    pub detailed: bool,
    /// The row to keep in sight.
    pub current: usize,
    /// Why there are no rows, if there are none.
    pub empty: &'t str,
}

impl Table<'_> {
    /// Each column gets what it needs, in coarse steps so that it seldom moves. If that is too much, the widest give way.
    fn widths(&self, canvas: &Canvas, rows: &[Row], total: f32) -> Vec<f32> {
        let needs = self.columns.iter().enumerate().map(|(nth, column)| {
            let cells = rows.iter().filter_map(|row| row.cells.get(nth)).map(String::as_str);
            let widest =
                cells.chain(column.title.split(' ')).map(|text| canvas.ink(SMALL).width(text)).fold(0.0, f32::max);
            let title = canvas.ink(SMALL).width(column.title) * 0.6;
            (widest.max(title) / SMALL).ceil() * SMALL + 2.0 * GAP
        });
        let needs: Vec<_> = needs.collect();
        let capped = |cap: f32| needs.iter().map(move |need| need.min(cap));
        let mut caps = (1..=total as usize / 8).rev().map(|steps| steps as f32 * GAP);
        let cap = caps.find(|&cap| capped(cap).sum::<f32>() <= total).unwrap_or(0.0);
        let spare = (total - capped(cap).sum::<f32>()) / needs.len() as f32;
        capped(cap).map(|width| width + spare).collect()
    }
    pub fn draw(&self, canvas: &mut Canvas, run: &Run, mut area: Rect, row: impl Fn(usize) -> Row) {
        if self.rows == 0 {
            return canvas.note(self.empty, area);
        }
        let (palette, head) = (canvas.palette, area.take_top(2.0 * LINE + GAP));
        let height = if self.detailed { ROW + LINE } else { ROW };
        let room = ((area.h - LINE - 4.0) / height) as usize;
        let first = canvas.scrolled((self.current + 2).saturating_sub(room), run.page.framing.scroll, self.rows, room);
        let last = (first + room).min(self.rows);
        let rows: Vec<_> = (first..last).map(row).collect();
        let widths = self.widths(canvas, &rows, area.w - MARGIN);
        let cells = |mut line: Rect| {
            line.take_left(MARGIN);
            self.columns
                .iter()
                .zip(&widths)
                .map(move |(column, &width)| (column, line.take_left(width).inset(GAP, 0.0)))
        };
        for (column, cell) in cells(head) {
            let style = if column.numeric { canvas.quiet(SMALL).right() } else { canvas.quiet(SMALL) };
            let lines = style.font.wrap(column.title, cell.w, 2).len() as f32;
            canvas.paragraph(column.title, &mut cell.inset(0.0, 4.0).take_bottom(lines * LINE + 0.1), style, 2);
        }
        canvas.line([head.at(0.0, 1.0), head.at(1.0, 1.0)], Stroke::new(OUTLINE, palette.ink));

        for Row { subject, cells: texts, running, failed } in rows {
            let line = area.take_top(height);
            if running || failed {
                canvas.fill(line.inset(0.0, 1.0), 4.0, if failed { palette.dead } else { palette.highlight });
            }
            if failed {
                canvas.lost(Rect::around(point(line.x + SMALL, line.center().y), SMALL, SMALL));
            }
            canvas.line([line.at(0.0, 1.0), line.at(1.0, 1.0)], Stroke::new(HAIRLINE, palette.rule));
            if let Some(detail) = texts.get(self.columns.len()) {
                let mut under = line.moved(0.0, -4.0).take_bottom(LINE);
                under.take_left(MARGIN + widths[0] + GAP);
                canvas.text(detail, under, canvas.quiet(SMALL));
            }
            for ((column, cell), text) in cells(Rect { h: ROW, ..line }).zip(&texts) {
                canvas.text(text, cell, if column.numeric { canvas.ink(SMALL).right() } else { canvas.ink(SMALL) });
            }
            run.ring(canvas, line.inset(2.0, 3.0), 4.0, |it| it.subject == subject);
            let named = self.columns.iter().zip(&texts).filter(|(_, text)| !text.is_empty());
            let label: Vec<_> = named.map(|(column, text)| format!("{} {text}", column.title)).collect();
            run.target(canvas, line, subject, label.join(", "));
        }
        if self.rows > room {
            let place = format!("rows {} to {last} of {}", first + 1, crate::scene::numbers::grouped(self.rows as u64));
            canvas.text(&place, area.take_top(LINE + 4.0), canvas.quiet(SMALL).right());
        }
    }
}
