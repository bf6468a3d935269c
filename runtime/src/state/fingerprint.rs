//! What a graph declares about its data.

use serde::{Deserialize, Serialize};
use swingletree_device::api::GraphInfo;

/// Graphs that agree in it can run each other's tasks, whatever their code, threads and scratch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    graph: String,
    version: u32,
    /// Of the environment, the totals and an output.
    sizes: [u32; 3],
    phases: Vec<u32>,
    procedures: Vec<PayloadLayout>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct PayloadLayout {
    procedure: String,
    bytes: u32,
    align: u32,
    kind: u8,
    has_priority: bool,
}

impl Fingerprint {
    pub fn of(graph_info: &GraphInfo) -> Self {
        let procedures = graph_info.procedures.iter().map(|info| PayloadLayout {
            // Compilers space the tokens of a type differently.
            procedure: info.name.split_whitespace().collect(),
            bytes: info.payload_bytes,
            align: info.payload_align,
            kind: info.kind as u8,
            has_priority: info.has_priority(),
        });
        Self {
            graph: graph_info.name.to_owned(),
            version: graph_info.version,
            sizes: [graph_info.env_bytes, graph_info.totals_bytes, graph_info.output_bytes],
            phases: graph_info.phases.to_vec(),
            procedures: procedures.collect(),
        }
    }

    pub fn graph(&self) -> &str {
        &self.graph
    }

    /// How the graph that had this fingerprint differs from the given one, if it does.
    pub fn mismatch(&self, graph_info: &GraphInfo) -> Option<String> {
        let (ours, name, version) = (Self::of(graph_info), self.graph.escape_debug(), self.version);
        if self.graph != ours.graph {
            Some(format!("it is of the graph `{name}`, not `{}`", ours.graph))
        } else if version != ours.version {
            Some(format!("it is of version {version} of `{name}`, and this program has {}", ours.version))
        } else {
            (*self != ours).then(|| format!("`{name}` had other procedures or payloads when it was written"))
        }
    }
}
