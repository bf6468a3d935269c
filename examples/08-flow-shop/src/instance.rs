//! Instances, from Taillard's generator or from a file in his format.

use std::array::from_fn;

use anyhow::{Context, Result, ensure};
use swingletree::math::{Bits, SetBits};

use crate::graph::{JOBS, MACHINES, Node, Tables};

/// The seed and the optimum of Ta021 to Ta030, which have 20 jobs and 20 machines.
pub const TAILLARD: [(u64, u32); 10] = [
    (479_340_445, 2297),
    (268_827_376, 2099),
    (1_958_948_863, 2326),
    (918_272_953, 2223),
    (555_010_963, 2291),
    (2_010_851_491, 2226),
    (1_519_833_303, 2273),
    (1_748_670_931, 2200),
    (1_923_497_586, 2237),
    (1_829_909_967, 2178),
];

/// Every job passes through the machines in turn, and every machine takes the jobs in the same order.
#[derive(Debug, PartialEq)]
pub struct Instance {
    /// For each machine, the time of each job.
    rows: Vec<Vec<u32>>,
}

impl Instance {
    fn new(rows: Vec<Vec<u32>>) -> Result<Self> {
        let total: u64 = rows.iter().flatten().copied().map(u64::from).sum();
        ensure!(
            total <= u16::MAX.into(),
            "the times add up to {total}, and 65535 is the most: use a larger unit"
        );
        Ok(Self { rows })
    }

    /// Times from 1 to 99, by Taillard's generator.
    pub fn generate(mut seed: u64, jobs: usize, machines: usize) -> Result<Self> {
        const MODULUS: u64 = (1 << 31) - 1;
        check_size(jobs, machines)?;
        let mut time = || {
            seed = seed % MODULUS * 16807 % MODULUS;
            1 + (99 * seed / MODULUS) as u32
        };
        Self::new((0..machines).map(|_| (0..jobs).map(|_| time()).collect()).collect())
    }

    /// Each instance is a line that starts with the numbers of jobs and of machines, and then a line of times for
    /// each machine. Lines that start with a letter or `#` are comments.
    pub fn parse(text: &str) -> Result<Vec<Self>> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut lines = (1..)
            .zip(text.split(['\n', '\r']).map(str::trim))
            .filter(|(_, line)| line.starts_with(|first: char| !first.is_alphabetic() && first != '#'))
            .map(|(number, line)| {
                let parse = |word: &str| {
                    word.parse()
                        .with_context(|| format!("line {number}: `{word}` is not a whole number from 0 up"))
                };
                anyhow::Ok((number, line.split_whitespace().map(parse).collect::<Result<Vec<u32>>>()?))
            });
        let mut instances = Vec::new();
        while let Some((number, header)) = lines.next().transpose()? {
            let sizes = header.first_chunk().map(|sizes| sizes.map(|size| size as usize));
            let [jobs, machines] =
                sizes.with_context(|| format!("line {number}: expected the numbers of jobs and machines"))?;
            check_size(jobs, machines).with_context(|| format!("line {number}"))?;
            let row = |machine| {
                let (number, row) = lines
                    .next()
                    .with_context(|| format!("the file ends after {machine} of {machines} machines"))??;
                ensure!(
                    row.len() == jobs,
                    "line {number} has {} times, and there are {jobs} jobs",
                    row.len()
                );
                Ok(row)
            };
            instances.push(Self::new((0..machines).map(row).collect::<Result<_>>()?)?);
        }
        ensure!(!instances.is_empty(), "there is no line with the numbers of jobs and machines");
        Ok(instances)
    }

    pub fn jobs(&self) -> usize {
        self.rows[0].len()
    }

    /// When the last job of `order` leaves the last machine.
    pub fn makespan(&self, order: &[usize]) -> u32 {
        let mut ends = [0; MACHINES];
        for job in order {
            let mut end = 0;
            for (row, free_at) in self.rows.iter().zip(&mut ends) {
                end = end.max(*free_at) + row[*job];
                *free_at = end;
            }
        }
        ends[self.rows.len() - 1]
    }

    /// A good order, by iterated greedy search: it takes a few jobs out, and puts each back where it fits best.
    pub fn guess(&self) -> Vec<usize> {
        let (mut random, mut best) = (fastrand::Rng::with_seed(1), Vec::from_iter(0..self.jobs()));
        for _ in 0..100 * self.jobs() {
            let mut order = best.clone();
            let taken: Vec<_> =
                (0..self.jobs().min(6)).map(|_| order.remove(random.usize(..order.len()))).collect();
            for job in taken {
                let tried =
                    (0..=order.len()).map(|place| [&order[..place], &[job], &order[place..]].concat());
                order = tried.min_by_key(|order| self.makespan(order)).expect("there is a place");
            }
            if self.makespan(&order) <= self.makespan(&best) {
                best = order;
            }
        }
        best
    }

    /// Machines that the instance lacks take no time.
    pub fn tables(&self) -> Tables {
        let time =
            |machine: usize, job: usize| *self.rows.get(machine).and_then(|row| row.get(job)).unwrap_or(&0);
        let pair = |machine, job| time(machine, job) | time(MACHINES - 1 - machine, job) << 16;
        let sum = |machine, part: usize, subset: usize| {
            (subset as u32).set_bits().map(|bit| pair(machine, 5 * part + bit as usize)).sum()
        };
        Tables {
            times: from_fn(|machine| from_fn(|job| pair(machine, job))),
            sums: from_fn(|machine| from_fn(|part| from_fn(|subset| sum(machine, part, subset)))),
        }
    }

    /// The empty schedule, with the children that may beat `limit`.
    pub fn root(&self, limit: u32) -> (Node, SetBits<u32>) {
        Node { free: (1 << self.jobs()) - 1, ..Node::default() }.branch(&self.tables(), limit)
    }

    /// The jobs of a complete schedule, from the first to the last.
    pub fn order(&self, node: &Node) -> Vec<usize> {
        let (path, mut order) = (bytemuck::cast::<_, u128>(node.path), Vec::new());
        // The job that was placed last is in the middle.
        for age in 0..self.jobs() {
            let place = if node.at_end >> (age + 1) & 1 == 1 { order.len() } else { 0 };
            order.insert(place, (path >> (5 * age) & 31) as usize);
        }
        order
    }
}

fn check_size(jobs: usize, machines: usize) -> Result<()> {
    ensure!(
        (1..=JOBS).contains(&jobs) && (1..=MACHINES).contains(&machines),
        "there are {jobs} jobs and {machines} machines, and the search takes 1 to {JOBS} jobs on 1 to {MACHINES} machines"
    );
    Ok(())
}
