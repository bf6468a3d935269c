//! What is settled before the search, where propagation would take a round for each value.

use crate::support::solve;

const UNSATISFIABLE: &str = "=====UNSATISFIABLE=====\n";

#[test]
fn a_cycle_of_differences_is_refuted_without_a_node() {
    let cycles = [
        "int_lt(x, y); int_lt(y, x)",
        "int_le(x, y); int_lin_le([1, -1], [y, z], 7); int_lin_le([2, -2], [z, x], -15)",
        "int_lin_le([1, 1], [x, y], 5); int_lin_le([-1, -1], [x, z], -6); int_le(z, y)",
        "int_plus(x, 3, y); int_lt(y, z); int_lin_le([1, -1], [z, x], 3)",
        "int_lin_le([1, 2, 3], [x, y, z], 900000000); int_lin_le([-2, -4, -6], [x, y, z], -1800000001)",
    ];
    for (cycle, domain) in cycles
        .map(|cycle| (cycle, "0..500000000"))
        .into_iter()
        .chain([(cycles[0], "int"), (cycles[0], "0..5000000000000")])
    {
        let constraints: String = cycle.split("; ").map(|call| format!("constraint {call};")).collect();
        let file = format!("var {domain}: x; var {domain}: y; var {domain}: z; {constraints} solve satisfy;");
        let output = solve(file, "-s --node-limit 1").unwrap();
        assert!(output.starts_with(UNSATISFIABLE) && output.contains(" nodes=0\n"), "{cycle}: {output}");
    }
}

#[test]
fn a_cycle_of_length_zero_has_solutions() {
    let file = "var 0..1000000000: x :: output_var; var 0..1000000000: y; constraint int_lt(x, y);
        constraint int_lin_le([1, -1], [y, x], 1); solve maximize x;";
    assert_eq!(solve(file, "").unwrap(), "x = 999999999;\n----------\n==========\n");
}

#[test]
fn a_long_chain_of_differences_is_settled_at_the_root() {
    let len = 5000;
    let variables: String = (0..=len).map(|at| format!("var 0..{len}: x{at};")).collect();
    let links: String = (0..len)
        .map(|at| at * 7919 % len)
        .map(|at| format!("constraint int_lt(x{at}, x{});", at + 1))
        .collect();
    let output = solve(format!("{variables}{links} solve satisfy;"), "-s").unwrap();
    assert!(output.contains(" variables=0\n"), "{output}");
}

#[test]
fn an_objective_does_not_creep() {
    let variables =
        "var 0..100000000: x; var 0..100000000: y; var -900000000..900000000: total :: output_var;";
    for (sum, goal, best) in [("1, 1, -1", "maximize", 100_000_000), ("3, 3, 1", "minimize", -300_000_000)] {
        let file = format!(
            "{variables} constraint int_lin_le([1, 1], [x, y], 100000000);
            constraint int_lin_eq([{sum}], [x, y, total], 0); solve {goal} total;"
        );
        assert_eq!(
            solve(file, "--node-limit 1000").unwrap(),
            format!("total = {best};\n----------\n==========\n")
        );
    }
}
