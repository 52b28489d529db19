//! The order in which a graph's variables are visited.
//!
//! It is breadth first from the graph's rim, which on a grid gives raster order's messages. Some
//! layers are taken out and come last: the parts between them share no edge, so threads can do them.

use std::ops::Range;

use mrf_core::adjacency::Adjacency;

const UNSEEN: u32 = u32::MAX;

pub(super) struct Order {
    /// Part by part, and within a part by level.
    pub(super) variables: Vec<u32>,
    /// The levels of each part, as ranges of `variables`. No edge joins two variables of a level.
    /// The last part holds the layers between the others.
    pub(super) parts: Vec<Vec<Range<usize>>>,
}

impl Order {
    pub(super) fn new(adjacency: &Adjacency, count: usize, parts: usize) -> Self {
        let (visited, layer_ends) = breadth_first(adjacency, count);
        let mut members = Vec::new();
        let (mut between, mut start) = (Vec::new(), 0);
        for cut in 1..parts {
            let layer = layer_ends.partition_point(|&end| end <= cut * count / parts);
            let layer =
                layer.checked_sub(1).map_or(0, |before| layer_ends[before])..layer_ends[layer];
            if layer.start >= start {
                members.push(visited[start..layer.start].to_vec());
                between.extend_from_slice(&visited[layer.clone()]);
                start = layer.end;
            }
        }
        members.push(visited[start..].to_vec());
        // So that the first two parts meet head on, and information crosses in one iteration.
        members
            .iter_mut()
            .skip(1)
            .step_by(2)
            .for_each(|part| part.reverse());
        members.push(between);

        let mut order = Self {
            variables: visited,
            parts: Vec::new(),
        };
        let (mut levels, mut start) = (vec![0; count], 0);
        for part in members {
            order.sort_by_level(adjacency, &part, start, &mut levels);
            start += part.len();
        }
        order
    }

    /// `levels` is 0 for every variable, before and after.
    fn sort_by_level(
        &mut self,
        adjacency: &Adjacency,
        part: &[u32],
        start: usize,
        levels: &mut [u32],
    ) {
        let mut sizes = Vec::new();
        for &variable in part {
            let earlier = adjacency
                .arcs(variable as usize)
                .map(|(_, neighbour)| levels[neighbour]);
            let below = earlier.max().unwrap_or(0);
            levels[variable as usize] = below + 1;
            sizes.resize(sizes.len().max(below as usize + 1), 0);
            sizes[below as usize] += 1;
        }
        let empty = sizes.iter().scan(start, |end, size| {
            *end += size;
            Some(*end - size..*end - size)
        });
        let mut ranges: Vec<_> = empty.collect();
        for &variable in part {
            let range = &mut ranges[std::mem::take(&mut levels[variable as usize]) as usize - 1];
            self.variables[range.end] = variable;
            range.end += 1;
        }
        self.parts.push(ranges);
    }
}

/// All variables, and where each layer ends among them. A first search finds each component's rim.
fn breadth_first(adjacency: &Adjacency, count: usize) -> (Vec<u32>, Vec<usize>) {
    let (mut visited, mut layer_ends) = (Vec::with_capacity(count), Vec::new());
    let mut seen_by = vec![UNSEEN; count];
    for mut seed in 0..count as u32 {
        if seen_by[seed as usize] != UNSEEN {
            continue;
        }
        let (first, layers) = (visited.len(), layer_ends.len());
        for search in 0..2 {
            visited.truncate(first);
            layer_ends.truncate(layers);
            visited.push(seed);
            seen_by[seed as usize] = search;
            let mut layer = first..visited.len();
            while !layer.is_empty() {
                layer_ends.push(layer.end);
                for place in layer.clone() {
                    for (_, neighbour) in adjacency.arcs(visited[place] as usize) {
                        if std::mem::replace(&mut seen_by[neighbour], search) != search {
                            visited.push(neighbour as u32);
                        }
                    }
                }
                layer = layer.end..visited.len();
            }
            seed = visited[visited.len() - 1];
        }
    }
    (visited, layer_ends)
}
