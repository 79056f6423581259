//! The lineage graph. An RDD's parents always have smaller ids, so it has no cycles.

use petgraph::graph::{DiGraph, NodeIndex};

use super::{Link, Narrow, RddSpec, ShuffleSpec};
use crate::{
    trace::{Edge, ParentInfo},
    units::{RddId, ShuffleId},
};

/// One wide dependency.
#[derive(Clone, Debug)]
pub struct Shuffle {
    pub parent: RddId,
    pub child: RddId,
    /// `None` passes each partition whole to the reducer of the same number.
    pub spec: Option<ShuffleSpec>,
}

#[derive(Debug)]
struct Node {
    spec: RddSpec,
    parents: Vec<ParentInfo>,
    order: Order,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Order {
    /// Its records come in no fixed order.
    unordered: bool,
    /// A second run may put other records in a partition.
    indeterminate: bool,
}

/// Edges run from parent to child.
#[derive(Debug, Default)]
pub struct Lineage {
    graph: DiGraph<Node, ()>,
    shuffles: Vec<Shuffle>,
}

impl Lineage {
    pub fn len(&self) -> usize {
        self.graph.node_count()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn add(&mut self, spec: RddSpec) -> Result<RddId, String> {
        self.validate(&spec)?;
        let rdd = RddId::from_index(self.len());
        let mut parents = Vec::new();
        for dependency in &spec.dependencies {
            let edge = match &dependency.link {
                Link::Narrow(narrow) => Edge::Narrow(narrow.clone()),
                Link::Shuffle(shuffle) => Edge::Wide {
                    shuffle: self.add_shuffle(dependency.parent, rdd, Some(shuffle.clone())),
                    combines: shuffle.combines,
                },
            };
            parents.push(ParentInfo { rdd: dependency.parent, edge });
        }
        let sources: Vec<_> = parents.iter().map(|parent| NodeIndex::new(parent.rdd.index())).collect();
        let order = self.order_after(&parents, &spec);
        let index = self.graph.add_node(Node { spec, parents, order });
        for source in sources {
            self.graph.add_edge(source, index, ());
        }
        Ok(rdd)
    }

    pub fn add_shuffle(&mut self, parent: RddId, child: RddId, spec: Option<ShuffleSpec>) -> ShuffleId {
        self.shuffles.push(Shuffle { parent, child, spec });
        ShuffleId::from_index(self.shuffles.len() - 1)
    }

    /// Forgets an RDD's parents. What a checkpoint holds is fixed, whatever made it.
    pub fn cut(&mut self, rdd: RddId) {
        self.graph[NodeIndex::new(rdd.index())].parents.clear();
        let mut stale = std::collections::BTreeSet::from([rdd]);
        while let Some(next) = stale.pop_first() {
            let order = self.order_after(self.parents(next), self.spec(next));
            if std::mem::replace(&mut self.graph[NodeIndex::new(next.index())].order, order) != order {
                stale.extend(self.children(next));
            }
        }
    }

    fn order_after(&self, parents: &[ParentInfo], spec: &RddSpec) -> Order {
        let mut order = Order::default();
        for ParentInfo { rdd, edge } in parents {
            let parent = self.node(*rdd).order;
            order.unordered |= parent.unordered || matches!(edge, Edge::Wide { .. });
            order.indeterminate |= parent.indeterminate || (parent.unordered && spec.order_sensitive);
        }
        order
    }

    pub fn spec(&self, rdd: RddId) -> &RddSpec {
        &self.node(rdd).spec
    }

    pub fn spec_mut(&mut self, rdd: RddId) -> &mut RddSpec {
        &mut self.graph[NodeIndex::new(rdd.index())].spec
    }

    pub fn parents(&self, rdd: RddId) -> &[ParentInfo] {
        &self.node(rdd).parents
    }

    pub fn children(&self, rdd: RddId) -> impl Iterator<Item = RddId> + '_ {
        self.graph.neighbors(NodeIndex::new(rdd.index())).map(|child| RddId::from_index(child.index()))
    }

    pub fn is_indeterminate(&self, rdd: RddId) -> bool {
        self.node(rdd).order.indeterminate
    }

    pub fn shuffle(&self, shuffle: ShuffleId) -> &Shuffle {
        &self.shuffles[shuffle.index()]
    }

    pub fn shuffle_count(&self) -> usize {
        self.shuffles.len()
    }

    /// The RDD as a message names it.
    pub fn describe(&self, rdd: RddId) -> String {
        let spec = self.spec(rdd);
        spec.name.clone().unwrap_or_else(|| format!("the {} on line {}", spec.operator, spec.site.line))
    }

    fn node(&self, rdd: RddId) -> &Node {
        &self.graph[NodeIndex::new(rdd.index())]
    }

    fn validate(&self, spec: &RddSpec) -> Result<(), String> {
        let fits = |parent: RddId, link: &Link| {
            let available = self.spec(parent).partitions;
            match link {
                Link::Shuffle(_) => spec.partitions > 0 || available == 0,
                Link::Narrow(Narrow::OneToOne) => spec.partitions <= available,
                Link::Narrow(Narrow::Range { count, .. } | Narrow::Grid { count, .. }) => *count <= available,
                Link::Narrow(Narrow::Groups(groups)) => groups.iter().flatten().all(|&p| p < available),
            }
        };
        let linked = spec.dependencies.iter().all(|d| d.parent.index() < self.len() && fits(d.parent, &d.link));
        let sourced = spec.source.as_ref().is_none_or(|source| source.splits.len() == spec.partitions as usize);
        if linked && sourced { Ok(()) } else { Err(format!("{} does not fit its parents' partitions", spec.operator)) }
    }
}
