//! A system in the forms that are searched and checked.

use crate::constraint::{Constraint, Relation, independent_first};
use crate::domain::{Sweep, Variable};
use crate::elimination::{Linear, eliminate};
use crate::error::Cause;
use crate::expression::Expressions;
use crate::factoring::{self, Quadratics};
use crate::graph::Interval;
use crate::network::{self, Tables};
use crate::program::Program;
use crate::tails::{self, Bounded};

/// The most variables that a text may declare.
pub(crate) const MAX_VARIABLES: usize = 2048;

/// Up to this many variables, a lane for each box gets through so many boxes that it beats the stronger contraction
/// of a network. Its registers must fit in shared memory, which limits the operations of an equation too.
const MOST_ON_A_TAPE: usize = 4;
/// Up to this many it often does.
const MOST_TRIED_ON_A_TAPE: usize = 12;
/// A tape is slow to bring a side down from a larger size than this, since it cuts in the middle.
const WIDEST_TRIED: f64 = 1e4;
const LONGEST_ON_A_TAPE: usize = 1000;

/// What is wrong, and with which of the constraints.
type Fault = (Option<usize>, Cause);

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub variables: Vec<Variable>,
    pub sweep: Option<Sweep>,
    /// The bounded box that is searched.
    pub region: Vec<Interval>,
    /// The parts of an infinite box that are not searched, and may hold roots.
    pub tails: Vec<Vec<Interval>>,
    /// An equation for each variable, then any other equations, then the inequalities, and last redundant equations.
    pub program: Program,
    /// Where the second and the third of those groups end.
    pub equations: usize,
    pub constraints: usize,
    /// What is searched, unless the program is.
    pub network: Option<Tables>,
    /// Another form of the program, if that is worth a short search before the network.
    pub factored: Option<Program>,
}

impl Model {
    /// There is at least an equation for each variable.
    pub(crate) fn new(
        mut expressions: Expressions,
        given: Vec<Constraint>,
        variables: Vec<Variable>,
        sweep: Option<Sweep>,
    ) -> Result<Self, Fault> {
        let (n, parameter) = (variables.len(), sweep.as_ref().map_or(Interval::ZERO, Sweep::range));
        let whole: Vec<_> = variables.iter().map(Variable::range).collect();
        let mut compile = |order: &[usize]| {
            let mut program = Program::new(n);
            for &index in order {
                let root = given[index].violation(&mut expressions);
                root.and_then(|root| program.push(&expressions, root))
                    .map_err(|cause| (Some(index), cause))?;
            }
            Ok(program)
        };
        let (mut order, inequalities): (Vec<_>, Vec<_>) =
            (0..given.len()).partition(|&index| given[index].relation == Relation::Zero);
        let (equations, registers) = (order.len(), &mut Vec::new());
        if equations > n {
            let chosen =
                independent_first(&mut compile(&order)?.evaluator(parameter, registers), equations, &whole);
            order = chosen.into_iter().map(|position| order[position]).collect();
        }
        order.extend(inequalities);
        let mut program = compile(&order)?;
        let constraints: Vec<_> = order.into_iter().map(|index| given[index]).collect();

        let system = &mut program.evaluator(parameter, registers);
        let Bounded { region, tails } = tails::bound(&expressions, &constraints, system, &whole, parameter);
        let of_all = |cause| (None, cause);
        let fits = n <= MOST_TRIED_ON_A_TAPE && program.longest() <= LONGEST_ON_A_TAPE;
        let (mut network, mut factored) = (None, None);
        if fits && n <= MOST_ON_A_TAPE {
            let implied = eliminate(system, &region);
            implied.iter().try_for_each(|linear| program.push_linear(linear)).map_err(of_all)?;
        } else {
            let tables =
                network::compile(&mut expressions, &constraints, &region, parameter).map_err(of_all)?;
            // A shared sum is structure that only the network can use.
            let is_plain = tables.network().variables() == n;
            let is_narrow =
                region.iter().all(|side| side.width() <= WIDEST_TRIED * side.mignitude().max(1.0));
            if fits && is_plain && is_narrow {
                // If factoring takes the tape past a limit, the network does without it.
                factored = factored_program(&mut expressions, &constraints, n, &eliminate(system, &region))
                    .ok()
                    .filter(|program| program.longest() <= LONGEST_ON_A_TAPE);
            }
            network = Some(tables);
        }
        let constraints = constraints.len();
        Ok(Self { variables, sweep, region, tails, program, equations, constraints, network, factored })
    }
}

/// The constraints with their common factors taken out, and then redundant equations. Completed squares are among
/// those, so that their rounding errors stay out of the Newton step.
fn factored_program(
    expressions: &mut Expressions,
    constraints: &[Constraint],
    variables: usize,
    implied: &[Linear],
) -> Result<Program, Cause> {
    let (mut program, mut redundant) = (Program::new(variables), Vec::new());
    for constraint in constraints {
        let root = constraint.violation(expressions)?;
        let [kept, completed] = [Quadratics::Kept, Quadratics::Completed]
            .map(|form| factoring::factored(expressions, root, form));
        let kept = kept?;
        program.push(expressions, kept)?;
        redundant.extend(Some(completed?).filter(|&completed| completed != kept));
    }
    redundant.into_iter().try_for_each(|root| program.push(expressions, root))?;
    implied.iter().try_for_each(|linear| program.push_linear(linear)).map(|()| program)
}
