//! Turns each rule of a simplified IR into a propagator, and lays out a node's cells.

use std::collections::BTreeMap;

use super::arrays::Arrays;
use super::ir::Ir;
use super::lower::within_32_bits;
use super::objective::objective;
use super::options::CompileOptions;
use super::pool::Pool;
use super::rule::{Condition, Linear, Polynomial, Rule};
use super::variables::Variables;
use super::watches;
use crate::domain::Domain;
use crate::error::{Cause, InputError};
use crate::graph::objective::Objective;
use crate::graph::program::{Kind, Layout, Propagator, Term, View};
use crate::graph::scan;
use crate::limits;
use crate::model::Model;
use crate::operand::Operand;

/// With more cells of events and scheduled propagators, a node gets a summary of them.
const MOST_SCANNED: u32 = 1024;

/// A sum that could pass this is a polynomial, since its own propagator works in 64 bits.
const LARGEST_SUM: i128 = 1 << 61;

/// How the emitted variables and propagators relate to the IR and the model.
pub(super) struct Sources {
    /// For each variable, its number in the IR.
    pub variables: Vec<u32>,
    /// Each variable of the IR, over the emitted ones. Empty if the IR is infeasible.
    pub views: Vec<View>,
    /// For each propagator, its rule, if it has one.
    pub rules: Vec<Option<usize>>,
}

struct Emitter<'a> {
    ir: &'a Ir,
    variables: &'a Variables<'a>,
    views: Pool<View>,
    terms: Pool<Term>,
    numbers: Pool<i32>,
    /// The root node's cells so far.
    cells: Vec<i32>,
    workspace: u32,
}

pub(super) fn emit(model: &Model, ir: &Ir, options: CompileOptions) -> Result<(Arrays, Sources), InputError> {
    let variables = Variables::new(model, ir);
    let (cells, bitsets) = variables.cells();
    let mut emitter = Emitter {
        ir,
        variables: &variables,
        views: Pool::new(),
        terms: Pool::new(),
        numbers: Pool::new(),
        cells,
        workspace: 0,
    };

    let (mut required, mut optional, mut wide) = (Vec::new(), Vec::new(), Vec::new());
    let longest_narrow =
        [false, true].map(|is_optional| longest_narrow(ir, is_optional, options.narrow_limit));
    for (index, (origin, rule)) in ir.rules().iter().enumerate() {
        let origin = || &model.constraints[*origin as usize];
        let propagator =
            emitter.propagator(rule, || &origin().name).map_err(|cause| cause.at(origin().line))?;
        let is_long = work(ir, rule) > longest_narrow[usize::from(propagator.is_optional())];
        let class = match propagator.is_optional() {
            _ if is_long || matches!(rule, Rule::Global { .. }) => &mut wide,
            true => &mut optional,
            false => &mut required,
        };
        class.push((propagator, Some(index)));
    }
    for &variable in &variables.kept()[variables.bitsets() as usize + 1..] {
        let domain = &ir.domains()[variable as usize];
        if domain.has_gaps() {
            required.push((emitter.member(Operand::of(variable), domain, Condition::ALWAYS), None));
        }
    }
    required.sort_by_cached_key(|(propagator, _)| (propagator.kind, propagator.mode));
    wide.sort_by_key(|(propagator, _)| propagator.is_optional());
    for class in [&mut required, &mut optional] {
        class.resize(class.len().next_multiple_of(32), (Propagator::default(), None));
    }
    let layout = emitter.layout([required.len(), required.len() + optional.len(), wide.len()]);
    let (propagators, rules): (Vec<_>, Vec<_>) = required.into_iter().chain(optional).chain(wide).unzip();

    let mut root = emitter.cells;
    root.resize(layout.queue as usize, 0);
    for (index, _) in propagators.iter().enumerate().filter(|(_, propagator)| propagator.kind != Kind::IDLE) {
        root[layout.scheduled as usize + index / 32] |= 1 << (index % 32);
    }
    let mut arrays = Arrays {
        layout,
        propagators,
        views: emitter.views.into_items(),
        terms: emitter.terms.into_items(),
        numbers: emitter.numbers.into_items(),
        bitsets,
        root,
        ..Arrays::default()
    };
    watches::add(&mut arrays, &variables);
    let mut views = Vec::new();
    if !ir.is_infeasible() {
        views =
            (0..ir.domains().len() as u32).map(|variable| variables.view(Operand::of(variable))).collect();
        arrays.objective = objective(model).map(|Operand { variable, sign, .. }| {
            let view =
                |variable: u32| if sign < 0 { -views[variable as usize] } else { views[variable as usize] };
            match ir.definitions().get(&variable).map(|definition| &definition.terms[..]) {
                Some(&[(weight, high), (_, low)]) => Objective { high: view(high), low: view(low), weight },
                _ => Objective::of(view(variable)),
            }
        });
    }
    Ok((arrays, Sources { variables: variables.kept().to_vec(), views, rules }))
}

/// The most [`work`] of a narrow propagator, among the optional rules or the required ones. One lane is slow at a
/// long list, which pays only while other lanes have long lists of their own. So this grows with the number of
/// long rules: from a quarter of `limit` for two or fewer, to all of it for eight.
fn longest_narrow(ir: &Ir, optional: bool, limit: usize) -> usize {
    let is_peer = |rule: &Rule| {
        matches!(rule, Rule::AllDifferent { is_optional: true, .. }) == optional && work(ir, rule) > limit / 4
    };
    limit / 8 * ir.rules().iter().filter(|(_, rule)| is_peer(rule)).take(8).count().max(2)
}

/// About how many items a rule's propagator could spread over lanes.
fn work(ir: &Ir, rule: &Rule) -> usize {
    match rule {
        Rule::Linear(sum) if !is_pair(sum) => sum.terms.len(),
        Rule::Polynomial(sum) => sum.coefficients.len(),
        Rule::Clause { literals: items, .. }
        | Rule::Parity { literals: items }
        | Rule::Maximum { items, .. }
        | Rule::AllDifferent { items, .. } => items.len(),
        Rule::Element { index, .. } => ir.domain(*index).width() as usize,
        Rule::Index { operands: [row, ..], .. } => ir.domain(*row).width() as usize,
        Rule::Table { items, rows } => rows.len() / items.len(),
        _ => 0,
    }
}

fn is_pair(sum: &Linear) -> bool {
    sum.terms.len() <= 2 && sum.terms.iter().all(|term| term.1.abs() == 1)
}

impl Emitter<'_> {
    fn layout(&self, required_narrow_wide: [usize; 3]) -> Layout {
        let (variables, bitsets) = (self.variables.kept().len() as u32, self.variables.bitsets());
        let [required_cells, narrow_cells, wide_cells] =
            required_narrow_wide.map(|count| count.div_ceil(32) as u32);
        let entailed = self.cells.len() as u32;
        let events = entailed + narrow_cells + wide_cells;
        let scheduled = events + (2 * variables + bitsets).div_ceil(32);
        let queue = scheduled + narrow_cells + wide_cells;
        let workspace = queue + Layout::QUEUE;
        let mut cells = workspace + self.workspace;
        let mut summary = 0;
        if queue - events > MOST_SCANNED {
            (summary, cells) = (cells, cells + scan::summary_len(queue - events));
        }
        Layout {
            variables,
            bitsets,
            narrow_cells,
            required_cells,
            wide_cells,
            entailed,
            events,
            scheduled,
            queue,
            workspace,
            summary,
            cells,
        }
    }

    fn propagator<'n>(&mut self, rule: &Rule, name: impl Fn() -> &'n str) -> Result<Propagator, Cause> {
        let (ir, variables) = (self.ir, self.variables);
        let view = |operand: &Operand| variables.view(*operand);
        Ok(match rule {
            Rule::Linear(sum) => self.linear(sum),
            Rule::Polynomial(sum) => self.polynomial(sum),
            Rule::Clause { literals, condition } => Propagator {
                c: view(&condition.flag),
                mode: condition.mode,
                ..self.list(Kind::CLAUSE, literals)
            },
            Rule::Parity { literals } => self.list(Kind::PARITY, literals),
            Rule::Member { item, set, condition } => self.member(*item, set, *condition),
            Rule::Maximum { items, result } => {
                Propagator { c: view(result), ..self.list(Kind::MAXIMUM, items) }
            }
            Rule::Arithmetic { kind, operands: [a, b, c] } => {
                Propagator { kind: *kind, a: view(a), b: view(b), c: view(c), ..Propagator::default() }
            }
            Rule::Element { index, items, result } => {
                Propagator { a: view(index), c: view(result), ..self.list(Kind::ELEMENT, items) }
            }
            Rule::AllDifferent { kind, is_optional, items } => {
                let (least, most) = ir.extent(items);
                let [a, b] = [least, most].map(|end| View { slot: 0, offset: end as i32 });
                Propagator { a, b, constant: (*is_optional).into(), ..self.list(*kind, items) }
            }
            Rule::Table { items, rows } => self.table(items, rows),
            Rule::Index { operands: [a, b, c], width } => Propagator {
                kind: Kind::INDEX,
                a: view(a),
                b: view(b),
                c: view(c),
                constant: *width,
                ..Propagator::default()
            },
            Rule::Global { global, arguments } => {
                let propagation = global.propagation.as_ref().expect("only such a global becomes a rule");
                let encoding = (propagation.encode)(arguments, &|operand| ir.bounds(operand));
                within_32_bits(name(), encoding.largest)?;
                self.workspace = self.workspace.max(encoding.workspace as u32);
                Propagator {
                    c: encoding.result.as_ref().map(view).unwrap_or_default(),
                    constant: self.numbers.add(encoding.numbers).into(),
                    ..self.list(propagation.kind, &encoding.list)
                }
            }
        })
    }

    fn list(&mut self, kind: Kind, items: &[Operand]) -> Propagator {
        let start = self.views.add(items.iter().map(|&item| self.variables.view(item)));
        Propagator { kind, start, len: items.len() as u32, ..Propagator::default() }
    }

    fn linear(&mut self, sum: &Linear) -> Propagator {
        let (ir, variables) = (self.ir, self.variables);
        let magnitude = |&(variable, coefficient): &(u32, i64)| {
            let (min, max) = ir.domains()[variable as usize].bounds();
            i128::from(coefficient.abs()) * i128::from(max.max(-min))
        };
        let reach: i128 = sum.terms.iter().map(magnitude).sum();
        let constant = sum.constant.clamp(-reach - 1, reach + 1);
        if reach > LARGEST_SUM || sum.terms.iter().any(|term| term.1.abs() > limits::VALUE_32) {
            return self.polynomial(&Polynomial {
                coefficients: sum.terms.iter().map(|term| term.1.into()).collect(),
                factors: sum
                    .terms
                    .iter()
                    .flat_map(|term| [Operand::of(term.0), Operand::constant(1)])
                    .collect(),
                is_equality: sum.is_equality,
                constant,
                condition: sum.condition,
            });
        }
        let mut terms = sum.terms.iter().map(|&(variable, coefficient)| Term {
            slot: variables.view(Operand { variable, sign: coefficient.signum(), offset: 0 }).slot,
            coefficient: coefficient.abs() as i32,
        });
        let (c, mode) = (variables.view(sum.condition.flag), sum.condition.mode);
        let common = Propagator { c, mode, constant: constant as i64, ..Propagator::default() };
        if is_pair(sum) {
            let [a, b] = [(); 2].map(|()| View::of(terms.next().map_or(0, |term| term.slot)));
            let kind = if sum.is_equality { Kind::PAIR_EQUAL } else { Kind::PAIR_AT_MOST };
            Propagator { kind, a, b, ..common }
        } else {
            let kind = if sum.is_equality { Kind::SUM_EQUAL } else { Kind::SUM_AT_MOST };
            Propagator { kind, len: terms.len() as u32, start: self.terms.add(terms), ..common }
        }
    }

    fn polynomial(&mut self, sum: &Polynomial) -> Propagator {
        let numbers = [-sum.constant].into_iter().chain(sum.coefficients.iter().copied());
        let words = numbers.flat_map(|number| [0, 32, 64, 96].map(|shift| (number >> shift) as i32));
        let kind = if sum.is_equality { Kind::POLYNOMIAL_EQUAL } else { Kind::POLYNOMIAL_AT_MOST };
        Propagator {
            c: self.variables.view(sum.condition.flag),
            mode: sum.condition.mode,
            constant: self.numbers.add(words).into(),
            ..self.list(kind, &sum.factors)
        }
    }

    fn member(&mut self, item: Operand, set: &Domain, condition: Condition) -> Propagator {
        Propagator {
            kind: Kind::MEMBER,
            mode: condition.mode,
            start: self.numbers.add(set.ranges().iter().flat_map(|&(min, max)| [min as i32, max as i32])),
            len: set.ranges().len() as u32,
            a: self.variables.view(item),
            c: self.variables.view(condition.flag),
            ..Propagator::default()
        }
    }

    fn table(&mut self, items: &[Operand], rows: &[i64]) -> Propagator {
        let mut entries: BTreeMap<[i32; 2], Vec<[i32; 2]>> = BTreeMap::new();
        for (row, values) in (0..).zip(rows.chunks(items.len())) {
            let (cell, bit) = (row / 32, 1 << (row % 32));
            for (column, &value) in (0..).zip(values) {
                let words = entries.entry([column, value as i32]).or_default();
                match words.last_mut() {
                    Some([last, bits]) if *last == cell => *bits |= bit,
                    _ => words.push([cell, bit]),
                }
            }
        }
        let (a, b) = (self.set_bits(rows.len() / items.len()), self.set_bits(entries.len()));
        let mut numbers = vec![entries.len() as i32];
        let mut start = 1 + 4 * entries.len();
        for (&[column, value], words) in &entries {
            numbers.extend([column, value, start as i32, (start + 2 * words.len()) as i32]);
            start += 2 * words.len();
        }
        numbers.extend(entries.into_values().flatten().flatten());
        Propagator { a, b, constant: self.numbers.add(numbers).into(), ..self.list(Kind::TABLE, items) }
    }

    /// Adds so many set bits to the node. The slot of the result is their first cell.
    fn set_bits(&mut self, count: usize) -> View {
        let first = self.cells.len();
        self.cells.resize(first + count.div_ceil(32), -1);
        View::of(first as u32)
    }
}
