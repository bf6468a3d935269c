//! What findings are made from.

use swingletree::Backend;
use swingletree::profile::{ProcedureProfile, Profile};

use crate::figures::{FindingKind, Graph, Procedure, Scheduler, Seconds};
use crate::layout::main_graph;
use crate::terms::Terms;
use crate::timeline;

/// What costs a smaller share of the run than this is not mentioned.
pub const NOTABLE: f64 = 0.15;

/// A finding, with about the share of the run that it costs.
pub struct Loss {
    pub cost: f64,
    pub kind: FindingKind,
    pub text: String,
    pub advice: &'static str,
}

pub struct Run<'a> {
    pub backend: Backend,
    /// The threads that the host can run at once.
    pub cores: usize,
    pub profile: &'a Profile,
    pub seconds: &'a Seconds,
    pub scheduler: &'a Scheduler,
    pub procedures: &'a [Procedure],
    pub graphs: &'a [Graph],
}

impl Run<'_> {
    pub fn terms(&self) -> Terms {
        Terms::of(&self.backend.to_string())
    }

    /// Those of the graph that ran longest.
    pub fn workers(&self) -> u32 {
        let main = self.profile.graphs.iter().max_by_key(|graph| graph.nanos);
        main.map_or(0, |graph| graph.residency.launched.min(graph.residency.warps * graph.residency.tracks))
    }

    pub fn main_graph(&self) -> Option<&Graph> {
        main_graph(self.graphs)
    }

    /// The share of the run that a loss within a procedure weighs on. Where most workers are idle, it is the lesser.
    pub fn weight(&self, procedure: &Procedure) -> f64 {
        procedure.share * (1.0 - self.scheduler.idle).max(0.2)
    }

    /// One kind of `loss` in each procedure. The worst answers for them all, so that many small ones are not missed.
    pub fn in_each_procedure(
        &self,
        loss: impl Fn(&Procedure, &ProcedureProfile) -> Option<Loss>,
    ) -> Vec<Loss> {
        let all = self.procedures.iter().zip(timeline::procedures(self.profile));
        let mut losses: Vec<_> = all.filter_map(|(procedure, recorded)| loss(procedure, recorded)).collect();
        let total: f64 = losses.iter().map(|loss| loss.cost).sum();
        if let Some(worst) = losses.iter_mut().max_by(|a, b| a.cost.total_cmp(&b.cost)) {
            worst.cost = total;
        }
        losses
    }
}
