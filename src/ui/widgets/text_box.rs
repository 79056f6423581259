//! A text box for Python and TOML: line numbers, colour, an error under its line, Tab to indent, and the indent kept on Enter.

use std::sync::Arc;

use egui::{
    Align2, Event, FontId, Frame, Galley, Id, Key, Margin, Modifiers, Rect, ScrollArea, Shape, TextBuffer, TextEdit,
    TextFormat, Ui, Vec2, pos2,
    text::{CCursor, CCursorRange, LayoutJob},
};

use super::{
    style::{self, CODE, color},
    syntax,
};
use crate::{
    scenario::keep_line_ends,
    scene::{Theme, theme::SELECTED},
};

pub const GUTTER: i8 = 36;
const INDENT: &str = "    ";

#[derive(Clone, Copy)]
pub struct TextBox<'a> {
    pub id: Id,
    pub name: &'a str,
    pub is_python: bool,
    pub first_line: u32,
    /// A line, and what to say under it.
    pub error: Option<(u32, &'a str)>,
    /// The line that the picture has got to.
    pub playing: Option<u32>,
    /// Lines that are pointed at.
    pub marked: &'a [u32],
    /// It can be read and copied, but not changed.
    pub is_fixed: bool,
    /// Of its type.
    pub size: f32,
    pub theme: Theme,
}

impl TextBox<'_> {
    /// As [`Self::show`], in all the room that is left.
    pub fn fill(&self, ui: &mut Ui, text: &str) -> Option<String> {
        let shown = style::sheet(self.theme).show(ui, |ui| {
            let scrolled = ScrollArea::vertical().id_salt(self.id.with(self.name)).min_scrolled_height(0.0);
            let height = ui.available_height();
            scrolled
                .auto_shrink(false)
                .show(ui, |ui| self.show(ui, text, Vec2::new(ui.available_width(), height)))
                .inner
        });
        shown.inner
    }

    /// Gives the new text if it was changed.
    pub fn show(&self, ui: &mut Ui, text: &str, least: Vec2) -> Option<String> {
        let (id, palette) = (self.id.with(self.name), self.theme.palette());
        // The file keeps its own line ends and byte order mark, and the box sees neither.
        let body = text.trim_start_matches('\u{feff}');
        let mut plain = body.replace("\r\n", "\n");
        let shifted = !self.is_fixed && ui.memory(|memory| memory.has_focus(id)) && assist(ui, id, &mut plain);
        let message = self.error.filter(|(_, message)| !message.is_empty()).map(|(_, message)| {
            let mut job = LayoutJob::simple(message.into(), FontId::proportional(CODE), color(palette.alarm), 0.0);
            (job.wrap.max_width, job.wrap.max_rows) = (least.x - f32::from(GUTTER) - 8.0, 3);
            ui.painter().layout_job(job)
        });
        let below = message.as_ref().map_or(0.0, |message| message.size().y.round() + 6.0);
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width| {
            let mut job = self.colored(text.as_str());
            job.wrap.max_width = width;
            let galley = ui.fonts_mut(|fonts| fonts.layout_job(job));
            match self.error.and_then(|(line, _)| line.checked_sub(self.first_line)) {
                Some(position) => with_gap(galley, position as usize, below),
                None => galley,
            }
        };
        let behind = ui.painter().add(Shape::Noop);
        let frame = Frame::NONE.inner_margin(Margin { left: GUTTER, ..Margin::same(6) });
        let mut fixed = body;
        let buffer: &mut dyn TextBuffer = if self.is_fixed { &mut fixed } else { &mut plain };
        let editor =
            TextEdit::multiline(buffer).id(id).interactive(!self.is_fixed).code_editor().frame(frame).desired_rows(1);
        let output = editor.desired_width(least.x).min_size(least).layouter(&mut layouter).show(ui);
        // On a touch screen, egui's first tap gives the focus and leaves the cursor where it was.
        let response = &output.response.response;
        if let Some(tap) =
            response.interact_pointer_pos().filter(|_| response.clicked() && !response.sense.senses_drag())
        {
            let mut state = output.state.clone();
            state
                .cursor
                .set_char_range(Some(CCursorRange::one(output.galley.cursor_from_pos(tap - output.galley_pos))));
            state.store(ui.ctx(), id);
        }
        let (mut number, mut starts_line) = (self.first_line, true);
        let mut bands = [(self.playing, Rect::NOTHING), (self.error.map(|(line, _)| line), Rect::NOTHING)];
        let mut marked = Vec::new();
        for row in &output.galley.rows {
            let rows = row.rect().translate(output.galley_pos.to_vec2()).y_range();
            marked.extend(self.marked.contains(&number).then(|| Rect::from_x_y_ranges(ui.min_rect().x_range(), rows)));
            for (_, band) in bands.iter_mut().filter(|(line, _)| *line == Some(number)) {
                *band |= Rect::from_x_y_ranges(ui.min_rect().x_range(), rows);
            }
            if starts_line && ui.clip_rect().y_range().intersects(rows) {
                let (at, font) = (pos2(output.galley_pos.x - 10.0, rows.min), FontId::monospace(self.size));
                ui.painter().text(at, Align2::RIGHT_TOP, number, font, color(palette.quiet));
            }
            starts_line = row.ends_with_newline;
            number += u32::from(starts_line);
        }
        let [(_, playing), (_, mut wrong)] = bands;
        wrong.max.y += below;
        let pointed = SELECTED.towards(palette.page, if self.theme == Theme::Dark { 0.75 } else { 0.25 });
        let fills =
            marked.iter().map(|band| (*band, pointed)).chain([(playing, palette.highlight), (wrong, palette.dead)]);
        let fills = fills.filter(|it| it.0.is_positive());
        ui.painter()
            .set(behind, Shape::Vec(fills.map(|(band, fill)| Shape::rect_filled(band, 0, color(fill))).collect()));
        if let Some(message) = message.filter(|_| wrong.is_positive()) {
            ui.painter().galley(pos2(output.galley_pos.x, wrong.bottom() - below + 2.0), message, color(palette.alarm));
        }
        // A mark that has moved is brought into sight, unless that would take away what is being typed.
        let is_typing = output.response.response.has_focus();
        let marks = [
            (self.playing, playing, !is_typing),
            (self.marked.first().copied(), *marked.first().unwrap_or(&Rect::NOTHING), !is_typing),
            (self.error.map(|it| it.0), wrong, self.is_python || !is_typing),
        ];
        // A lesson's box shrinks as its words grow, which can push a pointed line out of sight.
        let room = self.marked.first().map(|_| ui.clip_rect().height() as u32);
        for (kind, (line, band, may_scroll)) in marks.into_iter().enumerate() {
            let now = (line, room);
            let before = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id.with(kind)), now));
            if now != before && band.is_positive() && may_scroll {
                ui.scroll_to_rect(band.expand2(Vec2::new(0.0, CODE)), None);
            }
        }
        let changed = output.response.response.accessible_name(self.name).changed() || shifted;
        let edited = changed.then(|| text[..text.len() - body.len()].to_owned() + &keep_line_ends(body, &plain));
        edited.filter(|edited| edited != text)
    }

    pub fn colored(&self, text: &str) -> LayoutJob {
        let (mut job, palette) = (LayoutJob::default(), self.theme.palette());
        let nothing = text.is_empty().then_some(("", palette.ink));
        for (piece, ink) in syntax::colored(text, self.is_python, palette).chain(nothing) {
            job.append(piece, 0.0, TextFormat::simple(FontId::monospace(self.size), color(ink)));
        }
        job
    }
}

/// Makes room under the line at this position, if there is one.
fn with_gap(mut galley: Arc<Galley>, position: usize, gap: f32) -> Arc<Galley> {
    let ends = galley.rows.iter().enumerate().filter(|(_, row)| row.ends_with_newline).map(|(index, _)| index + 1);
    if let Some(next) = ends.chain([galley.rows.len()]).nth(position) {
        let galley = Arc::make_mut(&mut galley);
        galley.rows[next..].iter_mut().for_each(|row| row.pos.y += gap);
        galley.rect.max.y += gap;
        galley.mesh_bounds.max.y += gap;
    }
    galley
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
