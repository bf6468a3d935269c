use swingletree::{Backend, Options, simulate};

use super::*;

/// The least makespan of all orders that start with `order`.
fn try_all(instance: &Instance, order: &[usize]) -> u32 {
    let free = (0..instance.jobs()).filter(|job| !order.contains(job));
    free.map(|job| try_all(instance, &[order, &[job]].concat()))
        .min()
        .unwrap_or_else(|| instance.makespan(order))
}

#[test]
fn known_optimum() {
    let ta011 = Instance::generate(587_595_453, 20, 10).unwrap();
    assert_eq!(schedule(&mut Runtime::new().unwrap(), &ta011).unwrap(), 1582);
}

#[test]
fn sim() {
    for (jobs, machines) in [(1, 1), (2, 20), (7, 3), (8, 20)] {
        let instance = Instance::generate(873_654_221, jobs, machines).unwrap();
        let optimum = try_all(&instance, &[]);
        simulate(0..2, |runtime| {
            let order = solve(runtime, &instance, u32::MAX)?.unwrap();
            assert!((0..jobs).all(|job| order.contains(&job)));
            assert_eq!(instance.makespan(&order), optimum);
            assert_eq!(solve(runtime, &instance, optimum)?, None);
            Ok(())
        });
    }
}

#[test]
fn most_jobs() {
    // On one machine, every order takes the sum of the times.
    let instance = Instance::generate(1, 25, 1).unwrap();
    let mut order =
        solve(&mut Runtime::with(Options::on(Backend::Cpu)).unwrap(), &instance, u32::MAX).unwrap().unwrap();
    order.sort_unstable();
    assert_eq!(order, Vec::from_iter(0..25));
}

#[test]
fn files() {
    let plain = Instance::parse("3 2\n1 2 3\n4 5 6").unwrap();
    assert_eq!(plain[0].makespan(&[0, 1, 2]), 16);
    let published =
        "\u{feff}number of jobs, seed :\r\n 3\t2 99 16 15\r\nprocessing times :\r\n 1 2 3\r\n\r\n 4 5 6 \r\n";
    assert_eq!(Instance::parse(published).unwrap(), plain);
    assert_eq!(Instance::parse("3 2\r1 2 3\r4 5 6\r").unwrap(), plain);
    assert_eq!(Instance::parse("1 1\n5\n1 1\n6").unwrap().len(), 2);
    for (text, cause) in [
        ("", "no line"),
        ("3 2\n1 2 3", "after 1 of 2 machines"),
        ("3 2\n1 2 3\n4 5", "line 3 has 2 times"),
        ("2 1\n1 -2", "line 2: `-2`"),
        ("50 10", "1 to 25 jobs"),
        ("2 1\n65535 1", "add up to 65536"),
    ] {
        let error = format!("{:#}", Instance::parse(text).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    let mut runtime = Runtime::with(Options::on(Backend::Cuda)).unwrap();
    (21..=30).for_each(|number| run(&mut runtime, &format!("ta0{number}")).unwrap());
}
