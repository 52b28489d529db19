//! Several passes over a level at a time, in tiles that stay in the cache and need no other thread.
//!
//! The nodes are cut into blocks, so that a block's edges end in it or in the next. A pass works on
//! a block's edges once the last pass has finished both blocks' nodes, and on its nodes once all
//! their edges are done. So a part of the blocks can run ahead by itself, losing one block at either
//! end in each pass, and the seams between the parts catch up afterwards. The tiles depend on the
//! level alone, so the rounding is the same on any number of threads.

use std::ops::Range;

use mrf_core::Run;

use super::level::Level;

const MIN_BLOCK: usize = 128;
const MIN_PART: usize = 1 << 11;
/// The most passes that are made together.
const DEPTH: usize = 16;

/// The values of some consecutive nodes, and of their edges to later ones.
pub(super) struct Tile<'a, N, E> {
    pub(super) first_node: usize,
    pub(super) first_edge: usize,
    pub(super) nodes: &'a mut [N],
    pub(super) edges: &'a mut [E],
}

/// One pass's work on some edges, and then on some nodes.
pub(super) struct Step<P> {
    pub(super) pass: P,
    pub(super) edges: Range<usize>,
    pub(super) nodes: Range<usize>,
}

/// The first node and the first edge of each block, and the ends of the last.
fn blocks(level: &Level<'_>) -> Vec<[usize; 2]> {
    let count = level.sizes.len();
    let (mut starts, mut reached) = (vec![[0, 0]], 0);
    while let Some(&[node, edge]) = starts.last().filter(|start| start[0] < count) {
        let end = (node + MIN_BLOCK).max(reached + 1).min(count);
        let rest = &level.ends[edge..];
        let own = &rest[..rest.partition_point(|ends| (ends[0].min(ends[1]) as usize) < end)];
        reached = own.as_flattened().iter().copied().max().unwrap_or(0) as usize;
        starts.push([end, edge + own.len()]);
    }
    starts
}

/// Makes `passes` over the level, of which each node and each edge has `width` values. False if
/// interrupted.
pub(super) fn sweep<N: Send, E: Send, P: Copy + Sync>(
    level: &Level<'_>,
    (nodes, edges, width): (&mut [N], &mut [E], usize),
    passes: &[P],
    run: &mut Run<'_>,
    work: impl Fn(Tile<'_, N, E>, Step<P>) + Sync,
) -> bool {
    let starts = blocks(level);
    let count = starts.len() - 1;
    let depth = (count / 12).clamp(1, DEPTH);
    let most_parts = (count / (4 * depth)).min(level.sizes.len() / MIN_PART);
    let parts = 1 << most_parts.max(1).ilog2();
    let border = |part: usize| part * count / parts;
    for passes in passes.chunks(depth) {
        for is_seam in [false, true] {
            let (mut nodes, mut edges, mut taken) = (&mut *nodes, &mut *edges, [0, 0]);
            let tiles = (usize::from(is_seam)..parts).map(|part| {
                let blocks = match is_seam {
                    false => border(part)..border(part + 1),
                    true => border(part) - depth..border(part) + depth,
                };
                let (from, to) = (starts[blocks.start], starts[blocks.end]);
                let share = |kind: usize| {
                    (from[kind] - taken[kind]) * width..(to[kind] - taken[kind]) * width
                };
                let tile = Tile {
                    first_node: from[0],
                    first_edge: from[1],
                    nodes: take(&mut nodes, share(0)),
                    edges: take(&mut edges, share(1)),
                };
                taken = to;
                (part, blocks, tile)
            });
            run.map(tiles, |(part, blocks, tile), interrupt| {
                // The blocks whose edges a pass works on, and those whose nodes it does.
                let reach = |lag: usize| {
                    let (start, end) = (border(part), border(part + 1));
                    if is_seam {
                        return [0, 1].map(|more| start - 1 - lag..start + lag + more);
                    }
                    let end = if end < count { end - 1 - lag } else { end };
                    [0, 1].map(|less| if start > 0 { start + lag + less } else { 0 }..end)
                };
                for front in blocks.start..blocks.end + depth {
                    if interrupt.is_raised() {
                        return;
                    }
                    for ((lag, &pass), block) in passes.iter().enumerate().zip((0..=front).rev()) {
                        let [with_edges, with_nodes] =
                            reach(lag).map(|blocks| blocks.contains(&block));
                        let span = |kind: usize, is_due: bool| match is_due {
                            true => starts[block][kind]..starts[block + 1][kind],
                            false => starts[blocks.start][kind]..starts[blocks.start][kind],
                        };
                        let (edges, nodes) = (span(1, with_edges), span(0, with_nodes));
                        let tile = Tile {
                            nodes: &mut *tile.nodes,
                            edges: &mut *tile.edges,
                            ..tile
                        };
                        work(tile, Step { pass, edges, nodes });
                    }
                }
            });
        }
    }
    !run.is_interrupted()
}

/// Splits off `range`, and drops what lies before it.
fn take<'a, T>(rest: &mut &'a mut [T], range: Range<usize>) -> &'a mut [T] {
    &mut rest.split_off_mut(..range.end).unwrap_or_default()[range.start..]
}

#[cfg(test)]
mod tests {
    use mrf_core::Control;

    use super::*;

    #[test]
    fn tiles_give_what_whole_passes_do() {
        for (count, stride) in [(300, 7), (9000, 700), (20_000, 150)] {
            let ends =
                (0..count - stride).flat_map(|node| [[node, node + 1], [node + stride, node]]);
            let ends = Vec::from_iter(ends);
            let weights = vec![1.0; ends.len()];
            let level = Level::new(ends.into(), weights, vec![1.0; count as usize]).unwrap();
            // A node has a value, and the sum of what its edges have sent since.
            let work = |tile: Tile<'_, [u64; 2], u64>, step: Step<u64>| {
                for edge in step.edges {
                    let [tail, head] = level.ends[edge].map(|end| end as usize - tile.first_node);
                    let own = &mut tile.edges[edge - tile.first_edge];
                    *own = (*own * 3 + tile.nodes[tail][0] * 5 + tile.nodes[head][0]) % 65_521;
                    tile.nodes[tail][1] += *own;
                    tile.nodes[head][1] += *own;
                }
                for node in step.nodes {
                    let own = &mut tile.nodes[node - tile.first_node];
                    *own = [(own[0] * step.pass + own[1] + node as u64) % 65_521, 0];
                }
            };
            let passes = Vec::from_iter(2..13);
            let mut whole = (vec![[0; 2]; count as usize], vec![0; level.ends.len()]);
            let mut tiled = whole.clone();
            for &pass in &passes {
                let (edges, nodes) = (0..whole.1.len(), 0..whole.0.len());
                let tile = Tile {
                    first_node: 0,
                    first_edge: 0,
                    nodes: &mut whole.0,
                    edges: &mut whole.1,
                };
                work(tile, Step { pass, edges, nodes });
            }
            let mut control = Control::new();
            let run = &mut control.start_job("tiles").unwrap();
            assert!(sweep(
                &level,
                (&mut tiled.0, &mut tiled.1, 1),
                &passes,
                run,
                work
            ));
            assert!(tiled == whole);
        }
    }
}
