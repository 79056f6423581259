//! What must hold of the Graph and Memory views of any run. Other test programs hold their runs to it too.

use std::collections::{HashMap, HashSet};

use rddlab::{
    index::{At, TraceIndex},
    scene::{
        Point, Rect,
        graph::{Dependency, Layout, Member, Options, ROOMS, Role, Thing},
        memory::Queue,
    },
    trace::{BlockId, DropReason, Edge, EventKind, EvictionOrder, Medium, StageKind},
    units::RddId,
};

type Verdict = Result<(), String>;

fn hold(holds: bool, otherwise: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise()) }
}

/// Checks one of the four layouts that a page can show: alone, above another, beside another or unfolded.
pub fn graph(index: &TraceIndex, variant: usize) -> Verdict {
    let layout = Layout::of(index, Options { room: ROOMS[variant % 4 % 3], unfolded: variant % 4 == 3 });
    links_are_the_dependencies(index, &layout)?;
    nothing_is_hidden_without_a_mark(index, &layout)?;
    boxes_nest_and_a_stage_is_one(&layout)?;
    lines_keep_clear(index, &layout)
}

fn members(layout: &Layout) -> impl Iterator<Item = &Member> {
    layout.model.items.iter().flat_map(|item| &item.members)
}

fn links_are_the_dependencies(index: &TraceIndex, layout: &Layout) -> Verdict {
    let (model, mut drawn) = (&layout.model, HashSet::new());
    for link in &model.links {
        for pair in &link.pairs {
            let (from, to) = (&model.items[link.from].members[pair.from], &model.items[link.to].members[pair.to]);
            match link.kind {
                Dependency::Narrow | Dependency::Wide => _ = drawn.insert((from.thing, to.thing, link.kind)),
                _ => hold(value_is_used(index, from.thing, to, link.kind), || {
                    format!("{:?} feeds no {to:?}", from.thing)
                })?,
            }
        }
    }
    let boxed: HashSet<_> = members(layout).map(|member| member.thing).collect();
    let mapped = index.stages.values().filter_map(|stage| match stage.info.kind {
        StageKind::Map { shuffle } => Some((shuffle, stage.info.rdd)),
        _ => None,
    });
    let named = index.rdds.values().flat_map(|rdd| &rdd.info.parents).filter_map(|parent| match parent.edge {
        Edge::Wide { shuffle, .. } => Some((shuffle, parent.rdd)),
        Edge::Narrow(_) => None,
    });
    let named: HashMap<_, _> = named.collect();
    let forwarded: HashMap<_, _> = mapped.filter(|(shuffle, _)| !named.contains_key(shuffle)).collect();
    let mut real = HashSet::new();
    for member in members(layout) {
        let (to, mut met) = (member.thing, HashSet::new());
        let mut unvisited = vec![match to {
            Thing::Rdd(rdd) => rdd,
            Thing::Files(shuffle) => *named.get(&shuffle).or(forwarded.get(&shuffle)).ok_or("files of no shuffle")?,
            Thing::Action(job) => index.jobs[&job].info.rdd,
            Thing::Broadcast(_) => continue,
        }];
        while let Some(id) = unvisited.pop() {
            let info = &index.rdds[&id].info;
            if Thing::Rdd(id) != to && boxed.contains(&Thing::Rdd(id)) {
                real.insert((Thing::Rdd(id), to, Dependency::Narrow));
            } else if met.insert(id) {
                let inside = Thing::Rdd(id) == to || info.internal || member.merged.contains(&id);
                hold(inside, || format!("a link to {to:?} passes over {id:?}"))?;
                for parent in &info.parents {
                    let forwards = forwarded.iter().filter(|(_, rdd)| **rdd == parent.rdd);
                    let wide = forwards.map(|(shuffle, _)| (Thing::Files(*shuffle), to, Dependency::Wide));
                    let wide = Vec::from_iter(wide.filter(|link| drawn.contains(link)));
                    match parent.edge {
                        Edge::Wide { shuffle, .. } => _ = real.insert((Thing::Files(shuffle), to, Dependency::Wide)),
                        Edge::Narrow(_) if wide.is_empty() => unvisited.push(parent.rdd),
                        Edge::Narrow(_) => real.extend(wide),
                    }
                }
            }
        }
        hold(member.merged.iter().all(|rdd| met.contains(rdd)), || format!("{member:?} holds a stranger"))?;
    }
    hold(drawn.is_subset(&real), || format!("invented: {:?}", drawn.difference(&real)))?;
    hold(real.is_subset(&drawn), || format!("left out: {:?}", real.difference(&drawn)))?;
    let shuffles = named.keys().chain(forwarded.keys());
    hold(shuffles.into_iter().all(|&shuffle| boxed.contains(&Thing::Files(shuffle))), || {
        "a shuffle is not drawn".into()
    })
}

fn value_is_used(index: &TraceIndex, from: Thing, to: &Member, kind: Dependency) -> bool {
    let mut uses = index.rdds.values().flat_map(|rdd| rdd.info.uses.iter().map(move |value| (&rdd.info, value)));
    let holds = |rdd: RddId| to.thing == Thing::Rdd(rdd) || to.merged.contains(&rdd);
    match (from, to.thing, kind) {
        (Thing::Broadcast(broadcast), _, Dependency::ValueInStage) => index.trace().events.iter().any(|event| {
            let EventKind::PhaseStarted { task, flows, .. } = &event.kind else { return false };
            let stage = &index.stages[&index.tasks[task].info.stage];
            flows.iter().any(|flow| flow.data == BlockId::Broadcast(broadcast))
                && (to.stage == Some(rddlab::scene::graph::Output::of(stage)) || holds(stage.info.rdd))
        }),
        (Thing::Action(job), Thing::Broadcast(id), _) => {
            uses.any(|(_, it)| it.broadcast == Some(id) && it.jobs.contains(&job))
        }
        (Thing::Action(job), ..) => uses.any(|(rdd, it)| it.jobs.contains(&job) && (rdd.internal || holds(rdd.rdd))),
        (Thing::Broadcast(id), ..) => {
            uses.any(|(rdd, it)| it.broadcast == Some(id) && (rdd.internal || holds(rdd.rdd)))
        }
        _ => false,
    }
}

fn nothing_is_hidden_without_a_mark(index: &TraceIndex, layout: &Layout) -> Verdict {
    let merged = members(layout).flat_map(|member| member.merged.iter().map(|&rdd| Thing::Rdd(rdd)));
    let present: HashSet<_> = members(layout).map(|member| member.thing).chain(merged).collect();
    let written = index.rdds.values().filter(|rdd| !rdd.info.internal).map(|rdd| Thing::Rdd(rdd.info.rdd));
    let mut all = written.chain(index.jobs.keys().map(|&job| Thing::Action(job)));
    all.try_for_each(|thing| hold(present.contains(&thing), || format!("{thing:?} is nowhere")))?;
    for (item, label) in layout.model.items.iter().zip(&layout.labels) {
        let usual = &item.members[(item.members.len() - 1) / 2];
        let Thing::Rdd(own) = usual.thing else { continue };
        hold(item.members.len() == 1 || item.in_loop.is_some(), || format!("{own:?} is folded outside a loop"))?;
        let held = 1 + usual.merged.iter().filter(|&rdd| !index.rdds[rdd].info.internal).count();
        let info = &index.rdds[&own].info;
        let named = info.name.as_ref().is_some_and(|name| *name != info.operator);
        let steps =
            label.lines.iter().filter(|(text, role)| !(text.starts_with("via ") || (named && *role == Role::Title)));
        let count = |text: &str| {
            let number = text.strip_suffix(" more").or(text.strip_suffix(" steps"));
            number.and_then(|number| number.replace(',', "").parse().ok()).unwrap_or(1)
        };
        let told: usize = steps.map(|(text, _)| count(text)).sum();
        hold(told == held, || format!("{:?} tells of {told} of {held} RDDs", label.lines))?;
    }
    Ok(())
}

fn boxes_nest_and_a_stage_is_one(layout: &Layout) -> Verdict {
    let model = &layout.model;
    for (id, place) in layout.items.iter().enumerate() {
        hold(!layout.items[..id].iter().any(|other| other.overlaps(*place)), || format!("item {id} overlaps another"))?;
        for (group, outline) in layout.groups.iter().enumerate() {
            let inside = outline.contains(place.at(0.0, 0.0)) && outline.contains(place.at(1.0, 1.0));
            let belongs = model.groups_around(id).any(|around| around == group);
            hold(if belongs { inside } else { !outline.overlaps(*place) }, || format!("item {id} and box {group}"))?;
        }
    }
    let mut boxes = HashMap::new();
    for item in model.items.iter().filter(|item| item.in_loop.is_none()) {
        let stage = item.members[0].stage;
        hold(*boxes.entry(stage).or_insert(item.group) == item.group, || format!("{stage:?} is several boxes"))?;
    }
    hold(HashSet::<_>::from_iter(boxes.values()).len() == boxes.len(), || "a box holds several stages".into())
}

/// A straight stretch of a link, and whether it is at the link's start or its end.
struct Track {
    link: usize,
    place: Rect,
    ends: [bool; 2],
}

fn lines_keep_clear(index: &TraceIndex, layout: &Layout) -> Verdict {
    let (model, mut tracks) = (&layout.model, Vec::<Track>::new());
    for (id, link) in model.links.iter().enumerate() {
        let lines = layout.lines(index, id, [link.pairs[0].from, link.pairs[0].to]);
        let marked = [link.from, link.to].iter().all(|&item| !layout.labels[item].facts.is_empty());
        hold(!lines.is_empty() || marked, || format!("link {id} is neither drawn nor named"))?;
        let around = Vec::from_iter(model.groups_around(link.from).chain(model.groups_around(link.to)));
        let groups = layout.groups.iter().enumerate().filter(|(group, _)| !around.contains(group)).map(|it| *it.1);
        let items = (0..model.items.len())
            .map(|it| if [link.from, link.to].contains(&it) { layout.body(it) } else { layout.items[it] });
        let boxes = Vec::from_iter(groups.chain(items).map(|place| place.inset(0.5, 0.5)));
        for piece in [lines.first(), lines.last()].into_iter().flatten().flat_map(|line| line.points.windows(2)) {
            let near = boxes.iter().filter(|place| place.overlaps(span(piece[0], piece[1])));
            let under =
                |place: &&Rect| (0..=64).any(|step| place.contains(piece[0].towards(piece[1], step as f32 / 64.0)));
            hold(near.filter(under).count() == 0, || format!("link {id} passes under a box at {piece:?}"))?;
        }
        let Some(points) = lines.first().map(|line| &line.points) else { continue };
        let first = tracks.len();
        for piece in points.windows(2) {
            let place = span(piece[0], piece[1]);
            let ends = [piece[0] == points[0], piece[1] == points[points.len() - 1]];
            match tracks[first..].last_mut() {
                Some(last) if last.place.union(place).h < 1.6 => {
                    (last.place, last.ends[1]) = (last.place.union(place), ends[1])
                }
                _ => tracks.push(Track { link: id, place, ends }),
            }
        }
    }
    tracks.retain(|track| track.place.w.min(track.place.h) < 1.6);
    for (nth, one) in tracks.iter().enumerate() {
        for other in tracks[..nth].iter().filter(|other| other.link != one.link && other.place.overlaps(one.place)) {
            let (a, b, shared) = (&model.links[one.link], &model.links[other.link], one.place.within(other.place));
            // Links may leave one partition together, or reach one together.
            let together = (a.from == b.from && one.ends[0] && other.ends[0])
                || (model.items[a.to].group == model.items[b.to].group
                    && (a.to == b.to || a.kind == Dependency::ValueInStage)
                    && one.ends[1]
                    && other.ends[1]);
            let short = shared.w.max(shared.h) < 12.0;
            hold(together || short, || format!("links {} and {} share a track at {shared:?}", one.link, other.link))?;
        }
    }
    Ok(())
}

fn span(from: Point, to: Point) -> Rect {
    Rect::around(from, 1.0, 1.0).union(Rect::around(to, 1.0, 1.0))
}

/// From a node's last change before each eviction up to it, the view must name the victim as the next to go.
/// With `ordered`, each block that it shows before the victim must have a reason to stay. Gives how many it checked.
pub fn memory(index: &TraceIndex, ordered: bool) -> Result<usize, String> {
    let mut checked = 0;
    for (id, event) in index.trace().iter() {
        let EventKind::Dropped { node, data, medium: Medium::Memory, reason } = event.kind else { continue };
        if !matches!(reason, DropReason::Evicted | DropReason::EvictedForExecution) {
            continue;
        }
        let (node, before) = (&index.nodes[&node], At { time: event.time, seen: id.index() });
        let changed = node.storage.until(before).last().ok_or("an eviction from nothing")?.0;
        for at in [At { time: index.trace().events[changed.index()].time, seen: changed.index() + 1 }, before] {
            let queue = Queue::of(index, node, at);
            let named = queue.next.map(|next| queue.blocks[next].data);
            hold(named == Some(data), || format!("event {id} evicts {data:?}, but {named:?} was to go next"))?;
        }
        let (queue, rdd) =
            (Queue::of(index, node, before), |data| if let BlockId::Rdd { rdd, .. } = data { Some(rdd) } else { None });
        let known = index.run().is_some_and(|run| run.eviction != Some(EvictionOrder::Other));
        for copy in queue.blocks[..queue.next.unwrap_or(0)].iter().filter(|_| ordered && known) {
            let is_read = copy.reads.iter().filter(|read| **read < id).any(|read| {
                matches!(index.kind(*read), Some(EventKind::TaskPlanned { task, .. }) if index.tasks[task].life.holds(before))
            });
            let own = rdd(copy.data).is_some() && index.newcomer(id).and_then(rdd) == rdd(copy.data);
            hold(is_read || own, || format!("event {id} evicts {data:?}, but {:?} is shown before it", copy.data))?;
        }
        checked += 1;
    }
    Ok(checked)
}
