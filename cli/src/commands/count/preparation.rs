//! From the files, or a checkpoint, to a plan that suits the device.

use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;
use swingletree_count::{
    Cnf, Estimate, Fault, InputError, Kind, Options, Plan, Strictness, TreeDecomposition, decompressed,
};
use tracing::{info, info_span, warn};

use crate::exit::bad_input;
use crate::invocation::{Invocation, Source};

/// A run that is expected to take longer is announced.
const LONG_SECONDS: f64 = 1.0;

/// What the files hold.
struct Problem {
    cnf: Cnf,
    decomposition: Option<TreeDecomposition>,
}

pub struct Planned {
    plan: Plan,
    /// The device that it was made for.
    options: Options,
    /// To plan again for another device. A checkpoint's plan has none, and is followed as it is.
    problem: Option<Arc<Problem>>,
    is_outdated: bool,
}

/// Reads and plans, on a thread that a time limit may abandon.
pub struct Preparation {
    formula: Source,
    decomposition: Option<Source>,
    options: Options,
    kind: Arc<OnceLock<Kind>>,
}

fn malformed(source: &Source, error: &InputError) -> anyhow::Error {
    let advice = match error.fault {
        Fault::MissingClauses { .. } => "; `--allow-missing-clauses` counts it anyway",
        _ => "",
    };
    bad_input(format_args!("{source}: {error}{advice}"))
}

impl Preparation {
    pub fn new(formula: Source, decomposition: Option<Source>, options: Options) -> Self {
        Self { formula, decomposition, options, kind: Arc::default() }
    }

    /// It is set once the formula is read, so a run that stops before it has a plan can still report it.
    pub fn kind(&self) -> Arc<OnceLock<Kind>> {
        Arc::clone(&self.kind)
    }

    pub fn start(&self, strictness: Strictness) -> anyhow::Result<Planned> {
        self.plan(self.read(strictness)?)
    }

    fn read(&self, strictness: Strictness) -> anyhow::Result<Cnf> {
        self.try_read(strictness)?.map_err(|error| malformed(&self.formula, &error))
    }

    /// The outer error is for a file that cannot be opened.
    fn try_read(&self, strictness: Strictness) -> anyhow::Result<Result<Cnf, InputError>> {
        let _span = info_span!("read").entered();
        Ok(Cnf::read_with(decompressed(&self.formula.path, self.formula.open()?), strictness))
    }

    fn plan(&self, cnf: Cnf) -> anyhow::Result<Planned> {
        cnf.warnings().iter().for_each(|warning| warn!("{}: {warning}", self.formula));
        let decomposition = self.decomposition.as_ref().map(|file| {
            TreeDecomposition::read(decompressed(&file.path, file.open()?), &cnf)
                .map_err(|error| malformed(file, &error))
        });
        let problem = Problem { decomposition: decomposition.transpose()?, cnf };
        self.kind.get_or_init(|| problem.cnf.kind());
        Arc::new(problem).plan(self.options.clone())
    }

    pub fn follow(&self, saved: Plan) -> Planned {
        Planned { plan: saved, options: self.options.clone(), problem: None, is_outdated: false }
    }

    /// Counts wholly by today's reading of the file if it can, and else wholly by the first release's.
    pub fn resume_first_release(&self, saved: Option<Plan>) -> anyhow::Result<Planned> {
        let (file, earlier) = (&self.formula, self.read(Strictness::FirstRelease)?);
        let is_saved = saved.is_some();
        let go_on = |cnf| saved.map_or_else(|| self.plan(cnf), |plan| Ok(self.follow(plan)));
        let obstacle = match self.try_read(Strictness::Strict)? {
            Ok(cnf) if cnf.is_same_problem(&earlier) => return go_on(cnf),
            Ok(cnf) => {
                if is_saved {
                    warn!(
                        "{file}: the checkpoint's release ignored a projection or a multiplier, so the count starts again"
                    );
                }
                return self.plan(cnf);
            }
            Err(error) => error,
        };
        warn!("{file}: counted as the checkpoint's release read it, which may be wrong: {obstacle}");
        Ok(Planned { is_outdated: true, ..go_on(earlier)? })
    }
}

impl Problem {
    fn plan(self: Arc<Self>, options: Options) -> anyhow::Result<Planned> {
        let _span = info_span!("plan").entered();
        let plan = match &self.decomposition {
            Some(given) => Plan::with_decomposition(&self.cnf, given, &options)?,
            None => Plan::new(&self.cnf, &options)?,
        };
        Ok(Planned { plan, options, problem: Some(self), is_outdated: false })
    }
}

impl Planned {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether it follows the first release's reading of a file that today's rules refuse.
    pub fn is_outdated(&self) -> bool {
        self.is_outdated
    }

    /// The work of planning again, if this plan does not suit `device`.
    pub fn replan_for(&self, device: &Options) -> Option<impl FnOnce() -> anyhow::Result<Self> + use<>> {
        let (problem, device) = (self.problem.clone().filter(|_| !self.suits(device))?, device.clone());
        let is_outdated = self.is_outdated;
        Some(move || Ok(Self { is_outdated, ..problem.plan(device)? }))
    }

    pub fn seconds(&self, device: &Options) -> f64 {
        self.plan.estimate().seconds * self.options.rows_per_second / device.rows_per_second
    }

    pub fn has_search(&self) -> bool {
        self.plan.estimate().searches > 0
    }

    pub fn fits(&self, device: &Options) -> bool {
        self.plan.estimate().peak_bytes <= device.memory
    }

    /// A device that is slower than was expected makes a longer search pay.
    fn suits(&self, device: &Options) -> bool {
        let as_expected = device.rows_per_second >= self.options.rows_per_second;
        self.fits(device) && (as_expected || self.seconds(device) < LONG_SECONDS)
    }

    pub fn announce(&self, device: &Options, invocation: &Invocation) {
        let (Estimate { width, rows, bags, splits, peak_bytes, searches, .. }, seconds) =
            (self.plan.estimate(), self.seconds(device));
        info!(width, rows, bags, splits, peak_bytes, seconds, searches, "planned");
        if searches > 0 {
            let (what, threads) =
                (if searches == 1 { "component is" } else { "components are" }, device.threads);
            invocation.note(format_args!(
                "{searches} {what} too wide for tables: searching on {threads} of the host's threads"
            ));
        }
        if seconds >= LONG_SECONDS {
            invocation.note(format_args!(
                "width {width}: {rows:.1e} rows in {bags} bags after {splits} splits, {} of tables, roughly {seconds:.0} s",
                ByteSize(peak_bytes)
            ));
        }
    }
}
