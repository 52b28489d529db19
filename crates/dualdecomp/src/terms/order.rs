//! The order of the variables: those without a choice, then the trees from their leaves inwards.

use super::Terms;

#[derive(Debug, Clone, Default)]
pub(super) struct Order {
    variables: Vec<u32>,
    ranks: Vec<u32>,
    peeled: usize,
    /// For each term, the slot of its variable that comes last.
    last_slots: Vec<u32>,
}

impl Order {
    pub(super) fn new(terms: &Terms) -> Self {
        const UNRANKED: u32 = u32::MAX;
        let count = terms.variable_count();
        // The terms of each variable that join it to another without a rank.
        let mut degrees: Vec<u32> = (0..count)
            .map(|at| terms.slots_at(at).len() as u32)
            .collect();
        let mut unranked: Vec<u32> = (0..terms.term_count())
            .map(|term| terms.slots(term).len() as u32)
            .collect();
        let is_decided = |&at: &u32| !terms.has_choice(at as usize);
        let mut variables: Vec<u32> = (0..count as u32).filter(is_decided).collect();
        variables
            .extend((0..count as u32).filter(|at| degrees[*at as usize] <= 1 && !is_decided(at)));
        let mut ranks = vec![UNRANKED; count];
        let mut peeled = 0;
        while let Some(&variable) = variables.get(peeled) {
            ranks[variable as usize] = peeled as u32;
            peeled += 1;
            for &slot in terms.slots_at(variable as usize) {
                let (term, _) = terms.term_of(slot as usize);
                unranked[term] -= 1;
                if unranked[term] != 1 {
                    continue;
                }
                for &other in terms
                    .scope(term)
                    .iter()
                    .filter(|&&at| ranks[at as usize] == UNRANKED)
                {
                    degrees[other as usize] -= 1;
                    if degrees[other as usize] == 1 && !is_decided(&other) {
                        variables.push(other);
                    }
                }
            }
        }
        for (variable, rank) in ranks
            .iter_mut()
            .enumerate()
            .filter(|(_, rank)| **rank == UNRANKED)
        {
            *rank = variables.len() as u32;
            variables.push(variable as u32);
        }
        let mut order = Self {
            variables,
            ranks,
            peeled,
            last_slots: Vec::new(),
        };
        order.find_last_slots(terms);
        order
    }

    pub(super) fn rearrange_core(&mut self, core: &[u32]) {
        self.variables[self.peeled..].copy_from_slice(core);
        for (&variable, rank) in core.iter().zip(self.peeled as u32..) {
            self.ranks[variable as usize] = rank;
        }
    }

    pub(super) fn find_last_slots(&mut self, terms: &Terms) {
        let last_slot = |term| {
            terms
                .slots(term)
                .max_by_key(|&slot| self.ranks[terms.variable_of(slot)])
        };
        let last_slots = (0..terms.term_count()).filter_map(last_slot);
        self.last_slots = last_slots.map(|slot| slot as u32).collect();
    }
}

impl Terms {
    /// Whether the unary costs leave `variable` more than one label.
    #[inline(always)]
    pub(crate) fn has_choice(&self, variable: usize) -> bool {
        self.unary(variable)
            .iter()
            .filter(|cost| cost.is_finite())
            .nth(1)
            .is_some()
    }

    /// All variables. Each of the first [`Self::peeled`] has no choice, or is followed by others in
    /// at most one of its terms, so dynamic programming eliminates it. The rest, the *core*, keep
    /// the model's order.
    pub(crate) fn order(&self) -> &[u32] {
        &self.order.variables
    }

    /// See [`Self::order`]. In a forest it is the number of variables.
    pub(crate) fn peeled(&self) -> usize {
        self.order.peeled
    }

    pub(crate) fn core(&self) -> &[u32] {
        &self.order()[self.peeled()..]
    }

    /// The ranks of the variables of `term` that are in the core.
    pub(crate) fn core_ranks(&self, term: usize) -> impl Iterator<Item = usize> + Clone {
        let ranks = self
            .scope(term)
            .iter()
            .map(|&variable| self.rank(variable as usize));
        ranks.filter(|&rank| rank >= self.peeled())
    }

    /// Where `variable` stands in [`Self::order`].
    #[inline(always)]
    pub(crate) fn rank(&self, variable: usize) -> usize {
        self.order.ranks[variable] as usize
    }

    /// Whether the variable of `slot` comes after the others of its term.
    #[inline(always)]
    pub(crate) fn is_last(&self, slot: usize) -> bool {
        self.order.last_slots[self.slot_terms[slot] as usize] as usize == slot
    }
}
