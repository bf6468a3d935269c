//! `swingletree roots`.

mod json;
mod plot_file;
mod report;

use std::io::Read;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use swingletree_roots::graph::Tolerance;
use swingletree_roots::{Limits, MAX_INPUT_BYTES, Problem, Settings, Solve, SweepOptions, output};
use tracing::warn;

use self::report::Report;
use crate::exit::{Status, bad_input};
use crate::invocation::{Invocation, Source};
use crate::options::Common;
use crate::output::Output;
use crate::session::Session;

/// Find every root of a system of equations, with proof
#[derive(Args)]
pub struct Roots {
    /// With --box, equations and inequalities such as 'x^2 + y^2 = 1; y = x; x > 0'. Without it, a Minibex file, or - for standard input
    #[arg(value_name = "EQUATIONS|FILE", allow_hyphen_values = true)]
    input: String,

    /// Each variable's range, such as 'x=0..1 y=-5..oo', or 'v[3]=0..1' for a vector
    #[arg(long = "box", value_name = "RANGES")]
    ranges: Option<String>,

    /// The width to narrow roots to, relative to the larger of 1 and their size
    #[arg(long, value_name = "WIDTH", default_value = "1e-12", value_parser = tolerance, allow_hyphen_values = true)]
    tolerance: Tolerance,

    /// Solve one problem for each value of a parameter, such as t=0..1, and write CSV
    #[arg(long, value_name = "RANGE")]
    sweep: Option<String>,

    /// How many values the parameter takes. The upper end of its range is not one of them
    #[arg(long, value_name = "N", default_value = "100", requires = "sweep")]
    steps: NonZeroU32,

    /// Draw one or two variables, or a sweep of one, with the roots
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// Stop after about this many roots. Each `resume` from there finds as many again
    #[arg(long, value_name = "N", default_value_t = Limits::default().roots, value_parser = value_parser!(u64).range(1..))]
    max_roots: u64,

    /// Stop after about this many undecided boxes, counted before they are merged
    #[arg(long, value_name = "N", default_value_t = Limits::default().undecided, value_parser = value_parser!(u64).range(1..))]
    max_undecided: u64,

    #[command(flatten)]
    pub common: Common,
}

fn tolerance(text: &str) -> Result<Tolerance, &'static str> {
    text.parse().ok().and_then(Tolerance::new).ok_or("expected a width from 1e-15 to 1")
}

impl Roots {
    pub fn run(self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let most = MAX_INPUT_BYTES as u64;
        let file =
            self.ranges.is_none().then(|| invocation.read_now("equations", Path::new(&self.input), most));
        let file = file.transpose().map_err(|error| {
            bad_input(format_args!("{error}; equations need `--box`, such as `--box x=0..1`"))
        })?;
        let (mut session, problem) =
            Session::start("roots", &self.common, &mut invocation, || self.prepare(file))?;
        let mut settings = Settings::default();
        settings.tolerance = self.tolerance;
        (settings.limits.roots, settings.limits.undecided) = (self.max_roots, self.max_undecided);

        let output = Output::new(&invocation, &self.common, "\n");
        let mut report = Report::new(&problem, &settings, &output, self.common.json, self.plot.is_some())?;
        let checkpoint = invocation.checkpoint.as_ref();
        checkpoint.into_iter().try_for_each(|checkpoint| report.resume(checkpoint))?;
        let ending = problem.solve_each(&mut session.runtime, &settings, checkpoint, &mut report)?;
        if let Some(path) = &self.plot {
            plot_file::write(path, &report.plot()?)?;
        }
        session.finish(report.finish(ending)?)
    }

    fn prepare(&self, file: Option<Source>) -> anyhow::Result<Problem> {
        let sweep = self.sweep.as_deref().map(|range| SweepOptions { range, steps: self.steps });
        let problem = match file {
            Some(file) => {
                let mut bytes = Vec::new();
                file.open()?.read_to_end(&mut bytes)?;
                let problem = Problem::from_minibex(&String::from_utf8_lossy(&bytes), sweep)
                    .map_err(|error| bad_input(format_args!("{file}: {error}")))?;
                if let Some(warning) = problem.warning() {
                    warn!("{file}: {warning}");
                }
                problem
            }
            None => Problem::from_equations(&self.input, self.ranges.as_deref().unwrap_or_default(), sweep)
                .map_err(bad_input)?,
        };
        // A plot that cannot be made must not cost a whole search.
        if let Some(path) = &self.plot {
            output::plot(&problem, []).map_err(bad_input)?;
            plot_file::check(path, &self.common)?;
        }
        Ok(problem)
    }
}
