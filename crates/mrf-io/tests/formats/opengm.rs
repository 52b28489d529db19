//! OpenGM files. `data/make_opengm.py` wrote the sample, which has every type of function.

use mrf_io::model_from_bytes;

use crate::support::labellings;

const SAMPLE: &[u8] = include_bytes!("../data/functions.h5.gz");

#[test]
fn every_function_type() {
    let model = model_from_bytes(SAMPLE, None).unwrap();
    assert_eq!(model.label_sets().total(), 2 + 3 + 4);
    for labels in labellings(&model) {
        let [a, b, c] = [0, 1, 2].map(|variable| f64::from(labels[variable]));
        let pick = |condition: bool, yes: f64, no: f64| if condition { yes } else { no };
        let terms = [
            a + 2.0 * b + 6.0 * c,
            10.0 * (a + 2.0 * c),
            pick((b, c) == (2.0, 1.0), 7.0, 0.5),
            pick((a, b, c) == (1.0, 0.0, 2.0), -3.0, 1.0),
            2.0 * (a - c).abs(),
            3.0 * (b - c).abs().min(2.0),
            5.0 * (a - b).powi(2),
            7.0 * (b - c).powi(2).min(5.0),
            pick(a == b, 1.0, 4.0),
            pick(a == b, 1e6 + 0.5, 0.25),
            pick(a == b && b == c, 2.0, 9.0),
            pick(a == b && b == c, 8.0, 3.0),
        ];
        assert_eq!(model.energy(&labels), Ok(terms.iter().sum()), "{labels:?}");
    }
}
