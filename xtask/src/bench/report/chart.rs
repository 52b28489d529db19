//! Step plots in SVG, with a logarithmic horizontal axis. The page's style sheet colours them.

use std::ops::Range;

use crate::table::html;

const COLOURS: usize = 12;
const SIZE: [f64; 2] = [520.0, 290.0];
const ACROSS: Range<f64> = 68.0..500.0;
const UP: Range<f64> = 246.0..14.0;

pub(super) struct Series {
    /// The solver's number.
    pub(super) colour: usize,
    pub(super) name: String,
    pub(super) is_bound: bool,
    /// Each value holds until the next point.
    pub(super) points: Vec<[f64; 2]>,
    pub(super) has_end_mark: bool,
}

pub(super) struct Chart {
    pub(super) x: Range<f64>,
    pub(super) y: Range<f64>,
    pub(super) x_title: &'static str,
    pub(super) x_label: fn(f64) -> String,
    pub(super) y_suffix: &'static str,
    /// The height of a level to mark.
    pub(super) level: Option<f64>,
    pub(super) series: Vec<Series>,
}

/// The classes that give a solver its colour. Past the palette's end, a thin line tells solvers apart.
pub(super) fn classes(solver: usize) -> String {
    format!(
        "c{}{}",
        solver % COLOURS,
        if solver / COLOURS % 2 == 1 {
            " thin"
        } else {
            ""
        }
    )
}

/// The style rules that fade the other lines while a solver's key is pointed at.
pub(super) fn highlights() -> String {
    let rule = |colour| {
        format!(".chart:has(.key.c{colour}:hover) .series:not(.c{colour}) {{ opacity: .1 }}\n")
    };
    (0..COLOURS).map(rule).collect()
}

fn between(range: &Range<f64>, share: f64) -> f64 {
    range.start + share * (range.end - range.start)
}

impl Chart {
    fn across(&self, x: f64) -> f64 {
        between(
            &ACROSS,
            (x.max(self.x.start) / self.x.start).ln() / (self.x.end / self.x.start).ln(),
        )
    }

    /// A value far outside is drawn just outside, where it is clipped.
    fn up(&self, y: f64) -> f64 {
        between(
            &UP,
            ((y - self.y.start) / (self.y.end - self.y.start)).clamp(-0.2, 1.2),
        )
    }

    fn x_ticks(&self) -> Vec<f64> {
        let [first, last] = [self.x.start, self.x.end].map(|end| end.log10().floor() as i32);
        let steps: &[f64] = if self.x.end / self.x.start < 300.0 {
            &[1.0, 2.0, 5.0]
        } else {
            &[1.0]
        };
        let powers = (first..=last).step_by((last - first) as usize / 9 + 1);
        let ticks = powers.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
        ticks.filter(|tick| self.x.contains(tick)).collect()
    }

    /// Round numbers, each with its text.
    fn y_ticks(&self) -> Vec<(f64, String)> {
        let least = (self.y.end - self.y.start) / 6.0;
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|step| step * power)
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        let (scale, unit) = match step {
            1e8.. => (1e9, "G"),
            1e5.. => (1e6, "M"),
            1e4.. if self.y.end.abs() >= 1e6 => (1e6, "M"),
            _ => (1.0, ""),
        };
        let decimals = (-(step / scale).log10().floor()).max(0.0) as usize;
        let ticks = (0..7).map(|tick| ((self.y.start / step).ceil() + f64::from(tick)) * step);
        let label = |tick: f64| {
            (
                tick,
                format!("{:.decimals$}{unit}{}", tick / scale + 0.0, self.y_suffix),
            )
        };
        ticks
            .filter(|&tick| tick <= self.y.end)
            .map(label)
            .collect()
    }

    fn draw(&self, series: &Series) -> String {
        let places = Vec::from_iter(
            series
                .points
                .iter()
                .map(|&[x, y]| (self.across(x), self.up(y))),
        );
        let (Some((x, y)), Some((last_x, last_y))) = (places.first(), places.last()) else {
            return String::new();
        };
        let steps = String::from_iter(places[1..].iter().map(|(x, y)| format!("H{x:.1}V{y:.1}")));
        let mark = match series.has_end_mark {
            true => format!(
                "<circle cx={last_x:.1} cy={last_y:.1} r={} />",
                if series.is_bound { 6 } else { 4 }
            ),
            false => String::new(),
        };
        // Lines without a mark often coincide, and then show through each other's gaps.
        let dashes = match series.has_end_mark {
            true => "none",
            false => ["none", "11 4", "6 5", "2 3"][series.colour % 4],
        };
        format!(
            "<g class=\"series {}{}\"><title>{}</title><path stroke-dasharray=\"{dashes}\" d=\"M{x:.1} {y:.1}{steps}\"/>{mark}</g>\n",
            classes(series.colour),
            if series.is_bound { " bound" } else { "" },
            html(&series.name),
        )
    }

    pub(super) fn svg(&self, title: &str) -> String {
        let (left, right, bottom, top) = (ACROSS.start, ACROSS.end, UP.start, UP.end);
        let [width, height] = SIZE;
        let mut svg = format!(
            "<svg viewBox=\"0 0 {width} {height}\" role=img aria-label=\"{}\">\n",
            html(title)
        );
        for tick in self.x_ticks() {
            let (x, label) = (self.across(tick), (self.x_label)(tick));
            svg += &format!(
                "<path class=grid d=\"M{x:.1} {top}V{bottom}\"/><text x={x:.1} y={} text-anchor=middle>{label}</text>\n",
                bottom + 17.0
            );
        }
        for (tick, label) in self.y_ticks() {
            let y = self.up(tick);
            svg += &format!(
                "<path class=grid d=\"M{left} {y:.1}H{right}\"/><text x={} y={:.1} text-anchor=end>{label}</text>\n",
                left - 7.0,
                y + 4.0
            );
        }
        svg += &format!(
            "<path class=axis d=\"M{left} {top}V{bottom}H{right}\"/><text x={} y={} text-anchor=middle>{}</text>\n",
            between(&ACROSS, 0.5),
            height - 6.0,
            self.x_title
        );
        // An inner picture clips what it holds.
        svg += &format!(
            "<svg y={top} height={0} viewBox=\"0 {top} {width} {0}\">\n",
            bottom - top
        );
        if let Some(level) = self.level {
            svg += &format!(
                "<path class=level d=\"M{left} {:.1}H{right}\"/>\n",
                self.up(level)
            );
        }
        svg + &String::from_iter(self.series.iter().map(|series| self.draw(series)))
            + "</svg></svg>\n"
    }
}
