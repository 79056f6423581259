//! The widths of a diagram's columns, and which of them are in sight together.

use std::ops::Range;

use super::{columns::Level, diagram::Diagram, labels::Label, words};
use crate::{
    index::TraceIndex,
    scene::{Face, Font, theme::*},
};

/// Between a record's text and its edge.
pub(super) const PADDING: f32 = 6.0;
/// Between a stage's outline and its columns.
pub(super) const STAGE_MARGIN: f32 = 11.0;
/// Longer records are cut to this, and to the second if that lets the whole job be seen.
const WIDEST: [f32; 2] = [340.0, 170.0];
/// The same for a job that has to scroll, to let each level be seen with the files that it reads.
const WIDEST_SCROLLED: [f32; 2] = [260.0, 170.0];

/// Of a column's records only the longest are measured, and only as far as any page could show them.
const MEASURED: usize = 32;
const MEASURED_CHARACTERS: usize = 120;

#[derive(Clone, Debug)]
pub(super) struct Across {
    pub is_mono: bool,
    /// All columns are in sight, with no record cut and room between them.
    pub is_roomy: bool,
    room: f32,
    widths: Vec<f32>,
    /// With no record cut, or none cut shorter than the widest allows.
    whole: Vec<f32>,
    /// The least and the most space in front of each column.
    gaps: Vec<[f32; 2]>,
}

/// The columns in sight, with the left edge and the width of each.
pub(super) struct Window {
    pub columns: Range<usize>,
    places: Vec<(f32, f32)>,
}

impl Window {
    pub fn get(&self, column: usize) -> Option<(f32, f32)> {
        self.places.get(column.checked_sub(self.columns.start)?).copied()
    }
}

impl Across {
    pub fn new(index: &TraceIndex, diagram: &Diagram, size: f32, room: f32) -> Self {
        let (columns, room) = (&diagram.columns, room - 2.0 * STAGE_MARGIN);
        let gaps = columns.columns.iter().enumerate().map(|(position, column)| match &columns.levels[column.level] {
            level if level.columns.start < position && column.has_files() => [30.0, 90.0],
            level if level.columns.start < position => [21.0, 72.0],
            level if level.reads.is_empty() => [46.0, 130.0],
            _ => [112.0, 300.0],
        });
        let small = |face| Font { face, size: SMALL };
        let mut least = Vec::from_iter(columns.columns.iter().map(|column| {
            let heading = words::heading(index, diagram, column);
            let subtitle = small(if heading.is_code { Face::Mono } else { Face::Regular }).width(&heading.subtitle);
            // A heading may reach a little into the gaps beside it.
            (small(Face::Bold).width(&heading.title).max(subtitle.min(130.0)) - 12.0).clamp(68.0, 170.0)
        }));
        let mut records = vec![Vec::<&str>::new(); least.len()];
        for (position, cell) in diagram.cells.iter().enumerate() {
            let labels =
                Label::all(index, diagram, position).flat_map(|it| [it.name.filter(|_| it.needs_name), it.note]);
            let mut words = Vec::from_iter(labels.flatten().map(|label| small(Face::Bold).width(&label)));
            if cell.records.is_empty() || cell.total != Some(cell.records.len() as u64) {
                let summary = small(Face::Regular).width(&words::summary(cell)) + 2.0 * PADDING;
                words.push(if cell.records.is_empty() { summary } else { summary.min(96.0) });
            }
            least[cell.column] = words.into_iter().fold(least[cell.column], f32::max).min(170.0);
            records[cell.column].extend(cell.records.iter().map(|record| record.text.as_str()));
        }
        for records in &mut records {
            records.sort_by_key(|text| std::cmp::Reverse(text.len()));
            records.truncate(MEASURED);
        }
        let texts = [Face::Mono, Face::Regular].map(|face| {
            let width = |text: &&str| {
                let start = text.char_indices().nth(MEASURED_CHARACTERS).map_or(*text, |(end, _)| &text[..end]);
                Font { face, size }.width(start) + 2.0 * PADDING
            };
            Vec::from_iter(records.iter().map(|records| records.iter().map(width).fold(0.0, f32::max)))
        });
        let mut new =
            Self { is_mono: true, is_roomy: false, room, widths: Vec::new(), whole: Vec::new(), gaps: gaps.collect() };
        let cut = |texts: &[f32], most: f32| {
            Vec::from_iter(texts.iter().zip(&least).map(|(text, least)| text.min(most).max(*least).min(room).ceil()))
        };
        let all = 0..least.len();
        new.widths = cut(&texts[0], f32::MAX);
        new.is_roomy = new.width(all.clone()) + 12.0 * least.len() as f32 <= room;
        if !new.is_roomy {
            let mut fitting = |[most, least]: [f32; 2], together: &[Range<usize>]| {
                let mut limits = (0..).map(|step| most - 10.0 * step as f32).take_while(|&limit| limit >= least);
                limits.any(|limit| {
                    new.widths = cut(&texts[1], limit);
                    together.iter().all(|columns| new.width(columns.clone()) <= room)
                })
            };
            let levels = Vec::from_iter(columns.levels.iter().map(Level::with_files));
            if !fitting(WIDEST, std::slice::from_ref(&all)) && !fitting(WIDEST_SCROLLED, &levels) {
                new.widths = cut(&texts[1], WIDEST[1]);
            }
            new.is_mono = false;
        }
        new.whole = if new.is_roomy { new.widths.clone() } else { cut(&texts[1], WIDEST[0]) };
        new
    }

    fn width(&self, columns: Range<usize>) -> f32 {
        let gaps = self.gaps[columns.clone()].iter().skip(1).map(|gap| gap[0]);
        self.widths[columns].iter().copied().chain(gaps).sum()
    }

    /// The end of the columns that fit from `first` on.
    pub fn end(&self, first: usize) -> usize {
        let ends = (first + 2..=self.widths.len()).take_while(|&end| self.width(first..end) <= self.room);
        ends.last().unwrap_or(first + 1).min(self.widths.len())
    }

    /// The start of the columns that fit up to `end`.
    pub fn start(&self, end: usize) -> usize {
        let starts = (0..end.saturating_sub(1)).rev().take_while(|&first| self.width(first..end) <= self.room);
        starts.last().unwrap_or(end.saturating_sub(1))
    }

    pub fn last_start(&self) -> usize {
        self.start(self.widths.len())
    }

    /// Spare room goes to records that are cut and to the gaps, then to all columns, and then to the margins.
    pub fn window(&self, first: usize, left: f32) -> Window {
        let columns = first..self.end(first);
        let wanted: f32 = self.gaps[columns.clone()].iter().skip(1).map(|[least, most]| most - least).sum();
        let spare = (self.room - self.width(columns.clone())).max(0.0);
        let cut: f32 = columns.clone().map(|column| self.whole[column] - self.widths[column]).sum();
        let mended = (spare * 0.7 / cut.max(1.0)).min(1.0);
        let spare = spare - cut * mended;
        let share = (spare / wanted.max(1.0)).min(1.0);
        let extra = ((spare - share * wanted) / columns.len().max(1) as f32).min(64.0).floor();
        let mut x = left + STAGE_MARGIN + (spare - share * wanted - extra * columns.len() as f32) / 2.0;
        let places = columns.clone().map(|column| {
            let [least, most] = self.gaps[column];
            let width = self.widths[column] + ((self.whole[column] - self.widths[column]) * mended).floor() + extra;
            x += width + if column > first { least + (most - least) * share } else { 0.0 };
            ((x - width).round(), width)
        });
        Window { places: places.collect(), columns }
    }
}
