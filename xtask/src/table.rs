//! Tables of text, for a terminal, Markdown, LaTeX and HTML. No cell is ever read as markup.

pub(crate) struct Table {
    pub(crate) title: String,
    pub(crate) columns: Vec<String>,
    /// This many columns at the left hold names. The others hold figures.
    pub(crate) names: usize,
    pub(crate) rows: Vec<Vec<String>>,
}

/// Replaces the characters for which `escape` has a replacement. Control characters become spaces.
fn escaped(text: &str, escape: impl Fn(char) -> Option<String>) -> String {
    let characters = text
        .chars()
        .map(|one| if one.is_control() { ' ' } else { one });
    characters
        .map(|one| escape(one).unwrap_or_else(|| one.into()))
        .collect()
}

pub(crate) fn plain(text: &str) -> String {
    escaped(text, |_| None)
}

pub(crate) fn html(text: &str) -> String {
    escaped(text, |one| {
        "&<>\"'"
            .contains(one)
            .then(|| format!("&#{};", u32::from(one)))
    })
}

pub(crate) fn markdown(text: &str) -> String {
    escaped(text, |one| {
        "\\`*_[]<>&|~$#".contains(one).then(|| format!("\\{one}"))
    })
}

fn latex(text: &str) -> String {
    let text = escaped(text, |one| {
        let name = match one {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => return Some(format!("\\{one}")),
            // After a row's end these would be read as its options.
            '[' | ']' | '*' => return Some(format!("{{{one}}}")),
            '\\' => "backslash",
            '~' => "asciitilde",
            '^' => "asciicircum",
            '<' => "less",
            '>' => "greater",
            '|' => "bar",
            '"' => "quotedbl",
            '\'' => "quotesingle",
            '`' => "asciigrave",
            _ => return None,
        };
        Some(format!("\\text{name}{{}}"))
    });
    // Twice, as the pairs of a longer run overlap.
    text.replace("--", "-{}-").replace("--", "-{}-")
}

impl Table {
    pub(crate) fn new(title: &str, names: &[&str], figures: &[&str]) -> Self {
        Self {
            title: title.into(),
            columns: names
                .iter()
                .chain(figures)
                .map(ToString::to_string)
                .collect(),
            names: names.len(),
            rows: Vec::new(),
        }
    }

    /// The heading, then each row, with `cell` applied to the column's number and text.
    fn lines(&self, cell: impl Fn(usize, &str) -> String, between: &str) -> (String, Vec<String>) {
        let line = |cells: &Vec<String>| {
            let cells = cells
                .iter()
                .enumerate()
                .map(|(column, text)| cell(column, text));
            Vec::from_iter(cells).join(between)
        };
        (line(&self.columns), self.rows.iter().map(line).collect())
    }

    fn alignments(&self, left: &str, right: &str) -> String {
        left.repeat(self.names) + &right.repeat(self.columns.len() - self.names)
    }

    pub(crate) fn for_terminal(&self) -> String {
        let widths = Vec::from_iter((0..self.columns.len()).map(|column| {
            let rows = self.rows.iter().chain([&self.columns]);
            rows.map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        }));
        let pad = |column: usize, text: &str| match column < self.names {
            true => format!("{:<1$}", plain(text), widths[column]),
            false => format!("{:>1$}", plain(text), widths[column]),
        };
        let (heading, rows) = self.lines(pad, "  ");
        let rule = "-".repeat(heading.chars().count());
        let lines = [plain(&self.title), String::new(), heading, rule]
            .into_iter()
            .chain(rows);
        lines.map(|line| format!("{}\n", line.trim_end())).collect()
    }

    pub(crate) fn markdown(&self) -> String {
        let (heading, rows) = self.lines(|_, text| markdown(text), " | ");
        let rows = String::from_iter(rows.iter().map(|row| format!("| {row} |\n")));
        format!(
            "| {heading} |\n|{}\n{rows}",
            self.alignments("---|", "--:|")
        )
    }

    /// Needs the package booktabs.
    pub(crate) fn latex(&self) -> String {
        let (heading, rows) = self.lines(|_, text| latex(text), " & ");
        let rows = String::from_iter(rows.iter().map(|row| format!("{row} \\\\\n")));
        format!(
            "% {}\n\\begin{{tabular}}{{{}}}\n\\toprule\n{heading} \\\\\n\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n",
            plain(&self.title),
            self.alignments("l", "r"),
        )
    }

    pub(crate) fn html(&self) -> String {
        let cell = |column, text: &str| {
            let class = if column < self.names {
                ""
            } else {
                " class=figure"
            };
            format!("<td{class}>{}</td>", html(text))
        };
        let (heading, rows) = self.lines(cell, "");
        let rows = String::from_iter(rows.iter().map(|row| format!("<tr>{row}</tr>\n")));
        format!(
            "<div class=table><table>\n<thead><tr>{heading}</tr></thead>\n<tbody>\n{rows}</tbody></table></div>\n"
        )
    }
}
