//! A text box for Python and TOML: line numbers, quiet comments, spaces for Tab, and the indent kept on Enter.

use egui::{
    Align2, Event, FontId, Frame, Id, Key, Margin, Rect, ScrollArea, Shape, TextBuffer, TextEdit, TextFormat, Ui, Vec2,
    pos2, text::LayoutJob,
};

use crate::{
    scene::{Palette, Theme},
    ui::style::{CODE, color},
};

const GUTTER: i8 = 40;
const INDENT: &str = "    ";

pub(super) struct TextBox<'a> {
    pub id: Id,
    pub name: &'a str,
    pub first_line: u32,
    /// The line to pick out.
    pub marked: Option<u32>,
    pub theme: Theme,
}

impl TextBox<'_> {
    pub fn frame(&self) -> Frame {
        let palette = self.theme.palette();
        Frame::NONE.fill(color(palette.page)).stroke((1.0, color(palette.line))).corner_radius(4).inner_margin(2)
    }

    /// As [`Self::show`], in all the room that is left.
    pub fn fill(&self, ui: &mut Ui, text: &str) -> Option<String> {
        let shown = self.frame().show(ui, |ui| {
            let (room, scrolled) = (ui.available_size(), ScrollArea::vertical().id_salt(self.id.with(self.name)));
            scrolled.auto_shrink(false).show(ui, |ui| self.show(ui, text, room)).inner
        });
        shown.inner
    }

    /// Gives the new text if it was changed.
    pub fn show(&self, ui: &mut Ui, text: &str, least: Vec2) -> Option<String> {
        let (id, palette) = (self.id.with(self.name), self.theme.palette());
        // The file keeps its own line ends and byte order mark, and the box sees neither.
        let (crlf, body) = (text.contains("\r\n"), text.trim_start_matches('\u{feff}'));
        let mut plain = body.replace("\r\n", "\n");
        if ui.memory(|memory| memory.has_focus(id)) {
            assist(ui, id, &plain);
        }
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width| {
            let mut job = colored(text.as_str(), palette);
            job.wrap.max_width = width;
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };
        let behind = ui.painter().add(Shape::Noop);
        let frame = Frame::NONE.inner_margin(Margin { left: GUTTER, ..Margin::same(6) });
        let editor = TextEdit::multiline(&mut plain).id(id).code_editor().frame(frame).desired_rows(1);
        let output = editor.desired_width(least.x).min_size(least).layouter(&mut layouter).show(ui);
        let (mut number, mut starts_line, mut band) = (self.first_line, true, Rect::NOTHING);
        for row in &output.galley.rows {
            let rows = row.rect().translate(output.galley_pos.to_vec2()).y_range();
            if self.marked == Some(number) {
                band |= Rect::from_x_y_ranges(ui.min_rect().x_range(), rows);
            }
            if starts_line && ui.clip_rect().y_range().intersects(rows) {
                let (at, font) = (pos2(output.galley_pos.x - 12.0, rows.min), FontId::monospace(CODE));
                ui.painter().text(at, Align2::RIGHT_TOP, number, font, color(palette.quiet));
            }
            starts_line = row.ends_with_newline;
            number += u32::from(starts_line);
        }
        if band.is_positive() {
            ui.painter().set(behind, Shape::rect_filled(band, 0, color(palette.dead)));
        }
        output.response.response.accessible_name(self.name).changed().then(|| {
            text[..text.len() - body.len()].to_owned()
                + &if crlf { plain.replace("\r\n", "\n").replace('\n', "\r\n") } else { plain }
        })
    }
}

/// Rewrites this frame's keys before the box sees them.
fn assist(ui: &Ui, id: Id, text: &str) {
    if text.contains("\n\t") {
        // The file is indented with tabs, and spaces would not mix with them.
        return;
    }
    let cursor = TextEdit::load_state(ui.ctx(), id).and_then(|state| state.cursor.char_range());
    let before: String =
        text.chars().take(cursor.map_or(0, |range| range.as_sorted_char_range().start.into())).collect();
    let mut line = before.rsplit('\n').next().unwrap_or_default().to_owned();
    let mut rewrite = |event: Event| match &event {
        Event::Key { key: Key::Tab, pressed: true, modifiers, .. } if modifiers.is_none() => {
            line += INDENT;
            vec![Event::Text(INDENT.into())]
        }
        Event::Key { key: Key::Enter, pressed: true, modifiers, .. } if modifiers.is_none() => {
            let deeper = if line.trim_end().ends_with(':') { INDENT } else { "" };
            line = line[..line.len() - line.trim_start().len()].to_owned() + deeper;
            vec![event, Event::Text(line.clone())]
        }
        // Fast typing brings several keys in one frame.
        Event::Text(typed) => {
            line += typed;
            vec![event]
        }
        _ => vec![event],
    };
    ui.input_mut(|input| input.events = std::mem::take(&mut input.events).into_iter().flat_map(&mut rewrite).collect());
}

/// Comments and one-line strings, which Python and TOML write alike.
fn colored(text: &str, palette: Palette) -> LayoutJob {
    let mut job = LayoutJob::default();
    for mut rest in text.split_inclusive('\n').chain(text.is_empty().then_some("")) {
        loop {
            let (length, ink) = match rest.chars().next() {
                Some('#') => (rest.len(), palette.quiet),
                Some(quote @ ('"' | '\'')) => {
                    (rest[1..].find(quote).map_or(rest.len(), |end| end + 2), palette.series[0])
                }
                _ => (rest.find(['#', '"', '\'']).unwrap_or(rest.len()), palette.ink),
            };
            job.append(&rest[..length], 0.0, TextFormat::simple(FontId::monospace(CODE), color(ink)));
            rest = &rest[length..];
            if rest.is_empty() {
                break;
            }
        }
    }
    job
}
