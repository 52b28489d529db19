//! The report as one page, which loads nothing else and runs no script.

use super::chart::{Chart, classes, highlights};
use super::{View, figures, plots, views};
use crate::bench::results::{Instance, Results, Status};
use crate::table::html;

fn key(solver: usize, label: &str) -> String {
    format!(
        "<span class=\"key {}\">{}</span>",
        classes(solver),
        html(label)
    )
}

fn figure(results: &Results, caption: &str, chart: &Chart) -> String {
    let is_drawn = |&(solver, _): &(usize, _)| {
        chart
            .series
            .iter()
            .any(|series| series.colour == solver && !series.points.is_empty())
    };
    let keys = results
        .solvers
        .iter()
        .enumerate()
        .filter(is_drawn)
        .map(|(number, solver)| key(number, &solver.label));
    format!(
        "<figure class=chart><figcaption>{}</figcaption>{}<div class=keys>{}</div></figure>\n",
        html(caption),
        chart.svg(caption),
        String::from_iter(keys),
    )
}

/// A picture for each labelling, with all the solvers that found it.
fn pictures(results: &Results, instance: &Instance) -> String {
    let mut groups: Vec<(&str, String)> = Vec::new();
    for (number, solver) in results.solvers.iter().enumerate() {
        let picture = instance
            .cell(&solver.label)
            .map_or("", |cell| &cell.run().picture);
        match groups.iter_mut().find(|group| group.0 == picture) {
            Some(group) => group.1 += &key(number, &solver.label),
            None => groups.push((picture, key(number, &solver.label))),
        }
    }
    let figures = groups.iter().filter(|group| !group.0.is_empty()).map(|(picture, keys)| {
        format!("<figure><img alt=labelling src=\"data:image/png;base64,{}\"><figcaption class=keys>{keys}</figcaption></figure>\n", html(picture))
    });
    match String::from_iter(figures) {
        none if none.is_empty() => none,
        figures => format!("<div class=pictures>{figures}</div>\n"),
    }
}

fn section(results: &Results, number: usize, instance: &Instance) -> String {
    let mut facts = vec![instance.family.clone()];
    facts.extend((instance.labels > 0).then(|| {
        format!(
            "{} variables, {} labels",
            instance.variables, instance.labels
        )
    }));
    facts.extend(instance.known.map(|known| {
        format!(
            "{} {}",
            if known.optimal {
                "known optimum"
            } else {
                "best known energy"
            },
            figures::energy(known.energy)
        )
    }));
    let chart = plots::convergence(results, instance)
        .map(|chart| figure(results, "Energy and bound", &chart));
    let refusals = Vec::from_iter(
        instance
            .runs
            .iter()
            .filter(|run| run.status == Status::Unsupported),
    );
    let reasons = refusals
        .iter()
        .map(|run| format!("<li><b>{}</b>: {}</li>", html(&run.solver), html(&run.note)));
    let refusals = match refusals.len() {
        0 => String::new(),
        count => format!(
            "<details><summary>Not taken by {count} of the solvers</summary><ul>{}</ul></details>",
            String::from_iter(reasons)
        ),
    };
    format!(
        "<section id=instance{number}><h3>{}</h3><p class=aside>{}</p>\n<div class=instance>{}{}\n{}</div>{refusals}</section>\n",
        html(&instance.name),
        html(&facts.join(" · ")),
        chart.unwrap_or_default(),
        pictures(results, instance),
        views::of_instance(results, instance).html(),
    )
}

pub(super) fn page(results: &Results) -> String {
    let title = html(&results.title);
    let mut page = format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{}{}</style>\n<h1>{title}</h1>\n<p><code>{}</code></p>\n<p class=aside>{}<br>{}</p>\n",
        include_str!("style.css"),
        highlights(),
        html(&results.command),
        html(&results.provenance()),
        html(&results.method()),
    );
    if !results.definition.is_empty() {
        let lines = Vec::from_iter(results.definition.lines().map(html)).join("\n");
        page += &format!(
            "<details><summary>The experiment's file</summary><pre>{lines}</pre></details>\n"
        );
    }
    for table in results.views([View::Failures]) {
        page += &format!(
            "<section class=failures><h2>{}</h2>{}</section>\n",
            table.title,
            table.html()
        );
    }
    // The runs are shown with their instances.
    let is_summary = |view: &View| ![View::Runs, View::Overview, View::Failures].contains(view);
    let summaries = results
        .tables
        .iter()
        .copied()
        .filter(is_summary)
        .chain([View::Overview]);
    for table in results.views(summaries) {
        page += &format!("<h2>{}</h2>\n{}", html(&table.title), table.html());
    }
    let profiles = plots::profiles(results);
    if !profiles.is_empty() {
        page += "<h2>Performance profiles</h2>\n<p class=aside>The share of all instances on which a solver gets there \
                 within a factor of the quickest solver's time. Higher is better. Point at a name to pick out its line.</p>\n<div class=row>";
        page.extend(
            profiles
                .iter()
                .map(|(title, chart)| figure(results, title, chart)),
        );
        page += "</div>\n";
    }
    page += "<h2>Instances</h2>\n<p class=aside>A solid line and a dot are a solver's energy; a dashed line and a ring are its \
             lower bound. A dotted level is the best known energy. Labels are drawn from dark to light, and a volume by its \
             middle slice.</p>\n<details><summary>Index</summary><nav>";
    let numbered = || results.instances.iter().enumerate();
    page.extend(numbered().map(|(number, instance)| {
        format!("<a href=#instance{number}>{}</a>\n", html(&instance.name))
    }));
    page += "</nav></details>\n";
    page.extend(numbered().map(|(number, instance)| section(results, number, instance)));
    page
}
