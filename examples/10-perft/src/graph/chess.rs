//! The rules of chess. The moves of all pieces in one direction are found together, by shifts and
//! with hardly a branch, so that the lanes of a warp stay together whatever their positions.

use core::{array, iter};

use bytemuck::{Pod, Zeroable};

/// A bit for each square: a1, b1, and so on to h8.
pub type Squares = u64;
/// From, to << 6, and the kind that a pawn becomes << 12.
pub type Move = u16;

pub const PAWN: u16 = 1;
pub const KNIGHT: u16 = 2;
pub const KING: u16 = 3;
pub const BISHOP: u16 = 4;
pub const QUEEN: u16 = 5;
pub const ROOK: u16 = 6;
/// A rook that may still castle.
pub const CASTLING_ROOK: u16 = 7;
const PROMOTIONS: u16 = KNIGHT | BISHOP << 3 | ROOK << 6 | QUEEN << 9;

/// The directions of a rook, a bishop and a knight, each beside its opposite.
const STRIDES: [i32; 16] = [8, -8, 1, -1, 9, -9, 7, -7, 17, -17, 15, -15, 10, -10, 6, -6];
const NORTH: usize = 0;
const EAST: usize = 2;
const WEST: usize = 3;
const NORTH_EAST: usize = 4;
const NORTH_WEST: usize = 6;
const RANK_1: Squares = 0xff;

/// All that decides which moves can follow. The board is mirrored so that the side to move plays upwards.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Position {
    /// The three bits of each piece's kind.
    pub planes: [Squares; 3],
    /// The pieces of the side to move, and any empty square on which it might capture en passant.
    pub own: Squares,
}

/// The legal moves of a position.
#[derive(Clone, Copy)]
pub struct Targets {
    by_direction: [Squares; 16],
    all: Squares,
    promoting: Squares,
    pub count: u32,
    pub is_check: bool,
}

fn shift(squares: Squares, by: i32) -> Squares {
    if by > 0 { squares << by } else { squares >> -by }
}

/// Where a step can end without having crossed the edge of the board.
fn landing(direction: usize) -> Squares {
    0x0101_0101_0101_0101 * [0x3f, 0x7f, 0xff, 0xfe, 0xfc][(STRIDES[direction] + 26) as usize % 8]
}

fn step(squares: Squares, direction: usize) -> Squares {
    shift(squares, STRIDES[direction]) & landing(direction)
}

/// The `open` squares in a line from `squares`, and the first that is not: a Kogge-Stone fill.
fn slide(mut squares: Squares, mut open: Squares, direction: usize) -> Squares {
    open &= landing(direction);
    for steps in [1, 2, 4] {
        squares |= open & shift(squares, steps * STRIDES[direction]);
        open &= shift(open, steps * STRIDES[direction]);
    }
    step(squares, direction)
}

fn beside(squares: Squares) -> Squares {
    step(squares, EAST) | step(squares, WEST)
}

fn leaps(knights: Squares) -> Squares {
    let (one, two) = (beside(knights), knights << 2 & landing(12) | knights >> 2 & landing(13));
    one << 16 | one >> 16 | two << 8 | two >> 8
}

fn around(king: Squares) -> Squares {
    let row = king | beside(king);
    row | row << 8 | row >> 8
}

impl Position {
    pub fn occupied(&self) -> Squares {
        self.planes[0] | self.planes[1] | self.planes[2]
    }

    pub fn pieces(&self, kind: u16) -> Squares {
        let plane = |bit: usize| if kind >> bit & 1 == 1 { self.planes[bit] } else { !self.planes[bit] };
        plane(0) & plane(1) & plane(2)
    }

    pub fn targets(&self) -> Targets {
        let (all, pawns, knights) = (self.occupied(), self.pieces(PAWN), self.pieces(KNIGHT));
        let (own, theirs, king) = (all & self.own, all & !self.own, self.pieces(KING) & self.own);
        let sliders = [self.planes[2] & !self.pieces(BISHOP), self.pieces(BISHOP) | self.pieces(QUEEN)];
        // A king cannot hide behind itself.
        let open = !all | king;

        let mut attacked =
            leaps(knights & theirs) | around(self.pieces(KING) & theirs) | beside(pawns & theirs) >> 8;
        let mut checkers = leaps(king) & knights | beside(king) << 8 & pawns;
        // What both the king and an enemy see along an axis is a pinned piece, or the path of a check.
        let (mut seen, mut lines) = ([0; 8], [0; 4]);
        for direction in 0..8 {
            let threats = slide(sliders[direction / 4] & theirs, open, direction ^ 1);
            seen[direction] = slide(king, open, direction);
            attacked |= threats;
            checkers |= seen[direction] & sliders[direction / 4];
            lines[direction / 2] |= seen[direction] & threats;
        }
        let (checkers, any_line) = (checkers & theirs, lines[0] | lines[1] | lines[2] | lines[3]);
        let allowed = match checkers {
            0 => !own,
            _ if checkers & (checkers - 1) == 0 => checkers | any_line & !all,
            _ => 0,
        };

        let castle = |direction: usize, rook: Squares, path: Squares, to: Squares| {
            if seen[direction] & self.pieces(CASTLING_ROOK) & rook != 0 && attacked & path == 0 {
                to
            } else {
                0
            }
        };
        let king_steps =
            around(king) & !own & !attacked | castle(EAST, 0x80, 0x70, 0x40) | castle(WEST, 0x01, 0x1c, 0x04);

        // En passant empties two squares, either or both of which may have shielded the king.
        let mut passed = self.own & !all;
        if passed != 0 {
            let (victim, takers) = (passed >> 8, beside(passed >> 8) & pawns & own);
            let after = open | victim | takers & takers.wrapping_neg();
            let exposes = victim & (lines[2] | lines[3]) != 0
                || king & RANK_1 << 32 != 0
                    && (slide(king, after, EAST) | slide(king, after, WEST)) & sliders[0] & theirs != 0;
            if exposes || (passed | victim) & allowed == 0 {
                passed = 0;
            }
        }

        let (mut by_direction, mut promotions) = ([0; 16], 0);
        for direction in 0..8 {
            let free = own & (!any_line | lines[direction / 2]);
            let ahead = step(pawns & free, direction);
            let by_pawns = match direction {
                NORTH => (ahead | (ahead & !all & RANK_1 << 16) << 8) & !all & allowed,
                NORTH_EAST | NORTH_WEST => ahead & (theirs & allowed | passed),
                _ => 0,
            };
            let slides = slide(sliders[direction / 4] & free, open, direction) & allowed;
            by_direction[direction] = seen[direction] & king_steps | !seen[direction] & slides | by_pawns;
            by_direction[direction + 8] = step(knights & own & !any_line, direction + 8) & allowed;
            promotions += (by_pawns >> 56).count_ones();
        }
        let count = 3 * promotions + by_direction.iter().map(|squares| squares.count_ones()).sum::<u32>();
        Targets { by_direction, all, promoting: pawns & RANK_1 << 48, count, is_check: attacked & king != 0 }
    }

    /// The position after a legal move.
    pub fn play(&self, chosen: Move) -> Self {
        let (from, to, promotion) = (1 << (chosen & 63), 1 << (chosen >> 6 & 63), chosen >> 12);
        let (pawn, is_king) = (self.pieces(PAWN) & from, self.pieces(KING) & from != 0);
        let gone = from | to | if pawn != 0 { (to & self.own) >> 8 } else { 0 };
        let theirs = self.occupied() & !self.own & !gone;
        let passed =
            if pawn << 16 == to && beside(to) & self.pieces(PAWN) & theirs != 0 { from << 8 } else { 0 };
        let rook = match (is_king, chosen) {
            (true, 0o0604) => 0xa0,
            (true, 0o0204) => 0x09,
            _ => 0,
        };
        let lost_rights = self.pieces(CASTLING_ROOK) & if is_king { RANK_1 } else { from };
        let planes = [self.planes[0] & !lost_rights, self.planes[1] ^ rook, self.planes[2] ^ rook];
        let planes = array::from_fn(|bit| {
            let is_set = if promotion != 0 { promotion >> bit & 1 == 1 } else { planes[bit] & from != 0 };
            (planes[bit] & !gone | if is_set { to } else { 0 }).swap_bytes()
        });
        Self { planes, own: (theirs | passed).swap_bytes() }
    }
}

impl Targets {
    /// Each turn of a loop over these takes one move, so the lanes of a warp go round it together.
    pub fn moves(self) -> impl Iterator<Item = Move> {
        let Self { by_direction, all, promoting, .. } = self;
        let (mut direction, mut targets, mut promotions) = (0, by_direction[0], PROMOTIONS);
        iter::from_fn(move || {
            while targets == 0 {
                direction += 1;
                targets = *by_direction.get(direction)?;
            }
            let (to, stride) = (targets.ilog2() as i32, STRIDES[direction % 16]);
            let mut from = to - stride;
            while all >> from & 1 == 0 {
                from -= stride;
            }
            let kinds = if promoting >> from & 1 == 1 { promotions } else { 0 };
            promotions = kinds >> 3;
            if promotions == 0 {
                (targets, promotions) = (targets ^ 1 << to, PROMOTIONS);
            }
            Some((from | to << 6) as Move | (kinds & 7) << 12)
        })
    }
}
