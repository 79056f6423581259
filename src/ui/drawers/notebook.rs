//! A notebook's cells, edited in place. Only the bytes of an edited cell's source change, so its outputs, its
//! metadata and every other cell stay as Jupyter wrote them.

use std::{ops::Range, path::Path};

use egui::{Id, ScrollArea, Ui, Vec2};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::code::TextBox;
use crate::{python, scene::Theme};

/// A file's text, with the cells that were found in it.
#[derive(Default)]
pub(super) struct Notebook {
    json: String,
    cells: Option<Vec<Cell>>,
}

struct Cell {
    /// Where its `source` lies in the file.
    place: Range<usize>,
    text: String,
    /// For code: its first line in the program that the cells make together, as errors and the Code view count.
    first_line: Option<u32>,
}

impl Notebook {
    /// Takes in the file's text. False if that is no notebook, which leaves only its JSON to edit.
    pub fn read(&mut self, path: &Path, json: &str) -> bool {
        if self.json != json {
            *self = Self { json: json.to_owned(), cells: cells(path, json) };
        }
        self.cells.is_some()
    }

    /// A box for each code cell. Gives the file's new text if one was changed.
    pub fn edit(&self, ui: &mut Ui, id: Id, marked: Option<u32>, theme: Theme) -> Option<String> {
        let (mut edited, mut number) = (None, 0);
        ScrollArea::vertical().id_salt(id).auto_shrink(false).show(ui, |ui| {
            for cell in self.cells.iter().flatten() {
                let Some(first_line) = cell.first_line else {
                    ui.add(
                        egui::Label::new(egui::RichText::new(cell.text.lines().next().unwrap_or("")).weak()).truncate(),
                    );
                    continue;
                };
                number += 1;
                let text_box = TextBox { id, name: &format!("Cell {number}"), first_line, marked, theme };
                let least = Vec2::new(ui.available_width() - 8.0, 0.0);
                let text = text_box.frame().show(ui, |ui| text_box.show(ui, &cell.text, least)).inner;
                edited = edited.take().or(text.map(|text| with_source(&self.json, cell.place.clone(), &text)));
            }
        });
        edited
    }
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
        Some(Cell { place, text, first_line })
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

/// Writes a source as Jupyter does: a list of lines, one space deeper than its key.
fn with_source(json: &str, place: Range<usize>, text: &str) -> String {
    let before = &json[..place.start];
    let lead = before.rfind("\"source\"").map_or("", |key| &before[..key]);
    // The line break and the spaces before the key.
    let indent = &lead[lead.trim_end().len()..];
    let lines = Vec::from_iter(text.split_inclusive('\n').map(|line| format!("{indent} {}", Value::from(line))));
    format!("{before}[{}{}]{}", lines.join(","), if lines.is_empty() { "" } else { indent }, &json[place.end..])
}
