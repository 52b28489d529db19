//! Where the voxels of a NIfTI volume lie in the scanner's space.

use nifti::NiftiHeader;

use crate::reorient::Reorientation;

/// How far apart, in voxels, two voxel centres may lie and still count as the same.
const TOLERANCE: f64 = 0.05;

/// Maps (i, j, k, 1) to (x, y, z). Index i is the column, j the row and k the slice.
type Affine = [[f64; 4]; 3];

/// The header's affines, the preferred one first: methods 3 and 2 of the NIfTI-1 standard.
fn affines(header: &NiftiHeader) -> Vec<Affine> {
    let sform = [header.srow_x, header.srow_y, header.srow_z].map(|row| row.map(f64::from));
    let sform = (header.sform_code > 0).then_some(sform);
    let qform = (header.qform_code > 0).then(|| qform(header));
    sform.into_iter().chain(qform).collect()
}

fn qform(header: &NiftiHeader) -> Affine {
    let [b, c, d] = [header.quatern_b, header.quatern_c, header.quatern_d].map(f64::from);
    // For a half turn the rounding error of b, c and d must not pass for a rotation.
    let a_squared = 1.0 - b * b - c * c - d * d;
    let a = if a_squared < 1e-7 {
        0.0
    } else {
        a_squared.sqrt()
    };
    let [aa, bb, cc, dd] = [a * a, b * b, c * c, d * d];
    let rotation = [
        [
            aa + bb - cc - dd,
            2.0 * (b * c - a * d),
            2.0 * (b * d + a * c),
        ],
        [
            2.0 * (b * c + a * d),
            aa + cc - bb - dd,
            2.0 * (c * d - a * b),
        ],
        [
            2.0 * (b * d - a * c),
            2.0 * (c * d + a * b),
            aa + dd - bb - cc,
        ],
    ];
    let [slice, row, column] = spacing(header);
    let slice = if header.pixdim[0] < 0.0 {
        -slice
    } else {
        slice
    };
    let origin = [header.quatern_x, header.quatern_y, header.quatern_z];
    std::array::from_fn(|axis| {
        let [i, j, k] = rotation[axis];
        [i * column, j * row, k * slice, origin[axis].into()]
    })
}

/// The spacing along (slices, rows, columns); 1 where the header leaves it out.
pub(crate) fn spacing(header: &NiftiHeader) -> [f64; 3] {
    let sizes = [3, 2, 1].map(|axis| f64::from(header.pixdim[axis].abs()));
    sizes.map(|size| if size.is_normal() { size } else { 1.0 })
}

/// A grid of voxels in space.
pub(crate) struct Grid<'a> {
    pub header: &'a NiftiHeader,
    pub shape: [usize; 3],
}

impl Grid<'_> {
    /// The reorientation that puts each voxel of `self` on the voxel of `target` at the same
    /// place, if there is one. A header that states no orientation agrees with any other.
    pub(crate) fn reorientation_onto(&self, target: &Grid<'_>) -> Option<Reorientation> {
        let (own, wanted) = (affines(self.header), affines(target.header));
        if own.is_empty() || wanted.is_empty() {
            return Some(Reorientation::NONE);
        }
        // Some editors keep only the qform of the image that they were given.
        wanted.iter().find_map(|wanted| {
            let tolerance = TOLERANCE * spacing(target.header).into_iter().fold(f64::MAX, f64::min);
            all_reorientations().find(|turn| {
                let corners = (0..8).map(|bits: usize| [4, 2, 1].map(|bit| bits & bit != 0));
                turn.permute(self.shape) == target.shape
                    && corners.into_iter().all(|corner| {
                        let mut own_corner = [false; 3];
                        for axis in 0..3 {
                            own_corner[turn.source[axis]] = corner[axis] != turn.reversed[axis];
                        }
                        let here = self.corner(&own[0], own_corner);
                        let there = target.corner(wanted, corner);
                        (0..3).all(|axis| (here[axis] - there[axis]).abs() <= tolerance)
                    })
            })
        })
    }

    /// The position of the voxel that is last along the axes marked in `far`, and else first.
    fn corner(&self, affine: &Affine, far: [bool; 3]) -> [f64; 3] {
        let [k, j, i] = [0, 1, 2].map(|a| (usize::from(far[a]) * (self.shape[a] - 1)) as f64);
        affine.map(|row| row[0] * i + row[1] * j + row[2] * k + row[3])
    }

    /// Voxel size and first voxel, for messages.
    pub(crate) fn describe(&self) -> String {
        let [k, j, i] = spacing(self.header).map(|size| size as f32);
        let mut text = format!("voxels of {i} x {j} x {k}");
        if let Some(affine) = affines(self.header).first() {
            let [first, last] = [false, true].map(|far| self.corner(affine, [far; 3]));
            text += &format!(" from {first:.1?} to {last:.1?}");
        }
        text
    }
}

/// All 48, starting with the one that changes nothing.
fn all_reorientations() -> impl Iterator<Item = Reorientation> {
    let orders = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    orders.into_iter().flat_map(|source| {
        (0..8).map(move |bits| Reorientation {
            source,
            reversed: [4, 2, 1].map(|bit| bits & bit != 0),
        })
    })
}
