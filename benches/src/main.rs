mod graph;
use swingletree::*;
use graph::{tree::*, fib::*};
fn main() {
    let args: Vec<String> = std::env::args().collect();
    let mut o = Options::on(match args[1].as_str() {"cpu"=>Backend::Cpu,"sim"=>Backend::Sim,_=>Backend::Cuda});
    o.blocks = std::env::var("BLOCKS").ok().map(|b| b.parse().unwrap());
    let mut rt = Runtime::with(o).unwrap();
    for case in &args[2..] { for _ in 0..3 {
        let (name, size) = case.split_once('-').unwrap();
        let n: u32 = size.parse().unwrap_or(0);
        let b = rt.stats().clone();
        let r = match name {
            "tree" => rt.job::<Tree>(()).spawn::<Split>([Node{height:n, words:[0;3]}]).run().map(|o| o.totals.to_string()),
            "fib" => rt.job::<Fibonacci>(()).spawn::<Fib>([Call{n, reply: Reply::NONE}]).run().map(|o| o.totals.to_string()),
            "queens" => swingletree_queens::Problem::new(swingletree_queens::Size::new(n).unwrap()).count(&mut rt).map(|c| format!("{c:?}")),
            "plain" => swingletree_queens::Problem::plain(swingletree_queens::Size::new(n).unwrap()).count(&mut rt).map(|c| format!("{c:?}")),
            _ => swingletree_uts::count(&mut rt, &size.parse().unwrap()).map(|c| format!("{c:?}")),
        };
        let s = rt.stats();
        println!("{case} {:?} start {:?} tasks {} gifts {} spills {} {r:?}", s.run - b.run, s.start-b.start, s.tasks-b.tasks, s.hand_overs-b.hand_overs, s.spills-b.spills);
    }}
}
