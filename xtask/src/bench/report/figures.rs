//! Numbers as a table shows them. One that was not measured is a dash.

pub(crate) const NONE: &str = "-";

fn or_none(value: impl Into<Option<f64>>, show: impl Fn(f64) -> String) -> String {
    value.into().map_or(NONE.into(), show)
}

/// At least this many digits, and no exponent.
pub(super) fn significant(value: f64, digits: i32) -> String {
    let rounded: f64 = format!("{value:.*e}", digits as usize - 1)
        .parse()
        .unwrap_or(value);
    let before_point = if value == 0.0 {
        digits
    } else {
        rounded.abs().log10().floor() as i32 + 1
    };
    format!("{value:.*}", (digits - before_point).clamp(0, 12) as usize)
}

/// In the largest of `units`, each a thousand of the one before, that leaves a figure of 1 or more.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1e3, unit + 1);
    }
    format!("{} {}", significant(value, 3), units[unit])
}

pub(crate) fn time(seconds: impl Into<Option<f64>>) -> String {
    or_none(seconds, |seconds| scaled(seconds * 1e6, &["µs", "ms", "s"]))
}

pub(crate) fn bytes(bytes: impl Into<Option<f64>>) -> String {
    or_none(bytes, |bytes| scaled(bytes / 1e6, &["MB", "GB"]))
}

/// Two decimals near 1, so that a narrow loss never looks like a tie.
pub(crate) fn ratio(ratio: impl Into<Option<f64>>) -> String {
    or_none(ratio, |ratio| match ratio {
        ..0.1 => significant(ratio, 2) + "x",
        ..1.1 => format!("{ratio:.2}x"),
        _ => format!("{ratio:.1}x"),
    })
}

pub(crate) fn energy(energy: impl Into<Option<f64>>) -> String {
    or_none(energy, |energy| match energy.abs() {
        0.0 => "0".into(),
        1e-4..1e16 if energy.fract() == 0.0 => energy.to_string(),
        1e-4..1e16 => significant(energy, 9),
        _ => format!("{energy:.8e}"),
    })
}

pub(super) fn percent(share: impl Into<Option<f64>>) -> String {
    or_none(share, |share| match share {
        ..1e-9 => "0".into(),
        f64::INFINITY => "infinite".into(),
        _ => significant(100.0 * share, 2) + "%",
    })
}

/// How far `energy` is above `other`, or below.
pub(super) fn excess(energy: Option<f64>, other: Option<f64>) -> String {
    let share = energy
        .zip(other)
        .map(|(energy, other)| (energy - other) / other.abs());
    or_none(share, |share| match share {
        1e-9.. => format!("+{}", percent(share)),
        ..-1e-9 => format!("-{}", percent(-share)),
        _ => "0".into(),
    })
}

pub(crate) fn score(score: f64) -> String {
    format!("{score:.3}")
}
