//! Dashed outlines around the RDDs that one task streams through.

use super::{
    diagram::{Diagram, STAGE_PADDING},
    graph::{Item, Passage},
};
use crate::{
    captions::CaptionKind,
    index::{Stage, StageStatus, Subject},
    scene::{
        Rect, Stroke,
        canvas::{Canvas, rounded},
        rect,
        run::Run,
        theme::*,
    },
    trace::{SkipReason, StageKind},
    units::StageId,
};

struct Outline<'a> {
    stage: &'a Stage,
    area: Rect,
    items: Vec<usize>,
}

pub(super) fn draw(canvas: &mut Canvas, run: &Run, diagram: &Diagram) {
    let mut outlines = outlines(run, diagram);
    if run.tells(CaptionKind::Action) && !run.page.framing.reduced_motion {
        // The planner works back from the result.
        let job = run.index.jobs_so_far(run.at).last().map(|(id, _)| *id);
        let mut left = (run.page.cue.elapsed / HOP_SECONDS) as isize + 1;
        outlines.reverse();
        outlines.retain(|outline| {
            left -= isize::from(Some(outline.stage.info.job) == job);
            left >= 0 || Some(outline.stage.info.job) != job
        });
    }
    for Outline { stage, area, items } in outlines {
        let (status, palette, id) = (stage.status(run.at), canvas.palette, stage.info.stage);
        let stressed = run.stresses(|it| it.subject == Subject::Stage(id));
        let active = status == StageStatus::Active;
        if active {
            canvas.fill(area, RADIUS, palette.panel);
        }
        let width = if stressed { RING } else { OUTLINE };
        let stroke =
            Stroke { width, color: if active || stressed { palette.ink } else { palette.line }, dash: Some(5.0) };
        let corners = [(0.5, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0), (0.5, 0.0)];
        canvas.line(rounded(&corners.map(|(across, down)| area.at(across, down))), stroke);
        let wide = || diagram.graph.links.iter().filter(|link| matches!(link.passage, Passage::Wide(..)));
        let between_shuffles =
            wide().any(|link| items.contains(&link.to)) && wide().any(|link| items.contains(&link.from));
        let wordings = wordings(run, stage, between_shuffles);
        let spoken =
            if wordings[0].starts_with("stage") { wordings[0].clone() } else { format!("stage {id}: {}", wordings[0]) };
        let style = if active || stressed { canvas.ink(SMALL) } else { canvas.quiet(SMALL) };
        canvas.chip(&wordings, rect(area.x + GAP, area.y - LINE / 2.0, area.w - GAP, LINE), style, palette.page);
        run.target(canvas, area.inset(0.0, -4.0), Subject::Stage(id), spoken);
    }
}

/// Regions that now run as one stage share an outline, if it takes in nothing else.
fn outlines<'a>(run: &Run<'a>, diagram: &Diagram<'a>) -> Vec<Outline<'a>> {
    let mut drawn: Vec<_> = diagram.drawn().collect();
    drawn.sort_by_key(|(.., spot)| spot.place.region);
    let regions = drawn.chunk_by(|a, b| a.2.place.region == b.2.place.region).filter_map(|region| {
        let latest = |item: &Item| item.merged.iter().filter_map(|step| step.stage.until(run.at).last()).max().copied();
        let stage = run.index.stage(region.iter().rev().find_map(|(_, item, _)| latest(item))?.1)?;
        let shuffles = |item| {
            diagram.graph.links.iter().any(|link| link.from == item && matches!(link.passage, Passage::Wide(..)))
        };
        let files = region
            .iter()
            .filter(|(index, ..)| shuffles(*index))
            .map(|(.., spot)| Rect { w: spot.body.w + diagram.measures.files + 2.0, ..spot.body });
        let area = region.iter().map(|(.., spot)| spot.whole).chain(files).reduce(Rect::union)?;
        let area = rect(area.x, area.y - 2.0, area.w, area.h + 2.0).inset(-STAGE_PADDING, -STAGE_PADDING);
        Some(Outline { stage, area, items: region.iter().map(|(index, ..)| *index).collect() })
    });
    let mut outlines: Vec<Outline> = Vec::new();
    for region in regions {
        let joins = |outline: &&mut Outline| {
            let inside = |item: &usize| outline.items.contains(item) || region.items.contains(item);
            let mut wide = diagram.graph.links.iter().filter(|link| matches!(link.passage, Passage::Wide(..)));
            let joint = outline.area.union(region.area);
            outline.stage.info.stage == region.stage.info.stage
                && !wide.any(|link| inside(&link.from) && inside(&link.to))
                && !drawn.iter().any(|(index, _, spot)| !inside(index) && spot.whole.overlaps(joint))
        };
        match outlines.iter_mut().find(joins) {
            Some(outline) => {
                outline.area = outline.area.union(region.area);
                outline.items.extend(region.items);
            }
            None => outlines.push(region),
        }
    }
    outlines
}

fn wordings(run: &Run, stage: &Stage, between_shuffles: bool) -> Vec<String> {
    let (id, at) = (stage.info.stage, run.at);
    if run.index.strategy().is_hadoop() {
        let maps = |id: &StageId| run.index.stage(*id).is_some_and(|it| matches!(it.info.kind, StageKind::Map { .. }));
        let name = match stage.info.kind {
            // Between two shuffles lie the reduce of one job and the map of the next.
            _ if between_shuffles && stage.status(at) != StageStatus::Active => "reduce, map",
            StageKind::Save | StageKind::Result if stage.info.parents.iter().any(maps) => "reduce",
            _ => "map",
        };
        return vec![name.into()];
    }
    let plain = format!("stage {id}");
    let mut wordings = match (stage.status(at), stage.attempts_so_far(at).len()) {
        (StageStatus::Skipped, _) => {
            let reason = match stage.skipped {
                Some((_, SkipReason::OutputExists)) => "its files are on disk",
                _ => "its result is kept",
            };
            vec![format!("{plain} skipped: {reason}"), format!("{plain} skipped"), "skipped".into()]
        }
        (StageStatus::Failed, _) => vec![format!("{plain} failed"), "failed".into()],
        (_, attempts @ 2..) => vec![format!("{plain}, attempt {attempts}"), format!("{plain} again")],
        _ if stage.info.kind == StageKind::Result => {
            Vec::from_iter(run.index.job(stage.info.job).map(|job| format!("{plain}: {}", job.info.action)))
        }
        _ => Vec::new(),
    };
    wordings.push(plain);
    wordings
}
