//! Chooses the variables that the device keeps, and which of them get a bit for each value.

use super::ir::Ir;
use super::objective::objective;
use super::rule::{Linear, Rule};
use crate::graph::program::{Bitset, View};
use crate::limits;
use crate::model::Model;
use crate::operand::Operand;

/// An element constraint's result gains from a bitset only while it is this narrow.
const WIDEST_RESULT_WITH_BITSET: i64 = 128;

/// The variables of a plan.
pub(super) struct Variables<'a> {
    ir: &'a Ir,
    /// The IR's number for each: the constant zero, then those with a bitset, then the rest.
    kept: Vec<u32>,
    bitsets: u32,
    /// The inverse of `kept`; 0 for a variable that is not kept.
    places: Vec<u32>,
}

impl<'a> Variables<'a> {
    pub fn new(model: &Model, ir: &'a Ir) -> Self {
        let count = ir.domains().len();
        let mut is_kept = vec![false; count];
        let mut wants_bitset: Vec<bool> = ir.domains().iter().map(|domain| domain.has_gaps()).collect();
        let width = |variable: u32| ir.domains()[variable as usize].width();
        for (_, rule) in ir.rules() {
            rule.for_each_variable(|variable| is_kept[variable as usize] = true);
            let mut loses_single_values = |variable: u32| wants_bitset[variable as usize] = true;
            match rule {
                Rule::Linear(Linear { terms, is_equality: true, condition, .. })
                    if condition.mode.binds(false)
                        || (terms.len() <= 2 && condition.required_truth().is_none()) =>
                {
                    terms.iter().for_each(|term| loses_single_values(term.0));
                }
                Rule::AllDifferent { .. } | Rule::Table { .. } | Rule::Index { .. } => {
                    rule.for_each_variable(loses_single_values)
                }
                Rule::Element { index, result, .. } => {
                    loses_single_values(index.variable);
                    if width(result.variable) <= WIDEST_RESULT_WITH_BITSET {
                        loses_single_values(result.variable);
                    }
                }
                Rule::Global { global, arguments } => {
                    let count =
                        global.propagation.as_ref().map_or(0, |propagation| propagation.arguments_with_holes);
                    arguments[..count].iter().flatten().for_each(|item| loses_single_values(item.variable));
                }
                _ => {}
            }
        }
        if !ir.is_infeasible() {
            let variable = |atom: &_| ir.resolve(Operand::from(*atom)).variable as usize;
            let outputs =
                model.outputs.iter().flat_map(|output| output.items.iter().map(|&item| item.into()));
            for part in outputs.chain(objective(model)).flat_map(|item: Operand| ir.parts(item.variable)) {
                is_kept[ir.resolve(Operand::of(part)).variable as usize] = true;
            }
            for search in model.strategy.searches.iter().filter(|search| search.value.picks_inside()) {
                search.items.iter().for_each(|atom| wants_bitset[variable(atom)] = true);
            }
        }

        let has_bitset = |&variable: &u32| {
            wants_bitset[variable as usize] && (3..=limits::WIDTH_WITH_HOLES).contains(&width(variable))
        };
        let (with_bitset, plain): (Vec<u32>, Vec<u32>) =
            (1..count as u32).filter(|&variable| is_kept[variable as usize]).partition(has_bitset);
        let kept = [&[0], &with_bitset[..], &plain[..]].concat();
        let mut places = vec![0; count];
        (0..).zip(&kept).for_each(|(place, &variable)| places[variable as usize] = place);
        Self { ir, kept, bitsets: with_bitset.len() as u32, places }
    }

    /// The IR's number for each variable of the plan.
    pub fn kept(&self) -> &[u32] {
        &self.kept
    }

    /// Variables `1..=bitsets` have a bitset.
    pub fn bitsets(&self) -> u32 {
        self.bitsets
    }

    /// A variable that is not kept is in no rule and is not printed, so any one of its values will do.
    pub fn view(&self, operand: Operand) -> View {
        let operand = self.ir.resolve(operand);
        match self.places[operand.variable as usize] {
            0 => {
                let least = self.ir.domains()[operand.variable as usize].bounds().0;
                View { slot: 0, offset: (operand.sign * least + operand.offset) as i32 }
            }
            place => View { slot: 2 * place + u32::from(operand.sign < 0), offset: operand.offset as i32 },
        }
    }

    /// Whether a variable of the plan can lose any one of its values.
    pub fn can_lose_any(&self, place: u32) -> bool {
        place <= self.bitsets || self.ir.domains()[self.kept[place as usize] as usize].width() <= 2
    }

    /// The first cells of the root node, which are the bounds and the bitsets; and where each bitset is.
    pub fn cells(&self) -> (Vec<i32>, Vec<Bitset>) {
        let domains = || self.kept.iter().skip(1).map(|&variable| &self.ir.domains()[variable as usize]);
        let mut cells = vec![0, 0];
        cells.extend(domains().flat_map(|domain| [domain.bounds().0 as i32, -domain.bounds().1 as i32]));
        let mut bitsets = Vec::new();
        for domain in domains().take(self.bitsets as usize) {
            let (first, base) = (cells.len(), domain.bounds().0);
            bitsets.push(Bitset { cell: first as u32, base: base as i32 });
            cells.resize(first + (domain.width() as usize).div_ceil(32), 0);
            for bit in domain.values().map(|value| (value - base) as usize) {
                cells[first + bit / 32] |= 1 << (bit % 32);
            }
        }
        (cells, bitsets)
    }
}
