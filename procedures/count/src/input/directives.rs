//! The lines that give the task, the weights, the projection and the multiplier.

use super::error::{Fault, InputError, Warnings};
use super::header::{Format, Header};
use super::lines::Line;
use super::ratio::{self, Ratio};
use super::strictness::Strictness;
use super::weights::{Dialect, WeightPairs, Weights};
use crate::formula::Variable;
use crate::kind::Kind;

/// Directives may precede the header, so their lines are kept until the file has been read.
#[derive(Default)]
pub(super) struct Directives<'a> {
    strictness: Strictness,
    /// From `c t`, with its line.
    task: Option<(Kind, usize)>,
    /// From `c MUST MULTIPLY BY`, with its line.
    multiplier: Option<(Ratio, usize)>,
    /// `c p weight`
    weights: Vec<Line<'a>>,
    /// `w`, whose meaning depends on the header.
    w_lines: Vec<Line<'a>>,
    /// `c p show` and `vp`, which list the projected variables
    shows: Vec<Line<'a>>,
    /// `c ind`: a projection in some files, and in others a set of variables that determines the rest.
    inds: Vec<Line<'a>>,
    /// `c p optshow`, in which Arjun adds the variables that the projected ones determine.
    optional_shows: Vec<Line<'a>>,
}

impl<'a> Directives<'a> {
    pub fn new(strictness: Strictness) -> Self {
        Self { strictness, ..Self::default() }
    }

    /// Returns false if `line` is only a comment.
    pub fn read(&mut self, mut line: Line<'a>, warnings: &mut Warnings) -> Result<bool, InputError> {
        if line.eat(&["w"]) {
            self.w_lines.push(line);
        } else if line.eat(&["c", "p", "weight"]) {
            self.weights.push(line);
        } else if line.eat(&["vp"]) || line.eat(&["c", "p", "show"]) {
            self.shows.push(line);
        } else if line.eat(&["c", "t"]) {
            return self.read_task(&line, warnings);
        } else if self.strictness == Strictness::FirstRelease {
            return Ok(false);
        } else if line.eat(&["c", "ind"]) {
            self.inds.push(line);
        } else if line.eat(&["c", "p", "optshow"]) {
            self.optional_shows.push(line);
        } else if line.eat(&["c", "must", "multiply", "by"]) {
            self.read_multiplier(line)?;
        } else if line.eat(&["c", "p"]) && is_directive(line.clone()) {
            return Err(line.unexpected("`show` or `weight` after `c p`", line.peek()));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn read_task(&mut self, line: &Line, warnings: &mut Warnings) -> Result<bool, InputError> {
        let name = line.peek().unwrap_or_default();
        let Some(kind) = Kind::named(name) else {
            let is_task = name.contains("mc") || is_name(name) && line.words().count() == 1;
            if is_task && self.strictness != Strictness::FirstRelease {
                return Err(line.unexpected("the task `mc`, `wmc`, `pmc` or `pwmc`", Some(name)));
            }
            warnings.add(line.number, "`c t` names none of mc, wmc, pmc and pwmc; ignored");
            return Ok(false);
        };
        match self.task.replace((kind, line.number)) {
            Some((earlier, at)) if earlier != kind => Err(Fault::Contradicts(at).at(line.number)),
            _ => Ok(true),
        }
    }

    fn read_multiplier(&mut self, mut line: Line) -> Result<(), InputError> {
        let multiplier = line.parse_with(ratio::A_MULTIPLIER, Ratio::multiplier)?;
        line.eat(&["0"]);
        line.end()?;
        match self.multiplier.replace((multiplier, line.number)) {
            Some((_, at)) => Err(Fault::SecondMultiplier(at).at(line.number)),
            None => Ok(()),
        }
    }

    pub fn is_cachet(&self, header: &Header) -> bool {
        header.format != Format::Weighted && !self.w_lines.is_empty()
    }

    fn first_weight_line(&self) -> Option<usize> {
        first_of([&self.weights, &self.w_lines])
    }

    fn first_projection_line(&self) -> Option<usize> {
        first_of([&self.shows, &self.inds])
    }

    /// The task that `c t` names, or else the one that uses all the lines present.
    pub fn kind(&self, header: &Header) -> Result<Kind, InputError> {
        let (has_weights, is_wcnf) = (self.first_weight_line().is_some(), header.format == Format::Weighted);
        if is_wcnf && !has_weights && self.strictness != Strictness::FirstRelease {
            return Err(Fault::WcnfWithoutWeights.into());
        }
        if let Some((kind, _)) = self.task {
            return Ok(kind);
        }
        if let Some(ind) = self.inds.first().filter(|_| has_weights) {
            return Err(Fault::AmbiguousInd.at(ind.number));
        }
        let has_fraction = self.multiplier.as_ref().is_some_and(|(ratio, _)| ratio.to_natural().is_none());
        Ok(Kind {
            weighted: is_wcnf || has_weights || has_fraction,
            projected: header.format == Format::Projected || self.first_projection_line().is_some(),
        })
    }

    pub fn multiplier(&self, kind: Kind) -> Result<Option<Ratio>, InputError> {
        match &self.multiplier {
            Some((ratio, line)) if !kind.weighted && ratio.to_natural().is_none() => {
                Err(Fault::FractionalMultiplier.at(*line))
            }
            multiplier => Ok(multiplier.as_ref().map(|(ratio, _)| ratio.clone())),
        }
    }

    /// The header's variables, with as much of the projection and the weights as `kind` uses.
    pub fn variables(
        &self,
        kind: Kind,
        header: &Header,
        warnings: &mut Warnings,
    ) -> Result<(Vec<Variable>, WeightPairs), InputError> {
        let mut variables =
            vec![Variable { existential: kind.projected, ..Variable::PLAIN }; header.variables];
        match (kind.projected, self.first_projection_line()) {
            (true, Some(_)) => {
                for variable in listed_variables(self.shows.iter().chain(&self.inds), header)? {
                    variables[variable].existential = false;
                }
            }
            (true, None) => {
                let line = self.task.map_or(header.line, |(_, line)| line);
                warnings.add(line, "no variable is projected, so the count is 1 or 0");
            }
            (false, Some(line)) => warnings.add(line, "the task is not projected; the projection is ignored"),
            (false, None) => {}
        }
        match (kind.weighted, self.first_weight_line()) {
            (true, _) => {
                let weights = self.weights(header)?;
                // Projecting on a determined variable changes nothing, except that its weight counts.
                for variable in listed_variables(&self.optional_shows, header)? {
                    variables[variable].existential &= !weights.lists(variable);
                }
                let pairs = weights.pairs(&variables, warnings)?;
                return Ok((variables, pairs));
            }
            (false, Some(line)) => warnings.add(line, "the task is not weighted; the weights are ignored"),
            (false, None) => {}
        }
        Ok((variables, WeightPairs::default()))
    }

    fn weights(&self, header: &Header) -> Result<Weights, InputError> {
        match (self.weights.first(), self.w_lines.first()) {
            (Some(one), Some(other)) => {
                Err(Fault::Contradicts(one.number.min(other.number)).at(one.number.max(other.number)))
            }
            (_, None) => Weights::read(&self.weights, Dialect::Since2021, header),
            _ if self.is_cachet(header) => Weights::read(&self.w_lines, Dialect::Cachet, header),
            _ => Weights::read(&self.w_lines, Dialect::Of2020, header),
        }
    }
}

fn first_of(lists: [&[Line]; 2]) -> Option<usize> {
    lists.into_iter().filter_map(|lines| Some(lines.first()?.number)).min()
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
}

/// Whether the words after `c p` are a name and numbers, and not prose or a header that is commented out.
fn is_directive(mut line: Line) -> bool {
    let name = line.next_word().unwrap_or_default();
    is_name(name) && Format::named(name).is_none() && line.is_at_number()
}

/// Each line lists variables, and may end with a 0.
fn listed_variables<'l, 'a: 'l>(
    lines: impl IntoIterator<Item = &'l Line<'a>>,
    header: &Header,
) -> Result<Vec<usize>, InputError> {
    let mut variables = Vec::new();
    for mut line in lines.into_iter().cloned() {
        while line.peek().is_some() && !line.eat(&["0"]) {
            variables.push(line.index("variable", header.variables)?);
        }
        line.end()?;
    }
    Ok(variables)
}
