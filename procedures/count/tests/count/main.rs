//! The readers, and plans evaluated by a plain sequential loop.

mod decompositions;
mod edge_files;
mod families;
mod random;
mod reader;
mod sequential;

use swingletree_count::{Answer, Cnf, Options, Plan};

fn read(text: &str) -> Cnf {
    Cnf::read(text.as_bytes()).unwrap()
}

fn count(cnf: &Cnf) -> Answer {
    sequential::answer(&Plan::new(cnf, &Options::default()).unwrap())
}

fn dimacs(variables: usize, clauses: &[Vec<i32>]) -> String {
    let line =
        |clause: &Vec<i32>| clause.iter().map(|literal| format!("{literal} ")).collect::<String>() + "0\n";
    format!("p cnf {variables} {}\n{}", clauses.len(), clauses.iter().map(line).collect::<String>())
}
