use perft::{FenError, Position, count_within};
use swingletree::{Backend, Options, simulate};

use super::*;

const KIWIPETE: &str = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -";

/// Positions that are known for catching faulty move generators, with their published counts.
const TRICKY: [(&str, u8, u128); 17] = [
    (KIWIPETE, 4, 4_085_603),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 5, 674_624),
    ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 4, 422_333),
    ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2_103_487),
    ("r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10", 3, 89_890),
    // En passant that exposes the king along a diagonal or a rank, and that ends a check.
    ("8/5bk1/8/2Pp4/8/1K6/8/8 w - d6 0 1", 6, 824_064),
    ("3k4/3p4/8/K1P4r/8/8/8/8 b - - 0 1", 6, 1_134_888),
    ("8/8/1k6/2b5/2pP4/8/5K2/8 b - d3 0 1", 6, 1_440_467),
    // Castling that gives check, whose rights are lost, and that is prevented.
    ("5k2/8/8/8/8/8/8/4K2R w K - 0 1", 6, 661_072),
    ("3k4/8/8/8/8/8/8/R3K3 w Q - 0 1", 6, 803_711),
    ("r3k2r/1b4bq/8/8/8/8/7B/R3K2R w KQkq - 0 1", 4, 1_274_206),
    ("r3k2r/8/3Q4/8/8/5q2/8/R3K2R b KQkq - 0 1", 4, 1_720_476),
    // Promotions, stalemate, and discovered and double checks.
    ("8/P1k5/K7/8/8/8/8/8 w - - 0 1", 6, 92_683),
    ("K1k5/8/P7/8/8/8/8/8 w - - 0 1", 6, 2_217),
    ("8/8/1P2K3/8/2n5/1q6/8/5k2 b - - 0 1", 5, 1_004_658),
    ("8/8/2k5/5q2/5n2/8/5K2/8 b - - 0 1", 4, 23_527),
    // The most moves that a position is known to have.
    ("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1", 1, 218),
];

fn position(fen: &str) -> Position {
    fen.parse().unwrap()
}

fn check_all(backend: Backend, cases: &[(&str, u8, u128)]) {
    let mut runtime = Runtime::with(Options::on(backend)).unwrap();
    for &(fen, depth, paths) in cases {
        for has_table in [false, true] {
            assert_eq!(count(&mut runtime, position(fen), depth, has_table).unwrap(), paths, "{fen}");
        }
    }
}

#[test]
fn whole_program() {
    let run = |line: &str| run(line.split_whitespace().map(String::from).collect());
    assert_eq!(run("").unwrap(), 4_865_609);
    assert_eq!(run("0").unwrap(), 1);
    assert_eq!(run(&format!("--no-table 2 {KIWIPETE}")).unwrap(), 2039);
    assert!(run("deep").unwrap_err().to_string().contains("usage"));
}

#[test]
fn tricky_positions() {
    check_all(Backend::Cpu, &TRICKY);
}

#[test]
fn a_mate_has_no_paths() {
    check_all(Backend::Cpu, &[("rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - 1 3", 9, 0)]);
}

#[test]
fn a_count_too_large_for_the_table_is_an_error() {
    let mut runtime = Runtime::with(Options::on(Backend::Cpu)).unwrap();
    let result = count(&mut runtime, position("k7/8/8/8/8/8/8/7K w - -"), 40, true);
    assert!(result.unwrap_err().to_string().contains("2^64"));
}

#[test]
fn a_bad_fen_is_refused() {
    for (fen, error) in [
        ("", FenError::Fields(0)),
        ("k7/8/8/8/8/8/8/7K w - - 0 1 2", FenError::Fields(7)),
        ("k7/8/7K w - -", FenError::Ranks(3)),
        ("k7/8/8/8/8/8/8/8K w - -", FenError::Squares { rank: 1, squares: 9 }),
        ("k7/8/8/8/8/8/9/7K w - -", FenError::Piece('9')),
        ("kk6/8/8/8/8/8/8/8 w - -", FenError::Kings(0, 2)),
        ("k6P/8/8/8/8/8/8/7K w - -", FenError::Pawn),
        ("k7/8/8/8/8/8/8/7K white - -", FenError::Side("white".into())),
        ("k7/8/8/8/8/8/8/4K2R w KK -", FenError::Rights("KK".into())),
        ("k7/8/8/8/8/8/8/4K2R w Q -", FenError::Castling('Q')),
        ("k7/8/8/8/8/8/8/7K w - e6", FenError::EnPassant("e6".into())),
        ("k7/8/8/4p3/8/8/8/7K w - e3", FenError::EnPassant("e3".into())),
        ("k7/8/8/8/8/8/8/7K w - - 0 x", FenError::Counter("x".into())),
        ("k7/8/8/8/8/8/8/R6K w - -", FenError::Check),
        ("kK6/8/8/8/8/8/8/8 w - -", FenError::Check),
    ] {
        assert_eq!(fen.parse::<Position>(), Err(error), "{fen}");
    }
    assert_eq!(position(&format!("\u{feff} {}\r\n", START.replace(' ', "\t"))), position(START));
}

#[test]
fn sim() {
    // No ply is merged, only the first, or both that can be.
    for room in [0, 13, usize::MAX] {
        simulate(0..2, |runtime| {
            assert_eq!(count_within(runtime, position(TRICKY[1].0), 4, room)?, 43_238);
            Ok(())
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    check_all(Backend::Cuda, &TRICKY);
    check_all(Backend::Cuda, &[(START, 7, 3_195_901_860), (KIWIPETE, 6, 8_031_647_685)]);
}
