//! The eight symmetries, applied to the queens on the board's four edges.
//!
//! Every solution has one queen on each edge, and a symmetry of the board maps the solutions with
//! one placement of those onto the solutions with another. So one placement from each class is
//! searched, and weighted by the size of its class.

use crate::graph::Board;

/// The columns of the top and bottom rows' queens, and the rows of the outer columns' queens.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edges {
    top: u32,
    bottom: u32,
    left: u32,
    right: u32,
}

impl Edges {
    fn board(self, size: u32) -> Option<Board> {
        // A queen in a corner is on two edges.
        let mut queens = vec![(0, self.top), (size - 1, self.bottom), (self.left, 0), (self.right, size - 1)];
        queens.sort_unstable();
        queens.dedup();
        queens.into_iter().try_fold(Board::empty(size), |board, (row, column)| {
            (board.rows >> row & board.free_in(row) >> column & 1 != 0).then(|| board.with(row, 1 << column))
        })
    }

    fn images(self, size: u32) -> [Self; 8] {
        let last = size - 1;
        let mirrored =
            |e: Self| Self { top: last - e.top, bottom: last - e.bottom, left: e.right, right: e.left };
        let transposed = |e: Self| Self { top: e.left, bottom: e.right, left: e.top, right: e.bottom };
        let mut image = self;
        std::array::from_fn(|step| {
            image = if step % 2 == 0 { mirrored(image) } else { transposed(image) };
            image
        })
    }

    /// Smaller for the images that search faster: those whose side queens are central, and low.
    fn cost(self, size: u32) -> (u32, i64, Self) {
        let off_centre = |row: u32| (2 * row).abs_diff(size - 1);
        (off_centre(self.left) + off_centre(self.right), -i64::from(self.left + self.right), self)
    }
}

/// One board from each class, and the size of its class.
pub fn classes(size: u32) -> Vec<(Board, u32)> {
    let placement = |n: u32| Edges {
        top: n % size,
        bottom: n / size % size,
        left: n / size.pow(2) % size,
        right: n / size.pow(3),
    };
    let class = |edges: Edges| {
        let images = edges.images(size);
        let is_cheapest = images.iter().all(|image| image.cost(size) >= edges.cost(size));
        let board = is_cheapest.then(|| edges.board(size))??;
        Some((board, 8 / images.iter().filter(|image| **image == edges).count() as u32))
    };
    (0..size.pow(4)).map(placement).filter_map(class).collect()
}
