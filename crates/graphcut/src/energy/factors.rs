//! Factors and label costs as arcs, with a node or two of their own.

use mrf_core::{Factor, FactorKind, Label, LabelCost, Model};

use super::builder::Builder;
use super::table::rounding_of;

/// Why a term is no cut, as the end of a sentence about it.
pub(super) type Obstacle = &'static str;

impl Builder<'_> {
    pub(super) fn add_factor(&mut self, factor: &Factor) -> Result<(), Obstacle> {
        let (sets, scope) = (self.sets, factor.scope());
        let mut free = Vec::from_iter(
            scope
                .iter()
                .copied()
                .filter(|&variable| sets.count(variable) > 1),
        );
        free.sort_unstable();
        free.dedup();
        let cost = |labels: &[Label]| {
            let label_of = |variable| match free.binary_search(&variable) {
                Ok(index) => labels[index],
                Err(_) => sets.label(variable, 0),
            };
            factor.cost_of(sets, |place| label_of(scope[place]))
        };
        let is_binary = free.iter().all(|&variable| sets.count(variable) == 2);
        match (factor.kind(), &free[..]) {
            (
                FactorKind::RobustPotts {
                    unanimous,
                    slope,
                    cap,
                },
                _,
            ) if unanimous.len() == 2 => {
                self.add_robust_potts(
                    scope,
                    [unanimous[0], *cap, unanimous[1]],
                    [slope[0], slope[1]],
                );
            }
            (_, []) => self.add_constant(cost(&[])),
            (_, &[only]) => self.add_unary(only, |position| cost(&[sets.label(only, position)])),
            (_, &[first, second]) => self
                .add_pair([first, second], |a, b| cost(&[a, b]))
                .ok_or("is not submodular")?,
            _ if !is_binary => {
                return Err("joins more than two variables, and one has more than two labels");
            }
            (FactorKind::Sparse { default, entries }, _)
                if sets.is_uniform()
                    && entries
                        .iter()
                        .all(|(labels, cost)| cost <= default && is_unanimous(labels)) =>
            {
                let [zeros, ones] = [0, 1].map(|label| cost(&vec![label; free.len()]));
                self.add_robust_potts(&free, [zeros, *default, ones], [f64::INFINITY; 2]);
            }
            (_, &[a, b, c]) => {
                let labels =
                    |bits: usize| [0, 1, 2].map(|index| sets.label(free[index], bits >> index & 1));
                self.add_triple([a, b, c], std::array::from_fn(|bits| cost(&labels(bits))))?;
            }
            _ => return Err("joins more than three variables, and is no Pⁿ Potts term"),
        }
        Ok(())
    }

    /// The least of three lines, as the three labels of a variable of its own. The first line rises
    /// with each variable of label 1, and the last with each of label 0.
    fn add_robust_potts(&mut self, scope: &[usize], mut lines: [f64; 3], slopes: [f64; 2]) {
        let sets = self.sets;
        for &fixed in scope.iter().filter(|&&variable| sets.count(variable) == 1) {
            let other = 1 - sets.label(fixed, 0) as usize;
            lines[2 * other] += slopes[other];
        }
        let least = lines.into_iter().fold(f64::INFINITY, f64::min);
        self.add_constant(least);
        if least == f64::INFINITY {
            return;
        }
        let [zeros, cap, ones] = lines.map(|cost| cost - least);
        let steps = [self.add_node([zeros, 0.0]), self.add_node([0.0, ones])];
        self.add_arcs(steps, [f64::INFINITY, cap]);
        for &variable in scope.iter().filter(|&&variable| sets.count(variable) == 2) {
            let node = self.node(variable, 1);
            self.add_arcs([steps[0], node], [slopes[0], 0.0]);
            self.add_arcs([node, steps[1]], [slopes[1], 0.0]);
        }
    }

    /// After Kolmogorov and Zabih, "What energy functions can be minimized via graph cuts?" (2004).
    /// Bit `i` of an index of `table` is the position of variable `i`.
    fn add_triple(&mut self, variables: [usize; 3], mut table: [f64; 8]) -> Result<(), Obstacle> {
        if table.contains(&f64::INFINITY) {
            return Err("joins three variables and forbids some of their labellings");
        }
        let rounding = rounding_of(&table);
        // A positive cubic coefficient is a negative one of the complements.
        let is_flipped = coefficients(table)[7] > 0.0;
        if is_flipped {
            table.reverse();
        }
        let coefficients = coefficients(table);
        if [3, 5, 6].iter().any(|&bits| coefficients[bits] > rounding) {
            return Err("is not submodular");
        }
        let sides = |costs: [f64; 2]| {
            if is_flipped {
                [costs[1], costs[0]]
            } else {
                costs
            }
        };
        let nodes = variables.map(|variable| self.node(variable, 1));
        let mut linear = [1, 2, 4].map(|bits| coefficients[bits]);
        // -c·x·y = -c·y + c·(1 - x)·y
        for [x, y] in [[0, 1], [1, 2], [2, 0]] {
            let capacity = (-coefficients[1 << x | 1 << y]).max(0.0);
            linear[y] -= capacity;
            self.add_arcs([nodes[x], nodes[y]], sides([capacity, 0.0]));
        }
        // -c·x·y·z is the least, over w, of -c + c·(1 - w) + c·w·(3 - x - y - z).
        let cubic = (-coefficients[7]).max(0.0);
        if cubic > 0.0 {
            let all = self.add_node(sides([cubic, 0.0]));
            nodes
                .into_iter()
                .for_each(|node| self.add_arcs([node, all], sides([cubic, 0.0])));
        }
        for (variable, slope) in variables.into_iter().zip(linear) {
            self.add_unary(variable, |position| sides([0.0, slope])[position]);
        }
        self.add_constant(coefficients[0] - cubic);
        self.error += 8.0 * rounding;
        Ok(())
    }

    /// A node that any variable with one of the labels pulls to its costly side. That takes the
    /// labels to be the highest of every variable, or the lowest of every variable.
    pub(super) fn add_label_cost(
        &mut self,
        model: &Model,
        term: &LabelCost,
    ) -> Result<(), Obstacle> {
        if term.cost == 0.0 {
            return Ok(());
        }
        let mut is_costly = vec![false; model.label_count()];
        term.labels
            .iter()
            .for_each(|&label| is_costly[label as usize] = true);
        // The steps into the labels, and out of them.
        let mut steps = [Vec::new(), Vec::new()];
        for variable in (0..model.variable_count()).filter(|&variable| !model.is_masked(variable)) {
            let pays = |position| is_costly[self.sets.label(variable, position) as usize];
            let positions = 0..self.sets.count(variable);
            if positions.clone().all(pays) {
                self.add_constant(term.cost);
                return Ok(());
            }
            for position in positions
                .skip(1)
                .filter(|&position| pays(position) != pays(position - 1))
            {
                steps[usize::from(!pays(position))].push(self.node(variable, position));
            }
        }
        let (costs, arcs) = match steps.each_ref().map(Vec::is_empty) {
            [true, true] => return Ok(()),
            [false, true] => ([0.0, term.cost], [f64::INFINITY, 0.0]),
            [true, false] => ([term.cost, 0.0], [0.0, f64::INFINITY]),
            [false, false] => {
                return Err("is for labels that are neither the lowest nor the highest");
            }
        };
        let is_used = self.add_node(costs);
        steps
            .concat()
            .into_iter()
            .for_each(|step| self.add_arcs([is_used, step], arcs));
        Ok(())
    }
}

fn is_unanimous(labels: &[Label]) -> bool {
    labels.windows(2).all(|pair| pair[0] == pair[1])
}

/// The table as a polynomial: each index has the coefficient of the product of its variables.
fn coefficients(mut table: [f64; 8]) -> [f64; 8] {
    for bit in [1, 2, 4] {
        for bits in (0..8).filter(|bits| bits & bit != 0) {
            table[bits] -= table[bits ^ bit];
        }
    }
    table
}
