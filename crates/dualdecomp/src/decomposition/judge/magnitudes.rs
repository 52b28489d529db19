//! How large a model's costs are.

use mrf_core::{sample_places, scattered};

use crate::terms::Terms;

/// Twice the lower quartile of some differences between two costs of a term. Costs that are meant to
/// forbid then do not count.
pub(super) fn unit(terms: &Terms) -> f64 {
    const SAMPLES: usize = 128;
    let mut draws = 0usize;
    let mut draw = |variable: usize| {
        draws += 1;
        // Evenly spread numbers would never repeat a label.
        scattered(draws.wrapping_pow(3), terms.sets().count(variable))
    };
    let mut differences = Vec::new();
    for term in sample_places(terms.term_count(), SAMPLES) {
        let scope = terms.scope(term);
        let [first, second] =
            [(); 2].map(|()| Vec::from_iter(scope.iter().map(|&at| draw(at as usize))));
        let cost = terms.cost(term, |at| first[at]);
        differences.extend([
            cost - terms.cost(term, |at| second[at]),
            cost - terms.cost(term, |_| 0),
        ]);
    }
    differences.retain(|difference| difference.is_normal());
    if differences.len() < 8 {
        let unaries = sample_places(terms.variable_count(), SAMPLES).map(|at| terms.unary(at));
        differences.extend(
            unaries.flat_map(|costs| costs.windows(2).take(4).map(|pair| pair[0] - pair[1])),
        );
        differences.retain(|difference| difference.is_normal());
    }
    differences.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    differences
        .get(differences.len() / 4)
        .map_or(1.0, |difference| 2.0 * difference.abs().min(1e280))
}
