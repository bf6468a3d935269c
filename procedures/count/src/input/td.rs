//! PACE `.td` files.

use super::cnf::Cnf;
use super::error::{Fault, InputError};
use super::limits::MAX_VARIABLES;
use super::lines::{self, Line};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

const HEADER: &str = "s td BAGS LARGEST VERTICES";
const MAX_BAGS: usize = 4 * MAX_VARIABLES;

/// A tree decomposition that has been checked against a formula. Vertex `i` is variable `i`.
#[derive(Clone, Debug)]
pub struct TreeDecomposition {
    order: Vec<u32>,
    width: usize,
}

impl TreeDecomposition {
    /// Reads a decomposition of `cnf` from a file. One named `.gz`, `.bz2` or `.xz` is decompressed.
    pub fn open(path: impl AsRef<Path>, cnf: &Cnf) -> Result<Self, InputError> {
        Self::read(lines::open(path.as_ref())?, cnf)
    }

    /// Reads a decomposition of `cnf` from uncompressed text.
    pub fn read(source: impl Read, cnf: &Cnf) -> Result<Self, InputError> {
        let Bags { members, edges } = Bags::read(&lines::text(source)?, cnf.variable_count())?;
        let holds = |bag: usize, variable: usize| members[bag].binary_search(&variable).is_ok();
        // A variable's bags are connected if just one of them, its top bag, has no parent that holds it.
        let mut tops = vec![None; cnf.variable_count()];
        let mut order = Vec::new();
        for (bag, parent) in walk(members.len(), &edges)? {
            for &variable in &members[bag] {
                if parent.is_none_or(|parent| !holds(parent, variable)) {
                    if tops[variable].replace((order.len(), bag)).is_some() {
                        return Err(Fault::Scattered(variable + 1).into());
                    }
                    order.push(variable as u32);
                }
            }
        }
        let tops = tops.iter().zip(1..).map(|(top, variable)| top.ok_or(Fault::Uncovered(variable)));
        let tops = tops.collect::<Result<Vec<_>, _>>()?;
        // If any bag holds a clause, the deepest of its variables' top bags does.
        for clause in cnf.clauses() {
            let mut variables = clause.iter().map(|literal| literal.variable());
            if let Some(lowest) = variables.clone().max_by_key(|&variable| tops[variable])
                && let Some(other) = variables.find(|&variable| !holds(tops[lowest].1, variable))
            {
                return Err(Fault::ClauseInNoBag(lowest.min(other) + 1, lowest.max(other) + 1).into());
            }
        }
        order.reverse();
        Ok(Self { order, width: members.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(1) })
    }

    /// The size of the largest bag, less one.
    pub fn width(&self) -> usize {
        self.width
    }

    /// An elimination order: each variable comes before those whose top bag is nearer to the root.
    pub(crate) fn order(&self) -> &[u32] {
        &self.order
    }
}

struct Bags {
    /// Sorted.
    members: Vec<Vec<usize>>,
    edges: Vec<[usize; 2]>,
}

impl Bags {
    fn read(text: &str, variables: usize) -> Result<Self, InputError> {
        let is_comment = |line: &Line| line.peek().is_some_and(|word| word.starts_with('c'));
        let mut lines = lines::lines(text).filter(|line| !is_comment(line));
        let mut header = lines.next().ok_or(Fault::NoHeader(HEADER))?;
        if !header.eat(&["s", "td"]) {
            return Err(Fault::NoHeader(HEADER).at(header.number));
        }
        let bag_count = header.size("bags", MAX_BAGS)?;
        let largest = header.size("vertices in a bag", MAX_VARIABLES)?;
        let vertices = header.parse("a count")?;
        header.end()?;
        if vertices != variables as u64 {
            return Err(Fault::OtherFormula { vertices, variables }.at(header.number));
        }
        let mut bags = BTreeMap::new();
        let mut edges = Vec::new();
        for mut line in lines {
            if line.eat(&["b"]) {
                let bag = line.index("bag", bag_count)?;
                let mut members = Vec::new();
                while line.peek().is_some() {
                    members.push(line.index("vertex", variables)?);
                }
                members.sort_unstable();
                members.dedup();
                if let Some((earlier, _)) = bags.insert(bag, (line.number, members)) {
                    return Err(Fault::Contradicts(earlier).at(line.number));
                }
            } else {
                edges.push([line.index("bag", bag_count)?, line.index("bag", bag_count)?]);
                line.end()?;
            }
        }
        let members: Vec<_> = bags.into_values().map(|(_, members)| members).collect();
        for (what, declared, found) in [
            ("bags", bag_count, members.len()),
            ("vertices in the largest bag", largest, members.iter().map(Vec::len).max().unwrap_or(0)),
            ("tree edges (one fewer than bags)", bag_count.saturating_sub(1), edges.len()),
        ] {
            if declared != found {
                return Err(Fault::Miscounted { what, declared: declared as u64, found }.at(header.number));
            }
        }
        Ok(Self { members, edges })
    }
}

/// Every bag with its parent, parents first.
fn walk(bags: usize, edges: &[[usize; 2]]) -> Result<Vec<(usize, Option<usize>)>, Fault> {
    let mut neighbours = vec![Vec::new(); bags];
    for &[one, other] in edges {
        neighbours[one].push(other);
        neighbours[other].push(one);
    }
    let mut seen = vec![false; bags];
    let mut visits = Vec::new();
    let mut pending = Vec::from_iter((bags > 0).then_some((0, None)));
    while let Some((bag, parent)) = pending.pop() {
        if !std::mem::replace(&mut seen[bag], true) {
            visits.push((bag, parent));
            pending.extend(neighbours[bag].iter().map(|&next| (next, Some(bag))));
        }
    }
    seen.iter().position(|&seen| !seen).map_or(Ok(visits), |bag| Err(Fault::NotATree(bag + 1)))
}
