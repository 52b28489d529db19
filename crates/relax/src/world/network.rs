//! All compatibilities of a world, listed.

use std::sync::OnceLock;

use mrf_core::ModelError;

use super::{Layer, Links, Terms, Tuples};
use crate::groups::Groups;

#[derive(Debug)]
pub(crate) struct Network {
    pub(crate) labels: usize,
    pub(crate) layers: Vec<Layer>,
    /// Only gradients need them.
    transposed: OnceLock<Vec<Layer>>,
    pub(crate) tuples: Vec<Tuples>,
    /// Each place in a tuple: the number of its [`Tuples`], and its index among their units.
    places: Vec<[u32; 2]>,
    /// The `places` of each unit, if there are any.
    places_by_unit: Option<Groups>,
    /// Each unit's neighbours and tuples.
    pub(crate) counts: Vec<f32>,
}

fn check_len(what: &str, len: usize) -> Result<(), ModelError> {
    match u32::try_from(len) {
        Ok(_) => Ok(()),
        Err(_) => Err(ModelError::TooLarge {
            what: format!("the number of {what}"),
            limit: u32::MAX as usize,
        }),
    }
}

impl Network {
    pub(crate) fn new(
        units: usize,
        labels: usize,
        links: Vec<Links>,
        tuples: Vec<Tuples>,
    ) -> Result<Self, ModelError> {
        let (mut counts, mut layers) = (mrf_core::memory::zeros::<f32>(units)?, Vec::new());
        for links in links.into_iter().filter(|links| !links.pairs.is_empty()) {
            check_len("pairs of neighbours", links.pairs.len())?;
            let is_sparse = matches!(links.terms, Terms::Entries(_));
            let mut last = vec![u32::MAX; if is_sparse { units } else { 0 }];
            for &[owner, neighbour] in &links.pairs {
                let is_new = !is_sparse
                    || std::mem::replace(&mut last[owner as usize], neighbour) != neighbour;
                counts[owner as usize] += f32::from(is_new);
            }
            layers.push(Layer::new(units, labels, &links));
        }
        Self::join(labels, layers, counts, &[], tuples)
    }

    pub(super) fn with_tuples(&self, more: Vec<Tuples>) -> Result<Self, ModelError> {
        Self::join(
            self.labels,
            self.layers.clone(),
            self.counts.clone(),
            &self.tuples,
            more,
        )
    }

    /// `counts` do not include the `new` tuples yet.
    fn join(
        labels: usize,
        layers: Vec<Layer>,
        mut counts: Vec<f32>,
        old: &[Tuples],
        new: Vec<Tuples>,
    ) -> Result<Self, ModelError> {
        new.iter()
            .flat_map(|tuples| &tuples.units)
            .for_each(|&unit| counts[unit as usize] += 1.0);
        let tuples = Vec::from_iter(old.iter().cloned().chain(new));
        check_len(
            "units in tuples",
            tuples.iter().map(|tuples| tuples.units.len()).sum(),
        )?;
        let places = (0..)
            .zip(&tuples)
            .flat_map(|(set, tuples)| (0..tuples.units.len() as u32).map(move |at| [set, at]));
        let places = Vec::from_iter(places);
        let units = places
            .iter()
            .map(|&[set, at]| tuples[set as usize].units[at as usize] as usize);
        let places_by_unit = (!places.is_empty()).then(|| Groups::new(counts.len(), units));
        Ok(Self {
            labels,
            layers,
            transposed: OnceLock::new(),
            tuples,
            places,
            places_by_unit,
            counts,
        })
    }

    pub(super) fn transposed(&self) -> &[Layer] {
        let transpose = |layer: &Layer| layer.transposed(self.counts.len(), self.labels);
        self.transposed
            .get_or_init(|| self.layers.iter().map(transpose).collect())
    }

    /// The tuples that hold `unit`: their kind, their units, and its place among those.
    pub(crate) fn tuples_at(&self, unit: usize) -> impl Iterator<Item = (&Tuples, &[u32], usize)> {
        let places = self
            .places_by_unit
            .iter()
            .flat_map(move |groups| groups.of(unit));
        places.map(|&place| {
            let [set, at] = self.places[place as usize].map(|number| number as usize);
            let (tuples, place) = (&self.tuples[set], at % self.tuples[set].arity);
            (tuples, &tuples.units[at - place..][..tuples.arity], place)
        })
    }
}
