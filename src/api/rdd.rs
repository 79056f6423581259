//! A program's handle on an RDD, and the marks that it can put on one.

use std::{fmt, marker::PhantomData, rc::Rc};

use super::{Context, Growth, Record, StorageLevel, context::Hold, partitioner::Placement};
use crate::{
    rdd::{Dependency, DependencyKind, RddSpec},
    units::RddId,
};

/// A dataset of `T`s, split into partitions. Cloning copies only the handle.
pub struct Rdd<T> {
    pub(super) context: Context,
    id: RddId,
    hold: Rc<Hold>,
    partitions: u32,
    pub(super) placement: Option<Rc<dyn Placement>>,
    /// The step of its operator that [`Self::with_growth`] speaks of.
    aggregation: RddId,
    records: PhantomData<fn() -> T>,
}

impl<T> Clone for Rdd<T> {
    fn clone(&self) -> Self {
        Self { context: self.context.share(), hold: self.hold.clone(), placement: self.placement.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Rdd<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rdd({}, {} partitions)", self.id, self.partitions)
    }
}

impl<T: Record> Rdd<T> {
    pub(super) fn define(context: &Context, mut spec: RddSpec, placement: Option<Rc<dyn Placement>>) -> Self {
        if spec.partitions > 0 {
            spec.partitions = context.partition_count(spec.partitions.into());
        }
        spec.partitioner = placement.as_ref().map(|placement| placement.kind().to_owned());
        let (partitions, id) = (spec.partitions, context.define(spec));
        Self {
            context: context.share(),
            id,
            hold: context.hold(id),
            partitions,
            placement,
            aggregation: id,
            records: PhantomData,
        }
    }

    /// Marks this as the last step of an operator that aggregates in an earlier one.
    pub(super) fn aggregated_in<U>(self, earlier: &Rdd<U>) -> Self {
        Self { aggregation: earlier.aggregation, ..self }
    }

    /// A dependency on this RDD, for a child in `context`.
    pub(super) fn link(&self, context: &Context, link: DependencyKind) -> Dependency {
        if !self.context.is(context) {
            context.refuse("these RDDs belong to different contexts");
        }
        Dependency { parent: self.id, link }
    }

    pub fn id(&self) -> RddId {
        self.id
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn num_partitions(&self) -> u32 {
        self.partitions
    }

    /// Gives it the name that views, reports and faults know it by.
    pub fn named(&self, name: &str) -> Self {
        self.context.with_engine(|engine| engine.rename(self.id, name));
        self.clone()
    }

    /// Says how this aggregation's size follows its input's, when a source stands for more than it holds.
    /// Without it, more data makes more keys.
    ///
    /// ```
    /// # use rddlab::{api::*, units::Bytes};
    /// # let sc = Context::default();
    /// let numbers = sc.standing_for(Bytes(1_000_000_000)).generate(4, |_, _| 0..1000);
    /// let by_last_digit = numbers.map(|n| (n % 10, 1)).reduce_by_key(|a, b| a + b, 2).with_growth(Growth::Bounded);
    /// assert_eq!(by_last_digit.count().unwrap(), 10);
    /// ```
    pub fn with_growth(&self, growth: Growth) -> Self {
        self.context.with_engine(|engine| engine.set_growth(self.aggregation, growth));
        self.clone()
    }

    /// Keeps each partition in memory once it has been computed, for as long as there is room.
    #[track_caller]
    pub fn cache(&self) -> Self {
        self.persist(StorageLevel::MEMORY_ONLY)
    }

    /// Keeps each partition once it has been computed. To change the level, call [`Self::unpersist`] first.
    #[track_caller]
    pub fn persist(&self, level: StorageLevel) -> Self {
        if let Some(Err(problem)) = self.context.with_engine(|engine| engine.persist(self.id, level)) {
            self.context.refuse(problem);
        }
        self.clone()
    }

    /// The paper's persistence priority: a block never evicts one of higher priority. The default is 0.
    pub fn with_priority(&self, priority: i32) -> Self {
        self.context.with_engine(|engine| engine.set_priority(self.id, priority));
        self.clone()
    }

    pub fn unpersist(&self) -> Self {
        self.context.with_engine(|engine| engine.unpersist(self.id));
        self.clone()
    }

    pub fn storage_level(&self) -> Option<StorageLevel> {
        self.context.with_engine(|engine| engine.storage_level(self.id)).flatten()
    }

    /// After its first job, a second job saves it in the replicated file system, and its lineage is cut.
    ///
    /// ```
    /// # let sc = rddlab::api::Context::default();
    /// let squares = sc.parallelize(0..10, 2).map(|n| n * n).cache().checkpoint();
    /// assert!(!squares.is_checkpointed());
    /// squares.count().unwrap();
    /// assert!(squares.is_checkpointed());
    /// ```
    pub fn checkpoint(&self) -> Self {
        self.context.with_engine(|engine| engine.checkpoint(self.id));
        self.clone()
    }

    /// Keeps it on the executors, and cuts its lineage after its first job. A lost partition is then lost for good.
    pub fn local_checkpoint(&self) -> Self {
        self.context.with_engine(|engine| engine.local_checkpoint(self.id));
        self.clone()
    }

    pub fn is_checkpointed(&self) -> bool {
        self.context.with_engine(|engine| engine.is_checkpointed(self.id)).unwrap_or(false)
    }
}
