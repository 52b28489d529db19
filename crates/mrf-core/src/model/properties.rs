//! The properties of pairwise terms that decide which solvers apply.

use super::{Edge, Model};
use crate::{Label, Pairwise};

impl Model {
    /// Whether every pairwise term is submodular in the order of the labels:
    /// `cost(a, b) + cost(a', b') ≤ cost(a, b') + cost(a', b)` for all `a < a'` and `b < b'`.
    ///
    /// With more than two labels, a term with a forbidden pair is not examined, and counts as not.
    pub fn has_submodular_edges(&self) -> bool {
        self.all_tables(|rows, columns, cost| {
            let is_binary = rows.len() <= 2 && columns.len() <= 2;
            rows.iter().zip(&rows[1..]).all(|(&a, &next_a)| {
                columns.iter().zip(&columns[1..]).all(|(&b, &next_b)| {
                    let along = cost(a, b) + cost(next_a, next_b);
                    let across = cost(a, next_b) + cost(next_a, b);
                    is_at_most(along, across) && (is_binary || across.is_finite())
                })
            })
        })
    }

    /// Whether every pairwise term is symmetric, 0 for equal labels, and obeys the triangle
    /// inequality.
    pub fn has_metric_edges(&self) -> bool {
        self.all_tables(|rows, columns, cost| {
            let is_detour = |a, b, c| is_at_most(cost(a, c), cost(a, b) + cost(b, c));
            rows == columns
                && rows.iter().enumerate().all(|(position, &a)| {
                    cost(a, a) == 0.0
                        && rows[..position].iter().all(|&c| {
                            cost(a, c) == cost(c, a)
                                && cost(a, c) >= 0.0
                                && rows.iter().all(|&b| is_detour(a, b, c))
                        })
                })
        })
    }

    /// Whether `holds(rows, columns, cost)` is true of every edge but loops, which are unary terms.
    fn all_tables(
        &self,
        holds: impl Fn(&[Label], &[Label], &dyn Fn(Label, Label) -> f64) -> bool,
    ) -> bool {
        let labels_of = |variable| -> Vec<Label> {
            match self.pairwise {
                Pairwise::PerEdge(_) => self.label_sets.labels(variable).collect(),
                Pairwise::Table(_) => (0..self.label_count() as Label).collect(),
                // A kind that depends on the distance alone breaks either rule, if at all, at its
                // first steps or at its cap.
                _ => self.telling_labels(),
            }
        };
        let is_shared = !matches!(self.pairwise, Pairwise::PerEdge(_));
        // Under a shared kind, only a weight's sign and whether it is infinite matter.
        let (mut all, mut seen) = (true, Vec::new());
        self.for_each_edge(|edge: Edge| {
            let class = (edge.weight > 0.0, edge.weight.is_finite());
            if !all || edge.weight == 0.0 || edge.first == edge.second || seen.contains(&class) {
                return;
            }
            if is_shared {
                seen.push(class);
            }
            let [rows, columns] = [edge.first, edge.second].map(labels_of);
            all = holds(&rows, &columns, &|a, b| self.edge_cost(edge, a, b));
        });
        all
    }

    fn telling_labels(&self) -> Vec<Label> {
        let last = self.label_count() as Label - 1;
        let mut labels = vec![0, last.min(1), last.min(2), last.saturating_sub(1), last];
        labels.sort_unstable();
        labels.dedup();
        labels
    }
}

/// `a ≤ b`, but for the rounding of one sum.
fn is_at_most(a: f64, b: f64) -> bool {
    a <= b || a - b <= 2.0 * f64::EPSILON * b.abs()
}
