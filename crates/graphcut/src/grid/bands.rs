//! Splitting each layer of a large volume into bands. Several layers do not fit in the cache, but
//! a band of each does.

use std::ops::Range;

use super::cell_set::CellSet;
use super::slab::Slab;
use super::sweep::LANES;

/// The most cells of one layer in a band.
const WIDTH: usize = 8 << 10;
/// The cells in a tile of the search.
const TILE: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(super) struct Bands {
    /// The longest stride.
    pub(super) layer: usize,
    pub(super) count: usize,
    width: usize,
    /// The furthest that an edge leads within a layer. Each sweep's bands lie so far before the
    /// last one's, so that flow crosses their borders as if there were none.
    skew: usize,
}

/// Some tails, and the start of their layer.
#[derive(Clone)]
pub(super) struct Piece {
    pub(super) tails: Range<usize>,
    layer_start: usize,
}

impl Bands {
    pub(super) fn of<W>(slab: &Slab<'_, W>) -> Self {
        let lanes = slab.lanes.iter().filter(|lane| !lane.flow.is_empty());
        let strides = lanes.map(|lane| lane.stride);
        let layer = strides.clone().max().unwrap_or(1).max(1);
        let reach = strides.map(|stride| stride.min(layer - stride)).max();
        let count = layer.div_ceil(WIDTH);
        Self {
            layer,
            count,
            width: layer.div_ceil(count),
            skew: (reach.unwrap_or(0) + LANES).min(WIDTH / 4),
        }
    }

    /// For each band, the pieces of `ranges` that any of so many `sweeps` finds in it, in order.
    pub(super) fn split(
        self,
        ranges: &[Range<usize>],
        len: usize,
        sweeps: usize,
    ) -> Vec<Vec<Piece>> {
        let mut bands = vec![Vec::new(); self.count];
        for range in ranges {
            for start in range.clone().step_by(len) {
                let tails = start..range.end.min(start + len);
                if self.count == 1 {
                    bands[0].push(Piece {
                        tails,
                        layer_start: 0,
                    });
                    continue;
                }
                let layers = start / self.layer..=(tails.end + LANES) / self.layer;
                for layer_start in layers.map(|layer| layer * self.layer) {
                    let first = start.saturating_sub(layer_start) / self.width;
                    let last = (tails.end + LANES + sweeps * self.skew - layer_start) / self.width;
                    for band in bands.iter_mut().take(last + 1).skip(first) {
                        band.push(Piece {
                            tails: tails.clone(),
                            layer_start,
                        });
                    }
                }
            }
        }
        bands
    }

    /// The tails of `piece` that lie in `band` during `sweep`.
    #[inline(always)]
    pub(super) fn clip(self, piece: &Piece, band: usize, sweep: usize) -> Range<usize> {
        if self.count == 1 {
            return piece.tails.clone();
        }
        let border = |band: usize| {
            let place = match band < self.count {
                true => (band * self.width).saturating_sub(sweep * self.skew),
                false => self.layer,
            };
            (piece.layer_start + place) / LANES * LANES
        };
        piece.tails.start.max(border(band))..piece.tails.end.min(border(band + 1))
    }

    /// Sorts `cells` into tiles: a band of a few layers each.
    pub(super) fn tiles(self, cells: &CellSet) -> Vec<Vec<u32>> {
        let layers = TILE / self.width;
        let (mut tiles, mut tile, mut end) = (Vec::new(), 0, 0);
        cells.for_each(|cell| {
            if cell >= end {
                let (layer, band) = (cell / self.layer, cell % self.layer / self.width);
                end = layer * self.layer + self.layer.min((band + 1) * self.width);
                tile = layer / layers * self.count + band;
                tiles.resize(tiles.len().max(tile + 1), Vec::new());
            }
            tiles[tile].push(cell as u32);
        });
        tiles
    }
}
