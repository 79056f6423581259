//! One shuffle up close: real records before the combiner, in their buckets, and at their reducers.

use super::{
    Curve, Rect, Stroke,
    canvas::{Canvas, Style},
    numbers::{brief, counted},
    point, rect,
    run::Run,
    theme::*,
};
use crate::{
    index::{PartitionState, Shuffle, Status, Subject},
    trace::{BlockId, BucketInfo, Bucketing},
    units::{Bytes, three_digits},
};

const MOST_ROWS: usize = 4;
const MOST_KEYS: usize = 6;

pub(super) fn draw(canvas: &mut Canvas, run: &Run, shown: &[Run], mut area: Rect) {
    let Some(shuffle) = chosen(canvas, run) else {
        let never = run.index.shuffles.is_empty();
        let why = if never {
            "This program never shuffles: every dependency is narrow."
        } else {
            "No shuffle has begun yet."
        };
        return canvas.note(why, area);
    };
    let picture = Picture { run, shuffle };
    picture.draw_summary(canvas, area.take_top(32.0));
    if area.w >= 1000.0 {
        let sizes = shown.iter().filter_map(|run| Some(run.index.reducer_sizes(chosen(canvas, run)?.id, run.at)));
        let scale = sizes.flatten().copied().max().unwrap_or_default();
        picture.draw_skew(canvas, area.take_right(256.0), scale);
        area.take_right(MARGIN);
    }
    picture.draw_records(canvas, area);
}

/// The shuffle that is selected or captioned, or else the latest. Scrolling steps through the others.
fn chosen<'a>(canvas: &mut Canvas, run: &Run<'a>) -> Option<&'a Shuffle> {
    let index = run.index;
    let named = run.leading().and_then(|it| {
        let rdd = it.rdd.and_then(|rdd| index.rdd(rdd));
        let into = || index.shuffles.values().find(|shuffle| shuffle.child.is_some() && shuffle.child == it.rdd);
        it.shuffle.or_else(|| into().map(|shuffle| shuffle.id)).or(rdd.and_then(|rdd| rdd.shuffles.first().copied()))
    });
    let usual = index.shuffles.get_index_of(&named.or(index.active_shuffle.get(run.at))?)?;
    Some(&index.shuffles[canvas.scrolled(usual, run.page.framing.scroll, index.shuffles.len(), 1)])
}

struct Picture<'p> {
    run: &'p Run<'p>,
    shuffle: &'p Shuffle,
}

impl<'p> Picture<'p> {
    fn maps(&self) -> u32 {
        self.run.index.rdd(self.shuffle.parent).map_or(0, |rdd| rdd.info.partitions)
    }

    fn reducers(&self) -> u32 {
        self.shuffle.child.and_then(|rdd| self.run.index.rdd(rdd)).map_or(self.maps(), |rdd| rdd.info.partitions)
    }

    /// What each reducer fetches, once all maps are done.
    fn sizes(&self) -> &'p [Bytes] {
        self.run.index.reducer_sizes(self.shuffle.id, self.run.at)
    }

    fn draw_summary(&self, canvas: &mut Canvas, area: Rect) {
        let (run, shuffle) = (self.run, self.shuffle);
        let dealt = shuffle.dealt.at(run.at);
        let operator = shuffle.child.and_then(|rdd| run.index.rdd(rdd)).map_or("join", |rdd| &rdd.info.operator);
        let mut words = area;
        canvas.inline(operator, &mut words, canvas.ink(BODY).bold(), 12.0);
        let (before, after) = (counted(dealt.records_in, "record"), counted(dealt.records_out, "record"));
        let mut sentence = match (dealt.maps, shuffle.combines) {
            _ if run.index.is_logged() => "Its records and its combiner are not in the log".to_owned(),
            (0, _) => "No map has finished yet".to_owned(),
            (_, true) => format!("The combiner cuts {before} to {after}"),
            (_, false) => format!("No combiner: all {before} are sent"),
        };
        if !self.sizes().is_empty() {
            sentence += &format!(" ({} in all)", self.sizes().iter().copied().sum::<Bytes>());
        } else if dealt.maps > 0 {
            sentence += &format!(" by {} of {}", dealt.maps, counted(self.maps(), "map"));
        }
        canvas.text(&sentence, words, canvas.ink(BODY));
        run.target(canvas, area, Subject::Shuffle(shuffle.id), format!("Shuffle for {operator}. {sentence}"));
    }

    fn draw_records(&self, canvas: &mut Canvas, mut area: Rect) {
        let (run, shuffle) = (self.run, self.shuffle);
        let mut heads = area.take_top(LINE + 6.0);
        let unit = area.w / 20.0;
        let widths = [5.0, 0.8, 5.6, 3.6, 5.0].map(|share| share * unit);
        let [inputs, step, buckets, wire, outputs] = widths.map(|width| area.take_left(width));
        let rows = ((inputs.h / 84.0) as usize).clamp(1, MOST_ROWS);
        let (maps, reducers) = (rows.min(self.maps() as usize), rows.min(self.reducers() as usize));
        let some = |shown: usize, all: u32, noun| match shown as u32 == all {
            true => counted(all, noun),
            false => format!("{shown} of {}", counted(all, noun)),
        };
        let middle = if shuffle.combines { "buckets, after the combiner" } else { "a bucket for each reducer" };
        let titles =
            [&some(maps, self.maps(), "map"), "", middle, "network", &some(reducers, self.reducers(), "reducer")];
        for (title, width) in titles.into_iter().zip(widths) {
            canvas.text(title, heads.take_left(width), canvas.quiet(SMALL).centered());
        }

        let mut routes = Vec::new();
        for map in 0..maps as u32 {
            let row = |column: Rect| column.row(map as usize, maps, GAP);
            let bucketing = run.index.bucketing(shuffle.id, map, run.at);
            let mut outputs_of_map = run.index.copies_of(BlockId::MapOutput { shuffle: shuffle.id, map });
            let written = outputs_of_map.rfind(|copy| copy.life.started(run.at)).map(|copy| copy.bytes.to_string());
            let count = bucketing.map(|it| counted(it.records_in, "record")).or(written);
            self.draw_partition(canvas, row(inputs), Some(shuffle.parent), map, count);
            let arrow = row(step).inset(6.0, 0.0);
            canvas.arrow(vec![arrow.at(0.0, 0.5), arrow.at(1.0, 0.5)], Stroke::new(OUTLINE, canvas.palette.line));
            let state = shuffle.outputs.state(map, run.at);
            for nth in 0..reducers {
                let cell = row(buckets).row(nth, reducers, 2.0);
                let bucket = bucketing.and_then(|it| it.buckets.iter().find(|bucket| bucket.reducer == nth as u32));
                draw_bucket(canvas, cell, state, bucketing.is_some_and(|it| sends_nothing(it, nth as u32)), bucket);
                if run.index.is_logged() && state.status == Status::Disk {
                    canvas.label(&["unknown"], cell, canvas.quiet(SMALL).centered());
                }
                let to = outputs.row(nth, reducers, GAP).at(0.0, (map + 1) as f32 / (maps + 1) as f32);
                let sent = bucket.filter(|_| state.status == Status::Disk);
                routes.extend(sent.map(|bucket| (map, Curve::level(cell.at(1.0, 0.5), to), bucket)));
            }
        }
        for nth in 0..reducers {
            let fetched = self.sizes().get(nth).map(|bytes| bytes.to_string());
            self.draw_partition(canvas, outputs.row(nth, reducers, GAP), shuffle.child, nth as u32, fetched);
        }
        self.draw_routes(canvas, &routes, wire);
    }

    fn draw_routes(&self, canvas: &mut Canvas, routes: &[(u32, Curve, &BucketInfo)], wire: Rect) {
        let run = self.run;
        let child = self.shuffle.child.and_then(|rdd| run.index.rdd(rdd));
        let told = run.captioned.as_ref().is_some_and(|it| it.shuffle == Some(self.shuffle.id));
        // The maps send in turn, so that no two records meet on the way.
        let (lap, along) = run.lap(RECORD_SECONDS, 0);
        let sender = lap % routes.last().map_or(1, |(map, ..)| map + 1);
        for (map, curve, bucket) in routes {
            let state = child.map(|rdd| rdd.partitions.state(bucket.reducer, run.at)).unwrap_or_default();
            let moving = state.status == Status::Computing || (told && !self.sizes().is_empty());
            let color = if moving || state.computed > 0 { NETWORK } else { canvas.palette.rule };
            canvas.arrow(curve.points(), Stroke::new(if moving && *map == sender { RING } else { OUTLINE }, color));
            let style = record_style(canvas).centered().colored(NETWORK.ink());
            let record = bucket.sample.first().and_then(|record| style.font.fit(record, wire.w * 0.7));
            if let Some(record) = record.filter(|_| moving && *map == sender) {
                let width = style.width(&record) + 9.0;
                let inset = width / 2.0 / wire.w;
                let at = curve.at(inset + (1.0 - 2.0 * inset) * along);
                canvas.chip(&[record], Rect::around(at, width, LINE), style, NETWORK);
            }
        }
    }

    fn draw_partition(
        &self,
        canvas: &mut Canvas,
        card: Rect,
        id: Option<crate::units::RddId>,
        partition: u32,
        note: Option<String>,
    ) {
        let (run, palette) = (self.run, canvas.palette);
        canvas.shape(card, RADIUS, Some(palette.panel), Some(Stroke::new(HAIRLINE, palette.line)));
        let Some(rdd) = id.and_then(|id| run.index.rdd(id)) else { return };
        let (id, state) = (rdd.info.rdd, rdd.partitions.state(partition, run.at));
        let mut area = card.inset(GAP, 4.0);
        let mut head = area.take_top(LINE + 2.0);
        let mark = Rect::around(head.take_left(LINE).at(0.35, 0.5), 14.0, 14.0);
        canvas.piece(mark, mark, state, false);
        let name = format!("{} {partition}", rdd.name());
        let noted = canvas.label(
            &Vec::from_iter(note),
            Rect { x: head.x + 24.0, w: head.w - 24.0, ..head },
            canvas.quiet(SMALL).right(),
        );
        head.take_right(noted.map_or(0.0, |bounds| bounds.w));
        canvas.label(&[&name, &format!("part {partition}")], head, canvas.ink(SMALL).bold());
        let records = run.index.sample(id, partition).filter(|_| state.status != Status::Absent).unwrap_or_default();
        for record in records.iter().take((area.h / 18.0) as usize) {
            canvas.text(record, area.take_top(18.0), record_style(canvas));
        }
        run.ring(canvas, card, RADIUS, |it| it.is_partition(id, partition));
        run.target(canvas, card, Subject::Partition { rdd: id, partition }, format!("Partition {name}"));
    }

    /// The heaviest keys, and the bytes of each reducer, in bars of which the tallest on the page is `scale`.
    fn draw_skew(&self, canvas: &mut Canvas, mut area: Rect, scale: Bytes) {
        let (sizes, quiet) = (self.sizes(), canvas.quiet(SMALL));
        let mut keys = area.take_top(area.h / 2.0);
        canvas.text("heaviest keys, in records", keys.take_top(LINE + 6.0), quiet);
        if self.run.index.is_logged() {
            canvas.paragraph("Not in the log.", &mut keys, quiet, 2);
        } else if sizes.is_empty() {
            canvas.paragraph("Known once all maps are done.", &mut keys, quiet, 2);
        }
        if sizes.is_empty() {
            return;
        }
        let heavy = self.shuffle.heavy_keys((((keys.h - 4.0) / 22.0) as usize).min(MOST_KEYS));
        for (key, records) in &heavy {
            let at_least = if self.shuffle.counted_in_full(key) { "" } else { "≥ " };
            let mut row = keys.take_top(22.0);
            canvas.text(key, row.take_left(120.0).inset(2.0, 0.0), record_style(canvas));
            canvas.text(&format!("{at_least}{}", brief(*records)), row.take_right(72.0), canvas.ink(SMALL).right());
            let width = row.w * (*records as f64 / heavy[0].1.max(1) as f64) as f32;
            canvas.fill(rect(row.x, row.y + 5.0, width.max(HAIRLINE), 12.0), 2.0, canvas.palette.line);
        }

        let largest = sizes.iter().copied().max().unwrap_or_default();
        let mean = sizes.iter().copied().sum::<Bytes>().as_f64() / sizes.len() as f64;
        canvas.text("bytes for each reducer", area.take_top(LINE + GAP).moved(0.0, -4.0), quiet);
        let skew = format!("most: {largest}, {}× the mean", three_digits(largest.as_f64() / mean.max(1.0)));
        canvas.label(&[skew, format!("most: {largest}")], area.take_bottom(LINE + 4.0), canvas.ink(SMALL));
        // A merged bar is as tall as its largest reducer, so that a hot one never averages away.
        let groups = sizes.chunks(sizes.len().div_ceil((area.w / 4.0) as usize));
        let count = groups.len();
        for (nth, group) in groups.enumerate() {
            let share = group.iter().max().map_or(0.0, |bytes| bytes.as_f64() / scale.as_f64().max(1.0));
            let height = if share > 0.0 { (area.h * share as f32).max(OUTLINE) } else { 0.0 };
            let bar = area.column(nth, count, (area.w / count as f32 / 5.0).min(GAP)).take_bottom(height);
            canvas.shape(bar, 0.0, Some(NETWORK), (count <= 32).then(|| Stroke::new(HAIRLINE, canvas.palette.ink)));
        }
        canvas
            .line([area.at(0.0, 1.0), point(area.right(), area.bottom())], Stroke::new(HAIRLINE, canvas.palette.line));
    }
}

/// A trace lists only a map's first buckets, so a later one may hold records unseen.
pub(super) fn sends_nothing(map: &Bucketing, reducer: u32) -> bool {
    let listed = map.buckets.iter().fold(0u64, |sum, bucket| sum.saturating_add(bucket.records));
    let known = listed >= map.records_out || map.buckets.last().is_some_and(|last| last.reducer > reducer);
    known && map.buckets.iter().all(|bucket| bucket.reducer != reducer)
}

fn record_style(canvas: &Canvas) -> Style {
    canvas.ink(SMALL).mono()
}

fn draw_bucket(canvas: &mut Canvas, cell: Rect, state: PartitionState, empty: bool, bucket: Option<&BucketInfo>) {
    canvas.frame(cell, 4.0, Stroke::new(HAIRLINE, canvas.palette.line));
    let mut words = cell.inset(6.0, 0.0);
    let icon = Rect::around(words.take_left(LINE).at(0.3, 0.5), 12.0, cell.h.min(LINE) - 5.0);
    match bucket {
        Some(bucket) => {
            canvas.sheet(icon, state, false);
            let count = canvas.text(&brief(bucket.records), words, canvas.quiet(SMALL).right());
            words.take_right(count + GAP);
            let lines = ((cell.h / 18.0) as usize).clamp(1, bucket.sample.len().max(1));
            let mut block = Rect::around(words.center(), words.w, (lines as f32 * 18.0).min(cell.h));
            for records in bucket.sample.chunks(bucket.sample.len().div_ceil(lines).max(1)) {
                canvas.text(&records.join(" "), block.take_top(18.0), record_style(canvas));
            }
        }
        None if empty => drop(canvas.text("empty", words, canvas.quiet(SMALL))),
        None => {}
    }
}
