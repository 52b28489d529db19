//! The paint and size of each class, for the report.

use mrfopt::vision::Labelling;
use serde_json::json;

use crate::report::Report;

pub(super) fn add_to(report: &mut Report, labelling: &Labelling<'_>, background: u8) {
    let Labelling {
        labels,
        legend,
        objects,
        ..
    } = *labelling;
    let counts = count(labels);
    let describe = |class: u8| {
        let paint = legend.paints()[usize::from(class) - 1].to_string();
        let pixels = counts[usize::from(class)];
        let percent = 100.0 * pixels as f64 / labels.len() as f64;
        let text = format!("{paint}, {pixels} pixels ({percent:.1}%)");
        (text, json!({ "paint": paint, "pixels": pixels }))
    };
    let classes = (1..=u8::MAX).take(legend.paints().len());
    for class in classes.clone() {
        let (text, value) = describe(class);
        if objects == [class] {
            report.add("object", text, value);
        } else if class != background {
            report.line("class", text);
        }
    }
    let (text, value) = describe(background);
    report.add("background", text, value);
    report.field("classes", classes.map(|class| describe(class).1).collect());
}

fn count(labels: &[u8]) -> [usize; 256] {
    let mut counts = [0; 256];
    // Most blocks have one class.
    for block in labels.chunks(64) {
        if block
            .iter()
            .fold(true, |all, &class| all & (class == block[0]))
        {
            counts[usize::from(block[0])] += block.len();
        } else {
            block
                .iter()
                .for_each(|&class| counts[usize::from(class)] += 1);
        }
    }
    counts
}
