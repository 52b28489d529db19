//! Finds the colours that the brushes had, among the many that soft edges and compression leave.
//!
//! The cores of the strokes (plateaus and ridges) are grouped by tint. A group is then dropped if
//! it is a fainter form of another, or a blend of two others where strokes touch.

use std::cmp::Reverse;

use super::{
    layer::Tint,
    soft::Medium,
    strokes::{Dab, Place, Strokes},
};

/// Cores that differ by less than this, relative to the strongest stroke, form one group.
const GROUP_WIDTH: f32 = 0.12;

/// The fewest plateau pixels that show a colour to be meant.
const PLATEAU_SIZE: usize = 4;

/// One group of cores.
pub(super) struct Brush {
    /// The dab in the middle of the group.
    pub typical: usize,
    pub tint: Tint,
    /// The dabs of the group, plateaus first.
    cores: Vec<usize>,
    plateau: usize,
}

pub(super) struct Brushes {
    /// Dropped groups leave a `None`, so that indices hold.
    pub groups: Vec<Option<Brush>>,
    /// For each stroke, the groups with cores in it, the one that drew most of it first.
    in_stroke: Vec<Vec<usize>>,
}

/// The part that one group has in one stroke.
#[derive(Clone)]
struct Share {
    group: usize,
    plateau: usize,
    cores: usize,
}

impl Share {
    /// The groups by plateau size, then the strongest first, unless it is only where strokes cross.
    fn ranked(mut shares: Vec<Self>) -> Vec<usize> {
        let total: usize = shares.iter().map(|share| share.cores).sum();
        shares.sort_by_key(|share| (20 * share.cores < total, Reverse(share.plateau)));
        shares.into_iter().map(|share| share.group).collect()
    }
}

impl Brushes {
    pub(super) fn find(strokes: &Strokes, medium: &Medium) -> Self {
        let mut brushes = Self::group(strokes, medium);
        let mut order: Vec<_> = brushes
            .kept()
            .map(|(index, brush)| (brush.cores.len(), Reverse(index)))
            .collect();
        order.sort_unstable();
        for (_, Reverse(index)) in order {
            if brushes.is_artefact(index, &strokes.dabs, medium) {
                brushes.groups[index] = None;
            }
        }
        brushes
    }

    pub(super) fn kept(&self) -> impl Iterator<Item = (usize, &Brush)> {
        let groups = self.groups.iter().enumerate();
        groups.filter_map(|(index, brush)| Some((index, brush.as_ref()?)))
    }

    /// The brushes seen in a stroke, the one that drew most of it first.
    pub(super) fn of_stroke(&self, stroke: usize) -> impl Iterator<Item = usize> {
        let groups = self.in_stroke[stroke].iter().copied();
        groups.filter(|&index| self.groups[index].is_some())
    }

    fn group(strokes: &Strokes, medium: &Medium) -> Self {
        let dabs = &strokes.dabs;
        let mut cores = Vec::new();
        for (stroke, range) in strokes.ranges.iter().enumerate() {
            let peak = dabs[range.clone()]
                .iter()
                .map(Dab::strength)
                .fold(0.0, f32::max);
            let own = range
                .clone()
                .filter(|&dab| medium.is_core(&dabs[dab], peak));
            cores.extend(own.map(|dab| (dab, stroke)));
        }
        // The bits of positive floats sort as the floats do.
        cores.sort_by_cached_key(|&(dab, _)| {
            (dabs[dab].place, Reverse(dabs[dab].strength().to_bits()))
        });

        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut in_stroke = vec![Vec::<Share>::new(); strokes.ranges.len()];
        for (dab, stroke) in cores {
            let is_near = |group: &Vec<usize>| {
                dabs[group[0]].tint.contrast(dabs[dab].tint) <= GROUP_WIDTH * medium.strongest
            };
            let group = match groups.iter().position(is_near) {
                Some(group) => group,
                // So many groups are no brushes, and the caller will say so.
                None if groups.len() > usize::from(u8::MAX) => continue,
                None => {
                    groups.push(Vec::new());
                    groups.len() - 1
                }
            };
            groups[group].push(dab);
            let shares = &mut in_stroke[stroke];
            let share = shares
                .iter()
                .position(|share| share.group == group)
                .unwrap_or_else(|| {
                    shares.push(Share {
                        group,
                        plateau: 0,
                        cores: 0,
                    });
                    shares.len() - 1
                });
            shares[share].plateau += usize::from(dabs[dab].place == Place::Plateau);
            shares[share].cores += 1;
        }
        Self {
            groups: groups
                .into_iter()
                .map(|cores| Some(Brush::new(cores, dabs)))
                .collect(),
            in_stroke: in_stroke.into_iter().map(Share::ranked).collect(),
        }
    }

    /// Whether the other brushes account for this group.
    fn is_artefact(&self, index: usize, dabs: &[Dab], medium: &Medium) -> bool {
        let mut others: Vec<_> = self
            .kept()
            .filter(|other| other.0 != index)
            .map(|o| o.1)
            .collect();
        others.sort_by_key(|other| Reverse(other.cores.len()));
        let (Some(brush), Some(largest)) = (&self.groups[index], others.first()) else {
            return false;
        };
        let typical = &dabs[brush.typical];
        let has_own_stroke =
            (0..self.in_stroke.len()).any(|s| self.of_stroke(s).next() == Some(index));
        let is_solid = brush.plateau >= PLATEAU_SIZE
            && (has_own_stroke || 8 * brush.plateau >= largest.plateau);
        let explained_by = |tints: &[(Tint, f32)], tolerance: f32| {
            let probes = brush.cores.iter().step_by(brush.cores.len().div_ceil(32));
            let explained = probes.clone().filter(|&&dab| {
                let mut coverages = tints
                    .iter()
                    .map(|&(tint, most)| (coverage(&dabs[dab], tint, tolerance), most));
                coverages.any(|(coverage, most)| coverage.is_some_and(|c| c <= most))
            });
            4 * explained.count() >= 3 * probes.count()
        };
        let mut tints: Vec<_> = others
            .iter()
            .map(|o| (o.tint, medium.overshoot(o.plateau > 0)))
            .collect();

        if is_solid {
            // On a transparent layer, one colour at two opacities is still one class.
            return medium.transparent && explained_by(&tints, 0.05);
        }
        if medium.is_noise(brush.cores.len(), largest.cores.len()) {
            return true;
        }
        if has_own_stroke {
            // Where all strokes have one hue, as greys do, their strengths are the classes.
            let one_hue = others
                .iter()
                .all(|o| coverage(typical, o.tint, 0.15).is_some());
            return (medium.transparent || !one_hue)
                && explained_by(&tints, medium.hue_tolerance());
        }
        const BLENDED: usize = 6;
        for (position, first) in others.iter().enumerate().take(BLENDED) {
            for second in &others[..position] {
                let blend = |eighths: u8| {
                    first.tint + (second.tint - first.tint) * (f32::from(eighths) / 8.0)
                };
                tints.extend((1..8).map(|eighths| (blend(eighths), medium.overshoot(true))));
            }
        }
        let is_faint = typical.strength() < 0.4 * medium.strongest;
        is_faint || explained_by(&tints, medium.hue_tolerance() + 0.1)
    }
}

impl Brush {
    fn new(cores: Vec<usize>, dabs: &[Dab]) -> Self {
        let plateau = cores.partition_point(|&dab| dabs[dab].place == Place::Plateau);
        let best = if plateau > 0 {
            &cores[..plateau]
        } else {
            &cores[..]
        };
        let median = Tint(std::array::from_fn(|channel| {
            let mut values: Vec<_> = best.iter().map(|&dab| dabs[dab].tint.0[channel]).collect();
            *values
                .select_nth_unstable_by(best.len() / 2, f32::total_cmp)
                .1
        }));
        let distance = |&dab: &usize| dabs[dab].tint.contrast(median).to_bits();
        let typical = best
            .iter()
            .copied()
            .min_by_key(distance)
            .expect("a group has a core");
        Self {
            typical,
            tint: dabs[typical].tint,
            cores,
            plateau,
        }
    }
}

/// How much of the dab a brush of this tint covers, or `None` if the dab has another hue:
/// `tolerance` is the sine of the angle allowed between the two, seen from what is under the dab.
pub(super) fn coverage(dab: &Dab, brush: Tint, tolerance: f32) -> Option<f32> {
    let (change, full) = (dab.tint - dab.under, brush - dab.under);
    let coverage = change.dot(full) / full.dot(full);
    let residual = (change - full * coverage).length();
    (coverage > 0.0 && residual <= tolerance * change.length()).then_some(coverage)
}
