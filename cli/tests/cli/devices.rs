//! Every workload on several devices, and on a GPU that takes over from the CPU.

use serde_json::Value;

use crate::command::{Run, command, run};
use crate::questions::{QUESTIONS, Question};

fn ask(question: &Question, options: &str) -> Value {
    let (folder, arguments) = (question.folder(), format!("{} --json {options}", question.arguments));
    let object = Run::of(command(&arguments).current_dir(folder.path())).json(0);
    question.check(&object);
    object
}

/// How many devices ran tasks. Together they must have run all.
pub fn busy_devices(object: &Value) -> usize {
    let tasks = |of: &Value| of["tasks"].as_str().unwrap().parse::<u64>().unwrap();
    let shares = object["shares"].as_array().unwrap().iter().map(tasks);
    assert_eq!(shares.clone().sum::<u64>(), tasks(object));
    shares.filter(|tasks| *tasks != 0).count()
}

#[test]
fn every_workload_is_shared_out() {
    for question in &QUESTIONS {
        let object = ask(question, "--devices cpu,cpu,cpu --threads 1");
        assert!(busy_devices(&object) > 1, "{}: {}", question.name, object["shares"]);
    }
}

#[test]
fn the_shares_are_named_on_standard_error() {
    let run = run("queens 9 --devices CPU,sim --threads 1");
    assert_eq!((run.code, run.out.as_str()), (0, "solutions: 352\n"));
    assert!(
        ["on 2 devices", "s on cpu (", "s on sim ("].iter().all(|text| run.err.contains(text)),
        "{run:?}"
    );
}

#[test]
#[ignore = "needs a GPU"]
fn every_workload_is_right_on_cuda_twice_and_beside_the_cpu() {
    for devices in ["0,0", "0,cpu"] {
        let objects = QUESTIONS.iter().map(|question| ask(question, &format!("--devices {devices}")));
        assert_ne!(objects.filter(|object| busy_devices(object) == 2).count(), 0, "{devices}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_takes_over_from_the_cpu() {
    QUESTIONS.iter().for_each(|question| drop(ask(question, "--threads 1")));
    let object = run("queens 19 --threads 1 --json").json(0);
    assert_eq!([&object["backend"], &object["result"]["solutions"]], ["cuda", "4968057848"]);
    assert_eq!(busy_devices(&object), 2);
}
