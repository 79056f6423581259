//! What a cluster is made of. The profiles in `assets/profiles` explain each field and give its source.

use serde::Deserialize;

use crate::units::{
    Bytes, NodeId, Rate, SimSpan,
    text::{optional, parsed},
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterSpec {
    pub nodes: u32,
    pub racks: u32,
    pub nodes_per_host: u32,
    pub cores: u32,
    pub speed: f64,
    #[serde(deserialize_with = "parsed")]
    pub memory: Bytes,
    #[serde(deserialize_with = "optional")]
    pub cache: Option<Bytes>,
    pub page_cache: f64,
    #[serde(deserialize_with = "parsed")]
    pub off_heap: Bytes,
    #[serde(deserialize_with = "parsed")]
    pub driver_memory: Bytes,
    #[serde(deserialize_with = "parsed")]
    pub disk: Rate,
    #[serde(deserialize_with = "parsed")]
    pub network: Rate,
    #[serde(deserialize_with = "optional")]
    pub rack_uplink: Option<Rate>,
    #[serde(deserialize_with = "parsed")]
    pub latency: SimSpan,
    /// Nodes that differ from the rest.
    pub node: Vec<NodeOverride>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeOverride {
    pub id: NodeId,
    pub cores: Option<u32>,
    #[serde(default, deserialize_with = "optional")]
    pub memory: Option<Bytes>,
    #[serde(default, deserialize_with = "optional")]
    pub disk: Option<Rate>,
    #[serde(default, deserialize_with = "optional")]
    pub network: Option<Rate>,
    /// Of its cores, where the profile's is 1.
    pub speed: Option<f64>,
    pub rack: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DfsSpec {
    #[serde(deserialize_with = "parsed")]
    pub block: Bytes,
    pub replicas: u32,
    #[serde(deserialize_with = "parsed")]
    pub dead_after: SimSpan,
    #[serde(deserialize_with = "parsed")]
    pub repair_interval: SimSpan,
    pub repair_streams: u32,
}
