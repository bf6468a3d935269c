//! Chooses the variables that the device keeps, and which of them get a bit for each value.

use super::network::{Linear, Network, Operand, Rule};
use crate::graph::{Holes, View};
use crate::model::Goal;
use crate::{Model, limits};

/// An element constraint's result gains from holes only while it is this narrow.
const WIDEST_HOLEY_RESULT: i64 = 128;

/// The variables of a plan.
pub(super) struct Store<'a> {
    pub network: &'a Network,
    /// The network's number for each: zero, then those with holes, then the rest.
    pub variables: Vec<u32>,
    pub holey: u32,
    /// The reverse of `variables`; 0 for a variable that is not kept.
    places: Vec<u32>,
}

impl<'a> Store<'a> {
    pub fn new(model: &Model, network: &'a Network) -> Self {
        let count = network.domains.len();
        let mut is_kept = vec![false; count];
        let mut wants_holes: Vec<bool> = network.domains.iter().map(|domain| domain.has_gaps()).collect();
        let width = |variable: u32| network.domains[variable as usize].width();
        for (_, rule) in &network.rules {
            rule.variables().into_iter().for_each(|variable| is_kept[variable as usize] = true);
            let punched = match rule {
                Rule::Linear(Linear { terms, is_equality: true, condition, .. })
                    if condition.link.binds(false) || (terms.len() <= 2 && condition.demand().is_none()) =>
                {
                    terms.iter().map(|term| term.0).collect()
                }
                Rule::AllDifferent { .. } | Rule::Table { .. } => rule.variables(),
                Rule::Element { index, result, .. } if width(result.variable) <= WIDEST_HOLEY_RESULT => {
                    vec![index.variable, result.variable]
                }
                Rule::Element { index, .. } => vec![index.variable],
                _ => Vec::new(),
            };
            punched.into_iter().for_each(|variable| wants_holes[variable as usize] = true);
        }
        if !network.infeasible {
            let variable = |atom: &_| network.resolve(Operand::from(*atom)).variable as usize;
            for output in &model.outputs {
                output.items.iter().for_each(|atom| is_kept[variable(atom)] = true);
            }
            if let Goal::Minimize(atom) | Goal::Maximize(atom) = &model.goal {
                is_kept[variable(atom)] = true;
            }
            for search in model.searches.iter().filter(|search| search.value.picks_inside()) {
                search.items.iter().for_each(|atom| wants_holes[variable(atom)] = true);
            }
        }

        let has_holes = |&variable: &u32| {
            wants_holes[variable as usize] && (3..=limits::WIDTH_WITH_HOLES).contains(&width(variable))
        };
        let (holey, plain): (Vec<u32>, Vec<u32>) =
            (1..count as u32).filter(|&variable| is_kept[variable as usize]).partition(has_holes);
        let variables = [&[0], &holey[..], &plain[..]].concat();
        let mut places = vec![0; count];
        (0..).zip(&variables).for_each(|(place, &variable)| places[variable as usize] = place);
        Self { network, variables, holey: holey.len() as u32, places }
    }

    /// A variable that is not kept is free and unseen, so any one of its values will do.
    pub fn view(&self, operand: Operand) -> View {
        let operand = self.network.resolve(operand);
        match self.places[operand.variable as usize] {
            0 => {
                let least = self.network.domains[operand.variable as usize].bounds().0;
                View { slot: 0, offset: (operand.sign * least + operand.offset) as i32 }
            }
            place => View { slot: 2 * place + u32::from(operand.sign < 0), offset: operand.offset as i32 },
        }
    }

    /// Whether a variable of the plan can lose any one of its values.
    pub fn can_lose_any(&self, place: u32) -> bool {
        place <= self.holey || self.network.domains[self.variables[place as usize] as usize].width() <= 2
    }

    /// The first cells of the root node, which are the bounds and the value bits; and where the bits are.
    pub fn cells(&self) -> (Vec<i32>, Vec<Holes>) {
        let domains =
            || self.variables.iter().skip(1).map(|&variable| &self.network.domains[variable as usize]);
        let mut cells = vec![0, 0];
        cells.extend(domains().flat_map(|domain| [domain.bounds().0 as i32, -domain.bounds().1 as i32]));
        let mut holes = Vec::new();
        for domain in domains().take(self.holey as usize) {
            let (first, base) = (cells.len(), domain.bounds().0);
            holes.push(Holes { cell: first as u32, base: base as i32 });
            cells.resize(first + (domain.width() as usize).div_ceil(32), 0);
            for bit in domain.values().map(|value| (value - base) as usize) {
                cells[first + bit / 32] |= 1 << (bit % 32);
            }
        }
        (cells, holes)
    }
}
