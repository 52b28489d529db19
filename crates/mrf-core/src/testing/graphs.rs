//! Random models on graphs.

use super::sample::times;
use super::{Draw, Pair, Sample};
use crate::{Label, LabelSets, Model};

pub(super) fn draw(
    variables: usize,
    label_count: usize,
    submodular: bool,
    draw: &mut Draw,
) -> Sample {
    let (sets, candidates) = draw_label_sets(variables, label_count, draw);
    let label_count = sets.label_count();
    let mut unary = vec![vec![f64::INFINITY; label_count]; variables];
    let mut flat_unary = Vec::new();
    for (costs, candidates) in unary.iter_mut().zip(&candidates) {
        for &label in candidates {
            costs[label as usize] = draw.signed_cost();
            flat_unary.push(costs[label as usize]);
        }
    }

    let (kind, shared) = draw.shared_kind(label_count, submodular);
    let (has_tables, are_multiples) = (draw.chance(0.4), draw.chance(0.3));
    let (mut pairs, mut weights, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..draw.among(0..=2 * variables) {
        let ends = [(); 2].map(|()| draw.among(0..=variables - 1));
        let (weight, table) = match has_tables && !are_multiples {
            true => (
                1.0,
                draw.table([label_count; 2], submodular, Draw::signed_cost),
            ),
            false => (draw.weight(submodular), shared.clone()),
        };
        for &a in &candidates[ends[0]] {
            tables.extend(
                candidates[ends[1]]
                    .iter()
                    .map(|&b| table[a as usize * label_count + b as usize]),
            );
        }
        weights.push(weight);
        pairs.push(Pair {
            ends,
            table: times(weight, &table),
        });
    }

    let edges = pairs.iter().map(|pair| pair.ends);
    let builder = Model::graph(&flat_unary, edges, kind)
        .label_sets(sets)
        .weights(&weights);
    let builder = if has_tables {
        builder.tables(&tables)
    } else {
        builder
    };
    Sample::pairwise(builder.build().expect("the terms are valid"), unary, pairs)
}

fn draw_label_sets(
    variables: usize,
    label_count: usize,
    draw: &mut Draw,
) -> (LabelSets, Vec<Vec<Label>>) {
    let form = draw.among(0..=3);
    let candidates: Vec<Vec<Label>> = (0..variables)
        .map(|_| match form {
            0 => (0..draw.among(1..=label_count) as Label).collect(),
            1 => {
                let certain = draw.among(0..=label_count - 1) as Label;
                (0..label_count as Label)
                    .filter(|&label| label == certain || draw.chance(0.6))
                    .collect()
            }
            _ => (0..label_count as Label).collect(),
        })
        .collect();
    let sets = match form {
        0 => LabelSets::from_counts(&candidates.iter().map(Vec::len).collect::<Vec<_>>()),
        _ => LabelSets::from_lists(label_count, &candidates),
    };
    (sets.expect("each variable has a label"), candidates)
}
