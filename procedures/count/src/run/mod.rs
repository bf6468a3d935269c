//! Evaluates a program: its trees in tables on the runtime, and then its searches.

mod batch;
mod finished;
mod launch;
mod passes;
mod race;
mod searches;

use swingletree::{Checkpoint, Runtime};

use self::batch::Weighing;
use self::finished::Finished;
use self::launch::{Halt, Launcher};
use self::passes::{floats, integers};
use self::race::SavedRace;
use self::searches::Searcher;
use crate::answer::Answer;
use crate::graph::ExtFloat;
use crate::number::{Count, Fraction, Number, cancels};
use crate::prepare::Options;
use crate::program::{Operands, Precision, Program};
use crate::search::{Agenda, Progress};

/// What an earlier process has counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Saved {
    passes: Finished,
    /// One for each search that has begun.
    agendas: Vec<Agenda>,
    race: Option<SavedRace>,
}

impl Saved {
    pub fn read(checkpoint: &Checkpoint) -> swingletree::Result<Self> {
        Ok(Self {
            passes: checkpoint.note(Finished::NOTE)?.unwrap_or_default(),
            agendas: checkpoint.note(searches::NOTE)?.unwrap_or_default(),
            race: SavedRace::read(checkpoint)?,
        })
    }
}

/// Does what is not yet `saved`. It is `None` if the runtime was stopped first.
pub(crate) fn count(
    program: &Program,
    Saved { mut passes, agendas, race }: Saved,
    runtime: &mut Runtime,
    options: &Options,
    on_progress: &mut dyn FnMut(&Progress),
) -> swingletree::Result<Option<Answer>> {
    runtime.wait_for_gpu()?;
    runtime.note(searches::NOTE, &agendas);
    let answer = on_tables(program, &mut passes, runtime).and_then(|trees| {
        runtime.note(Finished::NOTE, &passes);
        let mut searcher = Searcher::new(program, agendas, race, options, on_progress);
        searcher.finish(runtime, |agendas| may_have_model(program, &trees, agendas))?;
        Ok(answer(program, &trees, searcher.agendas(), searcher.progress()))
    });
    match answer {
        Ok(answer) => Ok(Some(answer)),
        Err(Halt::Failed(error)) => Err(error),
        Err(Halt::Saved) => Ok(None),
        Err(Halt::Stopped) => {
            runtime.note(Finished::NOTE, &passes);
            runtime.save_notes().map(|()| None)
        }
    }
}

/// What the tables found.
struct Trees {
    counts: Vec<Number>,
    /// For each tree, a number that is 0 just if it has no model. They are needed only if the whole count is 0.
    models: Vec<Number>,
    is_exact: bool,
    skipped: f64,
}

fn on_tables(program: &Program, finished: &mut Finished, runtime: &mut Runtime) -> Result<Trees, Halt> {
    let (trees, estimate) = (&program.trees[..], program.estimate);
    runtime.scoped(|runtime| {
        let mut launcher = Launcher::new(runtime, trees, program.memory, finished)?;
        launcher.keep_checkpoints(estimate.seconds / estimate.rows.max(1.0));
        let numbers = |floats: &[ExtFloat]| Vec::from_iter(floats.iter().copied().map(Number::Float));
        // A search is taken to count 1, which is enough to tell whether the trees make the whole 0.
        let searches = &vec![Number::ONE; program.searches.len()];
        let total =
            |trees: &[Number], constant| program.expression.evaluate(Operands { trees, searches, constant });

        let magnitudes = floats(&mut launcher, trees, Weighing::Magnitudes)?;
        let rounded = match program.precision {
            Precision::Rounded => Some(numbers(&magnitudes)),
            Precision::Checked => {
                Some(numbers(&floats(&mut launcher, trees, Weighing::Floats)?)).filter(|values| {
                    let magnitude =
                        total(&numbers(&magnitudes), |constant| Number::Float(constant.to_float().abs()));
                    !cancels(total(values, Number::clone).to_float(), magnitude.to_float())
                })
            }
            Precision::Exact => None,
        };
        let is_exact = rounded.is_none();
        let counts = rounded.map_or_else(|| integers(&mut launcher, trees, &magnitudes), Ok)?;

        let mut models = numbers(&magnitudes);
        let is_unclear = program.kind.weighted
            && models.iter().any(Number::is_zero)
            && (!searches.is_empty() || total(&models, |_| Number::ONE).is_zero());
        if is_unclear {
            models = numbers(&floats(&mut launcher, trees, Weighing::None)?);
        }
        Ok(Trees { counts, models, is_exact, skipped: launcher.skipped_share() })
    })
}

/// A search that is not finished is taken to have one.
fn may_have_model(program: &Program, trees: &Trees, agendas: &[Agenda]) -> bool {
    let indicator = |agenda: &Agenda| Number::Small((agenda.count().is_none() || agenda.has_model()).into());
    let searches = &Vec::from_iter(agendas.iter().map(indicator));
    !program
        .expression
        .evaluate(Operands { trees: &trees.models, searches, constant: |_| Number::ONE })
        .is_zero()
}

fn answer(program: &Program, trees: &Trees, agendas: &[Agenda], search: Progress) -> Answer {
    // A search is left unfinished only if the formula has no model.
    let counts = Vec::from_iter(agendas.iter().map(|agenda| agenda.count().cloned().unwrap_or(Number::ZERO)));
    let total = program.expression.evaluate(Operands {
        trees: &trees.counts,
        searches: &counts,
        constant: Number::clone,
    });
    let integer = || total.to_integer().expect("only integers went into it").into_owned();
    let (count, fraction): (_, Option<Fraction>) = match (program.kind.weighted, trees.is_exact) {
        (false, _) => (Count::Exact(program.denominator.under(integer()).numerator.into_parts().1), None),
        (true, false) => (Count::Weighted(total.to_float() / program.denominator.to_float()), None),
        (true, true) => {
            let fraction = program.denominator.under(integer());
            (Count::Weighted(fraction.to_float()), Some(fraction))
        }
    };
    let satisfiable = !total.is_zero() || program.kind.weighted && may_have_model(program, trees, agendas);
    Answer { kind: program.kind, satisfiable, count, fraction, skipped: trees.skipped, search }
}
