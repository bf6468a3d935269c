//! Prints how large the plan for each CNF file is, and how long it took to make.

use std::time::Instant;
use swingletree_count::{Cnf, Options, Plan};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args().skip(1) {
        let start = Instant::now();
        let plan = Plan::new(&Cnf::open(&path)?, &Options::default())?;
        let estimate = plan.estimate();
        let bags = &plan.tables().bags;
        let terms: f64 = bags.iter().map(|bag| bag.rows() as f64 * f64::from(bag.term_count)).sum();
        println!(
            "{path}: width {}, 2^{:.1} rows, 2^{:.1} terms, {} bags, {} splits, {} MiB, prepared in {} ms",
            estimate.width,
            estimate.rows.max(1.0).log2(),
            terms.max(1.0).log2(),
            bags.len(),
            estimate.splits,
            estimate.peak_bytes >> 20,
            start.elapsed().as_millis(),
        );
    }
    Ok(())
}
