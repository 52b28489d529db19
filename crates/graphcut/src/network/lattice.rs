//! Handing a network that is really a grid to the grid cut.
//!
//! That cut sees only how far apart the numbers of a pair's nodes are. So the grid's shape need not
//! be found: one axis, with an offset for each such stride, describes the same network.

use mrf_core::memory::Buffer;
use mrf_core::ndarray::array;
use mrf_core::{
    CostArray, CostSlice, CostValue, Costs, FlowNetwork, Model, Pairwise, Run, SolveError, Stop,
    Workers, memory, sample_places, vectorized,
};

use super::Cut;
use super::profile::Profile;

/// Smaller networks are solved as quickly as they are.
const MIN_NODES: usize = 1 << 12;
/// As many as 124 neighbours in a volume have.
const MAX_STRIDES: usize = 62;

/// `model` is from [`as_grid`].
pub(super) fn solve(model: &Model, run: &mut Run<'_>) -> Result<Cut, SolveError> {
    let solution = crate::grid::solve_once(model, run.nested().start(crate::NAME, model)?)?;
    let mut sink_side = memory::with_capacity(solution.labels.len())?;
    sink_side.extend(
        solution
            .labels
            .iter()
            .map(|&label| label == 1 && solution.stop != Stop::Infeasible),
    );
    Ok(Cut {
        flow: solution.lower_bound.unwrap_or(model.constant()),
        capacity: solution.energy,
        sink_side,
        stop: solution.stop,
    })
}

/// `None` if the network is no grid, or one of a kind on which the grid cut is slow.
pub(super) fn as_grid(
    network: &FlowNetwork,
    workers: Workers,
) -> Result<Option<Model>, SolveError> {
    let (nodes, pairs) = (network.node_count(), network.pairs());
    if nodes < MIN_NODES {
        return Ok(None);
    }
    let sample =
        sample_places(pairs.len(), 1024).map(|pair| pairs[pair][0].abs_diff(pairs[pair][1]));
    let mut strides = Vec::from_iter(sample);
    strides.sort_unstable_by(|a, b| b.cmp(a));
    strides.dedup();
    if !(2..=MAX_STRIDES).contains(&strides.len())
        || strides.contains(&0)
        || strides.len() * nodes > 2 * pairs.len()
    {
        return Ok(None);
    }
    let profile = Profile::of(network);
    if !profile.suits_grid_cut() || profile.has_few_terminals() && !profile.is_mostly_two_way() {
        return Ok(None);
    }

    let arcs = [network.forward(), network.reverse()];
    let is_symmetric = arcs[0].is_shared_with(arcs[1]);
    let lanes = Lanes {
        network,
        strides,
        is_symmetric,
        workers,
    };
    let weights = match shorts(arcs) {
        Some([forward, reverse]) => lanes.spread(|pair| [forward[pair], reverse[pair]])?,
        None => lanes.spread(|pair| arcs.map(|costs| costs.get(pair)))?,
    };
    let Some(weights) = weights else {
        return Ok(None);
    };
    let kind = match is_symmetric {
        true => Pairwise::potts(),
        false => Pairwise::table(&array![[0, 1], [0, 0]]),
    };
    let unary = network.unary(workers)?;
    let mut grid = Model::grid(CostArray::from_costs(&unary, &[nodes, 2]), kind).workers(workers);
    for (offset, weights) in &weights {
        grid = grid.offset_weights(&[*offset], CostArray::from_costs(weights, &[weights.len()]));
    }
    Ok(Some(grid.build()?.with_constant(network.constant())?))
}

/// Both arrays, if they hold finite 16-bit integers.
fn shorts(arrays: [&Costs; 2]) -> Option<[&[i16]; 2]> {
    let [first, second] = arrays.map(|costs| match costs.as_slice() {
        CostSlice::I16(values) if !costs.range().forbids => Some(values),
        _ => None,
    });
    Some([first?, second?])
}

struct Lanes<'a> {
    network: &'a FlowNetwork,
    strides: Vec<u32>,
    is_symmetric: bool,
    workers: Workers,
}

impl Lanes<'_> {
    /// Each offset with its weights. `None` if a pair has another stride, or an arc is repeated.
    fn spread<T: CostValue + Default>(
        &self,
        capacities: impl Fn(usize) -> [T; 2],
    ) -> Result<Option<Vec<(isize, Costs)>>, SolveError> {
        let (nodes, ways) = (
            self.network.node_count(),
            2 - usize::from(self.is_symmetric),
        );
        let mut buffer = Buffer::<T>::zeros(ways * self.strides.len() * nodes, self.workers)?;
        let weights = &mut *buffer;
        // An arc that lands on another hides it, which the counts then show.
        let (mut given, mut lane) = (0usize, 0);
        let mut put = |index: usize, capacity: T| {
            if capacity != T::default() {
                (weights[index], given) = (capacity, given + 1);
            }
        };
        for (pair, &[first, second]) in self.network.pairs().iter().enumerate() {
            let stride = first.abs_diff(second);
            if self.strides[lane] != stride {
                let Some(other) = self.strides.iter().position(|&known| known == stride) else {
                    return Ok(None);
                };
                lane = other;
            }
            let index = lane * ways * nodes + first.min(second) as usize;
            let capacities = capacities(pair);
            if self.is_symmetric {
                put(index, capacities[0]);
            } else {
                put(index, capacities[usize::from(first > second)]);
                put(index + nodes, capacities[usize::from(first < second)]);
            }
        }
        let count = |part: &[T]| {
            part.iter()
                .map(|&weight| u32::from(weight != T::default()))
                .sum::<u32>() as usize
        };
        let kept: usize = buffer
            .chunks(1 << 16)
            .map(|part| {
                vectorized(
                    #[inline(always)]
                    || count(part),
                )
            })
            .sum();
        if kept != given {
            return Ok(None);
        }
        let offsets = self.strides.iter().map(|&stride| stride as isize);
        let offsets = offsets.flat_map(|stride| [stride, -stride].into_iter().take(ways));
        let collect = |(offset, weights): (isize, &[T])| {
            let fill =
                |start, block: &mut [T]| block.copy_from_slice(&weights[start..][..block.len()]);
            let len = nodes - offset.unsigned_abs();
            Ok((
                offset,
                Costs::from_blocks("weights", &[len], self.workers, fill)?,
            ))
        };
        offsets
            .zip(buffer.chunks(nodes))
            .map(collect)
            .map(|lane| lane.map(Some))
            .collect()
    }
}
