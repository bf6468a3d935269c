//! An order of pivots in which Gauss–Jordan elimination fills a sparse matrix late.

/// Orders the columns of a square matrix, given those of each row's entries, by Markowitz's rule: each next one has
/// the fewest entries, and is eliminated with its shortest row. The device picks rows by their entries' sizes instead.
pub(super) fn pivot_order(pattern: &[Vec<u32>]) -> Vec<u32> {
    let n = pattern.len();
    let mut rows = vec![vec![0_u64; n.div_ceil(64)]; n];
    let mut heights = vec![0; n];
    for (row, columns) in rows.iter_mut().zip(pattern) {
        for &column in columns {
            row[column as usize / 64] |= 1 << (column % 64);
            heights[column as usize] += 1;
        }
    }
    let (mut waiting, mut order, mut is_used) = ((0..n).collect::<Vec<_>>(), Vec::new(), vec![false; n]);
    while let Some(next) = (0..waiting.len()).min_by_key(|&index| heights[waiting[index]]) {
        let column = waiting.remove(next);
        order.push(column as u32);
        let holders: Vec<_> =
            (0..n).filter(|&row| rows[row][column / 64] >> (column % 64) & 1 == 1).collect();
        let length = |&&row: &&usize| rows[row].iter().map(|word| word.count_ones()).sum::<u32>();
        let Some(&pivot) = holders.iter().filter(|&&row| !is_used[row]).min_by_key(length) else { continue };
        is_used[pivot] = true;
        let added = rows[pivot].clone();
        for row in holders {
            for (index, (word, added)) in rows[row].iter_mut().zip(&added).enumerate() {
                let mut fill = added & !*word;
                *word |= added;
                while fill != 0 {
                    heights[64 * index + fill.trailing_zeros() as usize] += 1;
                    fill &= fill - 1;
                }
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_column_comes_last() {
        let mut arrow: Vec<Vec<u32>> = (1..100).map(|row| vec![0, row]).collect();
        arrow.push((0..100).collect());
        assert!(pivot_order(&arrow)[98..].contains(&0));
    }

    #[test]
    fn a_band_is_eliminated_at_places_apart() {
        let band: Vec<Vec<u32>> =
            (0..99_u32).map(|row| (row.saturating_sub(1)..(row + 2).min(99)).collect()).collect();
        let mut first = pivot_order(&band)[..30].to_vec();
        first.sort_unstable();
        assert!(first.windows(2).filter(|pair| pair[1] == pair[0] + 1).count() <= 4, "{first:?}");
    }
}
