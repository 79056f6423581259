//! A notebook's cells, edited in place. Only the bytes of an edited cell's source change, so its outputs, its
//! metadata and every other cell stay as Jupyter wrote them.

use std::{ops::Range, path::Path};

use egui::{ScrollArea, Ui, Vec2};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::results::Printed;
use crate::{
    python,
    ui::{
        state::Transcript,
        widgets::{markdown, style, text_box::TextBox, text_view::TextView},
    },
};

/// A longer output scrolls by itself.
const MOST_OUTPUT: f32 = 200.0;

/// A file's text, with the cells that were found in it.
#[derive(Default)]
pub(super) struct Notebook {
    json: String,
    cells: Option<Vec<Cell>>,
    /// How often cells were added or removed. egui must not undo one cell's typing into the cell now in its place.
    layout: u32,
    /// The transcript's revision when that last happened.
    moved_at: Option<u64>,
}

struct Cell {
    /// Where it lies in the file, and where its `source` does.
    whole: Range<usize>,
    place: Range<usize>,
    text: String,
    /// For code: its first line in the program that the cells make together, as errors and the Code view count.
    first_line: Option<u32>,
}

impl Notebook {
    /// Takes in the file's text. False if that is no notebook, which leaves only its JSON to edit.
    pub fn read(&mut self, path: &Path, json: &str) -> bool {
        if self.json != json {
            (self.json, self.cells) = (json.to_owned(), cells(path, json));
        }
        self.cells.is_some()
    }

    /// A box like `like` for each code cell, over its output. Gives the file's new text if a cell was changed, added
    /// or removed.
    pub fn edit(&mut self, ui: &mut Ui, like: TextBox, transcript: &Transcript, error: Option<&str>) -> Option<String> {
        let (json, cells, TextBox { id, theme, .. }) = (&self.json, self.cells.as_deref()?, like);
        let has_several = cells.iter().filter(|cell| cell.first_line.is_some()).count() > 1;
        let (mut edited, mut number, boxes) = (None, 0, id.with(self.layout));
        ScrollArea::vertical().id_salt(id).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            for (index, cell) in cells.iter().enumerate() {
                let Some(first_line) = cell.first_line else {
                    markdown::show(ui, &cell.text);
                    continue;
                };
                number += 1;
                let text_box = TextBox { id: boxes, name: &name(number), first_line, ..like };
                let show = |ui: &mut Ui| text_box.show(ui, &cell.text, Vec2::new(ui.available_width(), 0.0));
                if let Some(text) = style::sheet(theme).show(ui, show).inner {
                    edited = Some(with_source(json, cell.place.clone(), &text));
                }
                let error = error.filter(|_| transcript.cell == number);
                let pieces = &Printed { pieces: transcript.of_cell(number), error, by_policy: None }.texts();
                // The numbers are those of the run, which a cell that was added or removed since has put out of step.
                if !pieces.is_empty() && self.moved_at != Some(transcript.revision) {
                    let (name, revision) = (&format!("Printed by cell {number}"), transcript.revision);
                    let view = TextView { id: id.with(name), name, pieces, revision, follows: error.is_some(), theme };
                    view.show(ui, MOST_OUTPUT);
                }
                let layout = self.layout;
                ui.horizontal(|ui| {
                    if quiet_button(ui, "Add a cell below").clicked() {
                        (edited, self.layout) = (Some(with_cell_after(json, cell.whole.clone())), self.layout + 1);
                        ui.memory_mut(|memory| memory.request_focus(id.with(self.layout).with(&*name(number + 1))));
                    }
                    if has_several && cell.text.is_empty() && quiet_button(ui, "Remove this empty cell").clicked() {
                        // With the comma on one side of it.
                        let (start, end) = match index {
                            0 => (cell.whole.start, cells[1].whole.start),
                            _ => (cells[index - 1].whole.end, cell.whole.end),
                        };
                        (edited, self.layout) = (Some([&json[..start], &json[end..]].concat()), self.layout + 1);
                    }
                });
                if layout != self.layout {
                    self.moved_at = Some(transcript.revision);
                }
            }
        });
        edited
    }
}

fn quiet_button(ui: &mut Ui, label: &str) -> egui::Response {
    ui.add(egui::Button::new(egui::RichText::new(label).weak()).frame_when_inactive(false))
}

fn name(number: u32) -> String {
    format!("Cell {number}")
}

fn cells(path: &Path, json: &str) -> Option<Vec<Cell>> {
    let program = python::Program::from_text(path, json).ok()?.source().text;
    let (mut lines, mut code_cells) = ((1..).zip(program.lines()), 0);
    let field = |object: usize, name: &str| Some(members(json, object)?.into_iter().rfind(|it| it.0 == name)?.1);
    let read = |place: Range<usize>| serde_json::from_str::<Value>(&json[place]).ok();
    let cell = |(_, cell): (String, Range<usize>)| {
        let place = field(cell.start, "source")?;
        let text = match read(place.clone())? {
            Value::Array(lines) => lines.iter().map(Value::as_str).collect::<Option<_>>()?,
            whole => whole.as_str()?.to_owned(),
        };
        let mut first_line = None;
        if read(field(cell.start, "cell_type")?)? == "code" {
            code_cells += 1;
            let heading = format!("# %% cell {code_cells}");
            first_line = Some(lines.find(|(_, line)| *line == heading)?.0 + 1);
        }
        Some(Cell { whole: cell, place, text, first_line })
    };
    members(json, field(json.find('{')?, "cells")?.start)?.into_iter().map(cell).collect()
}

/// Where each value lies in the object or array that opens at `start`, with its key if it has one.
fn members(json: &str, start: usize) -> Option<Vec<(String, Range<usize>)>> {
    fn next<T: DeserializeOwned>(json: &str, at: &mut usize) -> Option<(T, Range<usize>)> {
        let start = *at + json[*at..].find(|c: char| !c.is_whitespace() && c != ',' && c != ':')?;
        let mut values = serde_json::Deserializer::from_str(&json[start..]).into_iter();
        let value = values.next()?.ok()?;
        *at = start + values.byte_offset();
        Some((value, start..*at))
    }
    let (keyed, mut at, mut found) = (json[start..].starts_with('{'), start + 1, Vec::new());
    while !json.get(at..)?.trim_start().starts_with([']', '}']) {
        let key = if keyed { next(json, &mut at)?.0 } else { String::new() };
        found.push((key, next::<IgnoredAny>(json, &mut at)?.1));
    }
    Some(found)
}

fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

fn trailing_space(text: &str) -> &str {
    &text[text.trim_end().len()..]
}

/// Writes a source in the form that it had. An empty list becomes what Jupyter writes: a space deeper than its key.
fn with_source(json: &str, place: Range<usize>, text: &str) -> String {
    let (before, after) = (&json[..place.start], &json[place.end..]);
    let Some(old) = json[place].strip_prefix('[').and_then(|list| list.strip_suffix(']')) else {
        return format!("{before}{}{after}", Value::from(text));
    };
    let key = trailing_space(&before[..before.rfind("\"source\"").unwrap_or(0)]);
    let (inner, outer) = match old.trim() {
        _ if text.is_empty() => (String::new(), ""),
        "" => (format!("{key} "), key),
        _ => (leading_space(old).to_owned(), trailing_space(old)),
    };
    let lines = Vec::from_iter(text.split_inclusive('\n').map(|line| format!("{inner}{}", Value::from(line))));
    format!("{before}[{}{outer}]{after}", lines.join(","))
}

/// Adds an empty code cell, laid out as the one before it. Format 4.5 demands an id, and older ones forbid it.
fn with_cell_after(json: &str, cell: Range<usize>) -> String {
    let (outer, inner) = (trailing_space(&json[..cell.start]), leading_space(&json[cell.start + 1..]));
    let has_id = members(json, cell.start).into_iter().flatten().any(|(key, _)| key == "id");
    let id = (1..).map(|number| format!("\"cell-{number}\"")).find(|id| !json.contains(id)).filter(|_| has_id);
    let id = id.map_or(String::new(), |id| format!("{inner}\"id\": {id},"));
    let fields = format!(
        r#"{inner}"cell_type": "code",{inner}"execution_count": null,{id}{inner}"metadata": {{}},{inner}"outputs": [],{inner}"source": []"#
    );
    format!("{},{outer}{{{fields}{outer}}}{}", &json[..cell.end], &json[cell.end..])
}
