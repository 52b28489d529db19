//! The constructors, against their formulas.

use qpbo::mrf_core::ndarray::{Array1, array};
use qpbo::mrf_core::sprs::CsMat;
use qpbo::{ising, max_cut, qubo};

#[test]
fn energies_follow_the_formulas() {
    let matrix = array![[1.0, -2.0, 0.5], [3.0, -4.0, 0.0], [0.0, 7.0, 2.0]];
    let (fields, symmetric) = (array![1.0, -3.0, 0.25], &matrix + &matrix.t());
    let sparse = CsMat::<f64>::csr_from_dense(matrix.view(), 0.0);
    let upper = symmetric.triu(0);
    for bits in 0..8 {
        let labels = [0, 1, 2].map(|place| bits >> place & 1);
        let x = Array1::from_iter(labels.map(f64::from));
        let spins = 2.0 * &x - 1.0;
        let energy =
            |model: Result<qpbo::mrf_core::Model, _>| model.unwrap().energy(&labels).unwrap();
        assert_eq!(
            [energy(qubo(&matrix)), energy(qubo(&sparse))],
            [x.dot(&matrix.dot(&x)); 2]
        );
        let expected = fields.dot(&spins) + spins.dot(&matrix.dot(&spins));
        assert_eq!(energy(ising(fields.as_slice().unwrap(), &matrix)), expected);
        let cut = x.dot(&symmetric.dot(&(1.0 - &x)));
        for weights in [symmetric.view(), upper.view(), upper.t()] {
            assert_eq!(energy(max_cut(&weights)), -cut);
        }
    }
}

#[test]
fn bad_matrices_are_named() {
    let refusals = [
        (qubo(&array![[1, 2, 3]]), "shape [1, 3]"),
        (
            qubo(&array![[0.0, 1.0], [f64::NAN, 0.0]]),
            "the entry [1, 0] is NaN",
        ),
        (ising(&[0.0], &array![[0, 1], [1, 0]]), "the list of fields"),
        (
            max_cut(&array![[0, 1], [2, 0]]),
            "[0, 1] is 1 and [1, 0] is 2",
        ),
    ];
    for (outcome, expected) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
