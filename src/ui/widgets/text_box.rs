//! A text box for Python and TOML: line numbers, quiet comments, Tab to indent, and the indent kept on Enter.

use egui::{
    Align2, Event, FontId, Frame, Id, Key, Margin, Modifiers, Rect, ScrollArea, Shape, TextBuffer, TextEdit,
    TextFormat, Ui, Vec2, pos2,
    text::{CCursor, CCursorRange, LayoutJob},
};

use crate::{
    scenario::keep_line_ends,
    scene::{Palette, Theme},
    ui::widgets::style::{CODE, color},
};

const GUTTER: i8 = 40;
const INDENT: &str = "    ";

pub struct TextBox<'a> {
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
        let body = text.trim_start_matches('\u{feff}');
        let mut plain = body.replace("\r\n", "\n");
        let shifted = ui.memory(|memory| memory.has_focus(id)) && assist(ui, id, &mut plain);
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
        let changed = output.response.response.accessible_name(self.name).changed() || shifted;
        let edited = changed.then(|| text[..text.len() - body.len()].to_owned() + &keep_line_ends(body, &plain));
        edited.filter(|edited| edited != text)
    }
}

/// Sees to this frame's Tab and Enter before the box does. True if it has changed the text itself.
fn assist(ui: &Ui, id: Id, text: &mut String) -> bool {
    let indent = if text.contains("\n\t") { "\t" } else { INDENT };
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    let selection = state.cursor.char_range().unwrap_or_default().as_sorted_char_range();
    let byte = |chars: usize| text.char_indices().nth(chars).map_or(text.len(), |(byte, _)| byte);
    let (start, end) = (byte(selection.start.into()), byte(selection.end.into()));
    let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);

    // egui would delete the selection on either key.
    let tab = |modifiers| ui.input_mut(|input| input.consume_key(modifiers, Key::Tab));
    let back = tab(Modifiers::SHIFT);
    if back || start < end && tab(Modifiers::NONE) {
        let last = if start < end && text[..end].ends_with('\n') { end - 1 } else { end };
        let lines = line_start..text[last..].find('\n').map_or(text.len(), |rest| last + rest);
        let shift = |line: &str| match back {
            true => line.strip_prefix(indent).unwrap_or(line.trim_start_matches(' ')).to_owned(),
            false if line.is_empty() => String::new(),
            false => format!("{indent}{line}"),
        };
        let shifted = Vec::from_iter(text[lines.clone()].split('\n').map(shift)).join("\n");
        let first = text[..line_start].chars().count();
        let cursors = match start < end {
            true => [first, first + shifted.chars().count()],
            false => [first + text[line_start..start].chars().count().saturating_sub(lines.len() - shifted.len()); 2],
        };
        state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(cursors[0]), CCursor::new(cursors[1]))));
        state.store(ui.ctx(), id);
        text.replace_range(lines, &shifted);
        return true;
    }

    let mut line = text[line_start..start].to_owned();
    let mut rewrite = |event: Event| match &event {
        Event::Key { key: Key::Tab, pressed: true, modifiers, .. } if modifiers.is_none() => {
            line += indent;
            vec![Event::Text(indent.into())]
        }
        Event::Key { key: Key::Enter, pressed: true, modifiers, .. } if modifiers.is_none() => {
            let deeper = if line.trim_end().ends_with(':') { indent } else { "" };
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
    false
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
