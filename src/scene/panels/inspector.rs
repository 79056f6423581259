//! The panel that says what the selection is, shows its records, and follows it back to its cause.

use crate::scene::{
    Rect, Stroke,
    canvas::{Canvas, Style},
    point,
    run::Run,
    theme::*,
};
use crate::{
    captions::{Explanation, explain},
    index::Subject,
    trace::About,
};

pub(in crate::scene) const WIDTH: f32 = 368.0;

const MOST_NOTES: usize = 8;

struct Line<'a> {
    text: &'a str,
    style: Style,
    /// For a line in the chain of causes: whether it starts its link, what the link is about, and all its words.
    link: Option<(bool, Subject, &'a str)>,
    /// The space above it, which sets one statement off from the last.
    lead: f32,
}

impl Line<'_> {
    fn height(&self) -> f32 {
        self.style.font.size * LINE / SMALL + self.lead
    }
}

fn lay_out<'a>(
    canvas: &Canvas,
    explanation: &'a Explanation,
    links: &'a [String],
    (size, lead): (f32, f32),
    width: f32,
) -> Vec<Line<'a>> {
    let (ink, heading) = (canvas.ink(size), canvas.quiet(SMALL).bold());
    let plain = |text, style| Line { text, style, link: None, lead: 0.0 };
    let lead = |nth: usize| if nth == 0 { lead } else { 0.0 };
    let mut lines = Vec::new();
    for fact in &explanation.facts {
        let wrapped = ink.font.wrap(fact, width, 8).into_iter().enumerate();
        lines.extend(wrapped.map(|(nth, text)| Line { lead: lead(nth), ..plain(text, ink) }));
    }
    if !explanation.records.is_empty() {
        lines.extend([plain("", heading), plain("Some of its records", heading)]);
        lines.extend(explanation.records.iter().map(|record| plain(record, canvas.ink(SMALL).mono())));
    }
    if !links.is_empty() {
        lines.extend([plain("", heading), plain("Why, from effect back to cause", heading)]);
    }
    for (reason, link) in explanation.chain.iter().zip(links) {
        let subject = reason.subject.unwrap_or(Subject::Event(reason.event));
        let wrapped = ink.font.wrap(link, width - LINE, 6).into_iter().enumerate();
        lines.extend(wrapped.map(|(nth, text)| Line {
            text,
            style: ink,
            link: Some((nth == 0, subject, link.as_str())),
            lead: lead(nth),
        }));
    }
    lines
}

pub(in crate::scene) fn draw(canvas: &mut Canvas, run: &Run, subject: Subject, panel: Rect) {
    let (mut explanation, palette) = (explain(run.index, subject, run.at), canvas.palette);
    let about = match subject {
        Subject::Rdd(rdd) => Some(About::Rdd(rdd)),
        Subject::Job(job) => Some(About::Job(job)),
        Subject::Task(task) => Some(About::Task(task)),
        _ => None,
    };
    let notes = about.into_iter().flat_map(|about| run.index.notes_on(about, run.at)).take(MOST_NOTES);
    let after_first = explanation.facts.len().min(1);
    explanation.facts.splice(after_first..after_first, notes.map(str::to_owned));
    let (title, mut area) = (canvas.ink(BODY).bold(), panel.inset(SMALL, 12.0));
    // The window puts its button to close it in the corner.
    let title_lines = title.font.wrap(&explanation.title, area.w - 32.0, 2);
    let mut heading = area.take_top(title_lines.len() as f32 * CAPTION + 4.0);
    heading.take_right(32.0);

    let links: Vec<_> = explanation.chain.iter().map(|reason| format!("{}: {}", reason.time, reason.text)).collect();
    let set = |way| lay_out(canvas, &explanation, &links, way, area.w);
    let height = |lines: &Vec<Line>| lines.iter().map(Line::height).sum::<f32>();
    let lines = [(PROSE, 6.0), (SMALL, 6.0)].into_iter().map(set).find(|lines| height(lines) <= area.h);
    let panel = Rect { h: panel.h - lines.as_ref().map_or(0.0, |lines| area.h - height(lines)), ..panel };
    let lines = lines.unwrap_or_else(|| set((SMALL, 0.0)));

    canvas.cover(panel);
    canvas.shape(panel, RADIUS, Some(palette.panel), Some(Stroke::new(HAIRLINE, palette.line)));
    let spoken = explanation.facts.iter().fold(explanation.title.clone(), |all, fact| format!("{all}. {fact}"));
    run.target(canvas, panel, subject, spoken);
    for line in title_lines {
        canvas.text(line, heading.take_top(CAPTION), title);
    }
    let room = ((area.h / LINE) as usize).saturating_sub(1);
    let hidden = lines.len().saturating_sub(room + 1);
    let first = (run.page.framing.inspector_scroll as usize).min(hidden);
    canvas.inspector = Some((panel, hidden as u32));
    let mut previous = None;
    for line @ Line { text, style, link, lead } in
        lines.iter().skip(first).take(if first < hidden { room } else { room + 1 })
    {
        let mut row = area.take_top(line.height());
        row.take_top(*lead);
        if let Some((starts, subject, words)) = *link {
            run.target(canvas, row, subject, words.to_owned());
            let dot = row.take_left(LINE).at(0.25, 0.5);
            if starts {
                let above =
                    previous.replace(dot).map(|above: crate::scene::Point| [point(above.x, above.y + 4.0), dot]);
                above.into_iter().for_each(|ends| canvas.line(ends, Stroke::new(OUTLINE, palette.line)));
                canvas.circle(dot, 4.0, Some(palette.ink), None);
            }
        }
        canvas.text(text, row, *style);
    }
    if first < hidden {
        canvas.text("Scroll for more.", area.take_top(LINE), canvas.quiet(SMALL).right());
    }
}
