//! Markdown tables, printed a row at a time.

pub(super) fn header(title: &str, columns: &[&str]) {
    println!("{title}\n");
    row(columns.iter().map(ToString::to_string));
    println!("|{}", "---|".repeat(columns.len()));
}

pub(super) fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", Vec::from_iter(cells).join(" | "));
}

/// To three significant digits. A figure that was not measured is a dash.
pub(super) fn milliseconds(seconds: impl Into<Option<f64>>) -> String {
    seconds.into().map_or("-".into(), |seconds| {
        let milliseconds = seconds * 1e3;
        let decimals = (2.0 - milliseconds.log10().floor()).clamp(0.0, 3.0) as usize;
        format!("{milliseconds:.decimals$}")
    })
}

pub(super) fn ratio(ratio: impl Into<Option<f64>>) -> String {
    ratio
        .into()
        .map_or("-".into(), |ratio| format!("{ratio:.1}x"))
}
