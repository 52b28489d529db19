//! Tables of text, for a terminal, Markdown, LaTeX and HTML. No cell is ever read as markup.

pub(crate) struct Table {
    pub(crate) title: String,
    pub(crate) columns: Vec<String>,
    /// This many columns at the left hold names. The others hold figures.
    pub(crate) names: usize,
    pub(crate) rows: Vec<Vec<String>>,
    /// Cells to stress, by row and by their number among its figures.
    pub(crate) stressed: Vec<[usize; 2]>,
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
            // pdfLaTeX stops at these, so there the character's number stands in.
            'ƀ'.. | 'Ħ' | 'ħ' | 'ĸ' | 'Ŀ' | 'ŀ' | 'ŉ' | 'Ŧ' | 'ŧ' | 'ſ' => {
                return Some(format!(
                    "{{\\ifdefined\\Umathcode{{}}{one}\\else(U+{:04X})\\fi}}",
                    u32::from(one)
                ));
            }
            _ => return None,
        };
        Some(format!("\\text{name}{{}}"))
    });
    // Twice, as the pairs of a longer run overlap.
    text.replace("--", "-{}-").replace("--", "-{}-")
}

fn within(is_wanted: bool, open: &str, text: String, close: &str) -> String {
    if is_wanted {
        format!("{open}{text}{close}")
    } else {
        text
    }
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
            stressed: Vec::new(),
        }
    }

    /// The heading, then each row. `cell` is given the column's number, the text and whether it is stressed.
    fn lines(
        &self,
        cell: impl Fn(usize, &str, bool) -> String,
        between: &str,
    ) -> (String, Vec<String>) {
        let line = |row: Option<usize>, cells: &[String]| {
            let cells = cells.iter().enumerate().map(|(column, text)| {
                let place = row.zip(column.checked_sub(self.names));
                cell(
                    column,
                    text,
                    place.is_some_and(|place| self.stressed.contains(&place.into())),
                )
            });
            Vec::from_iter(cells).join(between)
        };
        let rows = self.rows.iter().enumerate();
        (
            line(None, &self.columns),
            rows.map(|(row, cells)| line(Some(row), cells)).collect(),
        )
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
        let pad = |column: usize, text: &str, _| {
            let room = " ".repeat(widths[column] - text.chars().count());
            if column < self.names {
                plain(text) + &room
            } else {
                room + &plain(text)
            }
        };
        let (heading, rows) = self.lines(pad, "  ");
        let rule = "-".repeat(heading.chars().count());
        let lines = [plain(&self.title), String::new(), heading, rule]
            .into_iter()
            .chain(rows);
        lines.map(|line| format!("{}\n", line.trim_end())).collect()
    }

    pub(crate) fn markdown(&self) -> String {
        let (heading, rows) = self.lines(
            |_, text, is_stressed| within(is_stressed, "**", markdown(text), "**"),
            " | ",
        );
        let rows = String::from_iter(rows.iter().map(|row| format!("| {row} |\n")));
        format!(
            "| {heading} |\n|{}\n{rows}",
            self.alignments("---|", "--:|")
        )
    }

    /// Needs the packages booktabs and longtable.
    pub(crate) fn latex(&self) -> String {
        /// A `tabular` of more would run off its page.
        const MOST_ROWS: usize = 40;
        let cell = |column, text: &str, is_stressed| {
            let negative = text
                .strip_prefix('-')
                .filter(|rest| column >= self.names && !rest.is_empty());
            let text = negative.map_or_else(|| latex(text), |rest| format!("$-${}", latex(rest)));
            within(is_stressed, "\\textbf{", text, "}")
        };
        let (heading, rows) = self.lines(cell, " & ");
        let (kind, head_end) = if rows.len() > MOST_ROWS {
            ("longtable", "\\endhead")
        } else {
            ("tabular", "")
        };
        let rows = String::from_iter(rows.iter().map(|row| format!("{row} \\\\\n")));
        format!(
            "% {}\n\\begin{{{kind}}}{{{}}}\n\\toprule\n{heading} \\\\\n\\midrule{head_end}\n{rows}\\bottomrule\n\\end{{{kind}}}\n",
            plain(&self.title),
            self.alignments("l", "r"),
        )
    }

    pub(crate) fn html(&self) -> String {
        let cell = |column, text: &str, is_stressed| {
            let class = if column < self.names {
                ""
            } else {
                " class=figure"
            };
            format!(
                "<td{class}>{}</td>",
                within(is_stressed, "<strong>", html(text), "</strong>")
            )
        };
        let (heading, rows) = self.lines(cell, "");
        let rows = String::from_iter(rows.iter().map(|row| format!("<tr>{row}</tr>\n")));
        format!(
            "<div class=table><table>\n<thead><tr>{heading}</tr></thead>\n<tbody>\n{rows}</tbody></table></div>\n"
        )
    }
}
