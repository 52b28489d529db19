//! Shortest paths and connected parts on the coarse grid.

use std::ops::Range;

use super::lattice::{Lattice, Step};

/// The distance of a cell that no path has reached.
pub(super) const FAR: u32 = u32::MAX;
/// No step costs more, which bounds the ring of buckets in [`Graph::spread`].
pub(super) const DEAREST_STEP: u8 = u8::MAX;

/// A cost of at least 1 for each direction out of a cell, or 0 where the grid ends. Directions 2s
/// and 2s + 1 are step s forwards and backwards.
pub(super) type Exits = [u8; 8];

/// The cells, with 8 neighbours in a picture and 6 in a volume, and a cost for each step.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    strides: [isize; 8],
    exits: Vec<Exits>,
    /// How many directions run along an axis. They come first.
    axial: usize,
}

impl Graph {
    /// Asks for the cost of each step from each cell.
    pub(super) fn new(cells: &Lattice, cost: impl Fn(usize, &Step) -> f32) -> Self {
        let (mut strides, mut exits) = ([0; 8], vec![[0; 8]; cells.len()]);
        for (s, step) in cells.steps(true).iter().enumerate() {
            strides[2 * s] = step.stride as isize;
            strides[2 * s + 1] = -(step.stride as isize);
            cells.for_each_run(step, |run| {
                for cell in run {
                    let cost = ((cost(cell, step) + 0.5) as u8).max(1);
                    exits[cell][2 * s] = cost;
                    exits[cell + step.stride][2 * s + 1] = cost;
                }
            });
        }
        let axial = 2 * cells.long_axes().count();
        Self {
            strides,
            exits,
            axial,
        }
    }

    /// Each neighbour of a cell, and the cost of going there.
    #[inline]
    pub(super) fn neighbours(&self, cell: usize) -> impl Iterator<Item = (usize, u32)> {
        self.neighbours_among(cell, self.strides.len())
    }

    /// The same for the first few directions.
    #[inline]
    fn neighbours_among(&self, cell: usize, count: usize) -> impl Iterator<Item = (usize, u32)> {
        let exits = self.exits[cell].into_iter().zip(self.strides);
        exits
            .take(count)
            .filter(|&(cost, _)| cost != 0)
            .map(move |(cost, stride)| (cell.wrapping_add_signed(stride), cost.into()))
    }

    /// Lowers the distances by the paths from more sources, each a starting distance and a cell.
    /// It visits only the cells that come nearer (Dijkstra's algorithm with Dial's buckets).
    pub(super) fn spread(&self, distances: &mut [u32], sources: Vec<(u32, usize)>) {
        self.spread_below(distances, sources, |_| FAR);
    }

    /// [`spread`](Self::spread), where a path ends before a cell whose limit it would reach.
    /// Returns a range that holds the sources and all cells that have come nearer.
    pub(super) fn spread_below(
        &self,
        distances: &mut [u32],
        mut sources: Vec<(u32, usize)>,
        limit: impl Fn(usize) -> u32,
    ) -> Range<usize> {
        const RING: usize = DEAREST_STEP as usize + 1;
        const END: u32 = u32::MAX;
        // Each bucket is a list through `entries`: a cell and the entry after it.
        let (mut heads, mut entries) = ([END; RING], Vec::<(u32, u32)>::with_capacity(4096));
        let (mut now, mut waiting) = (0, 0_usize);
        let (mut first, mut end) = (usize::MAX, 0);
        sources.sort_unstable_by_key(|&(start, _)| std::cmp::Reverse(start));
        while waiting > 0 || !sources.is_empty() {
            if waiting == 0 {
                now = sources[sources.len() - 1].0;
            }
            let mut next = std::mem::replace(&mut heads[now as usize % RING], END);
            loop {
                let cell = if next != END {
                    let cell;
                    (cell, next) = entries[next as usize];
                    waiting -= 1;
                    cell as usize
                } else if let Some((_, cell)) = sources.pop_if(|source| source.0 == now) {
                    distances[cell] = distances[cell].min(now);
                    cell
                } else {
                    break;
                };
                (first, end) = (first.min(cell), end.max(cell + 1));
                if distances[cell] < now {
                    continue;
                }
                for (neighbour, cost) in self.neighbours(cell) {
                    if now + cost < distances[neighbour].min(limit(neighbour)) {
                        distances[neighbour] = now + cost;
                        let head = &mut heads[(now + cost) as usize % RING];
                        entries.push((neighbour as u32, *head));
                        *head = entries.len() as u32 - 1;
                        waiting += 1;
                    }
                }
            }
            now += 1;
        }
        first.min(end)..end
    }

    /// Lowers each height to the dearest step of a path from a source, if there is a path on which
    /// that is lower. Paths run through open cells and along the axes, since a diagonal step would
    /// slip through an edge.
    pub(super) fn overflow(
        &self,
        heights: &mut [u8],
        sources: &[usize],
        is_open: impl Fn(usize) -> bool,
    ) {
        let mut levels = vec![Vec::new(); usize::from(DEAREST_STEP)];
        for &cell in sources {
            heights[cell] = 0;
            levels[0].push(cell as u32);
        }
        for level in 0..DEAREST_STEP {
            while let Some(cell) = levels[usize::from(level)].pop() {
                let cell = cell as usize;
                if heights[cell] < level {
                    continue;
                }
                for (neighbour, cost) in self.neighbours_among(cell, self.axial) {
                    let height = level.max(cost as u8);
                    if height < heights[neighbour] && is_open(neighbour) {
                        heights[neighbour] = height;
                        levels[usize::from(height)].push(neighbour as u32);
                    }
                }
            }
        }
    }

    /// The distances from some cells.
    pub(super) fn distances(&self, cells: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut distances = vec![FAR; self.exits.len()];
        self.spread(&mut distances, cells.map(|cell| (0, cell)).collect());
        distances
    }
}

/// Gives the label `to` to all cells labelled `from` that a path of such cells joins to a start.
pub(super) fn flood(
    cells: &Lattice,
    labels: &mut [u8],
    mut starts: Vec<usize>,
    [from, to]: [u8; 2],
) {
    let (width, [slices, rows, _]) = (cells.width(), cells.shape);
    // A picture's cells also touch at their corners.
    let slant = usize::from(!cells.is_volume());
    while let Some(cell) = starts.pop() {
        if labels[cell] != from {
            continue;
        }
        let (line, column) = (cell / width, cell % width);
        let own = &mut labels[line * width..][..width];
        let differs = |&label: &u8| label != from;
        let first = own[..column].iter().rposition(differs).map_or(0, |i| i + 1);
        let end = own[column..]
            .iter()
            .position(differs)
            .map_or(width, |i| column + i);
        own[first..end].fill(to);

        let [slice, row] = cells.line_place(line);
        for (index, size, stride) in [(slice, slices, rows), (row, rows, 1)] {
            let before = (index > 0).then(|| line - stride);
            for line in before
                .into_iter()
                .chain((index + 1 < size).then_some(line + stride))
            {
                let mut next = line * width + first.saturating_sub(slant);
                let end = line * width + width.min(end + slant);
                while let Some(skip) = labels[next..end].iter().position(|&label| label == from) {
                    next += skip;
                    starts.push(next);
                    next += labels[next..end]
                        .iter()
                        .position(differs)
                        .unwrap_or(end - next);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_turns_corners_and_does_not_wrap_round() {
        let mut labels = [[1, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 1], [0, 1, 1, 1]].concat();
        flood(
            &Lattice::new([1, 4, 4], [1.0; 3]),
            &mut labels,
            vec![11, 1],
            [1, 2],
        );
        assert_eq!(
            labels,
            [[2, 0, 0, 1], [2, 0, 0, 0], [0, 2, 0, 2], [0, 2, 2, 2]].concat()
        );
        let mut labels = [0, 0, 1, 0, 1, 0, 1, 1];
        flood(
            &Lattice::new([2, 2, 2], [1.0; 3]),
            &mut labels,
            vec![2],
            [1, 2],
        );
        assert_eq!(labels, [0, 0, 2, 0, 2, 0, 2, 2]);
    }

    #[test]
    fn overflowing_in_turns_gives_the_lowest_dearest_steps_along_the_axes() {
        for shape in [[1, 9, 13], [1, 1, 120], [1, 60, 2]] {
            let cells = Lattice::new(shape, [1.0; 3]);
            let graph = Graph::new(&cells, |cell, step| {
                ((cell * 97 + step.stride * 31) % 300) as f32
            });
            let mut found = vec![DEAREST_STEP; cells.len()];
            let mut expected = found.clone();
            graph.overflow(&mut found, &[3, 100], |_| true);
            graph.overflow(&mut found, &[57], |_| true);
            [3, 100, 57].into_iter().for_each(|cell| expected[cell] = 0);
            for cell in (0..cells.len().pow(2)).map(|i| i % cells.len()) {
                for (neighbour, cost) in graph.neighbours(cell) {
                    let (here, there) = (cells.place(cell), cells.place(neighbour));
                    if here[1] == there[1] || here[2] == there[2] {
                        expected[cell] = expected[cell].min(expected[neighbour].max(cost as u8));
                    }
                }
            }
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn spreading_in_turns_gives_the_distances_of_bellman_ford() {
        for shape in [[1, 9, 13], [4, 5, 6], [1, 1, 120], [1, 60, 2]] {
            let cells = Lattice::new(shape, [1.0; 3]);
            let graph = Graph::new(&cells, |cell, step| {
                ((cell * 97 + step.stride * 31) % 300) as f32
            });
            let sources = [(0, 3), (700, 100), (40, 57)];
            let (mut found, mut expected) = (vec![FAR; cells.len()], vec![FAR; cells.len()]);
            graph.spread(&mut found, sources[..2].to_vec());
            graph.spread(&mut found, sources[2..].to_vec());
            for (start, cell) in sources {
                expected[cell] = start;
            }
            for cell in (0..cells.len().pow(2)).map(|i| i % cells.len()) {
                for (neighbour, cost) in graph.neighbours(cell) {
                    expected[cell] = expected[cell].min(expected[neighbour].saturating_add(cost));
                }
            }
            assert_eq!(found, expected);
        }
    }
}
