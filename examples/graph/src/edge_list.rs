//! Edge lists: `from to [weight]` on each line, under an optional title and header.

use crate::error::Problem;
use crate::graph::Edge;
use crate::text::{self, Line};
use crate::{Graph, MAX_VERTICES, number};

/// How a header's names start, in lower case.
const FROM: &[&str] = &["from", "source", "src", "start", "origin", "row"];
const TO: &[&str] = &["to", "target", "dst", "dest", "end", "col"];
const WEIGHT: &[&str] = &["weight", "value", "cost", "length", "distance"];

/// More lines of words than this are edges between named vertices, not a title and a header.
const MAX_HEADING_LINES: usize = 5;

pub(crate) fn parse(text: &str) -> Result<Graph, Problem> {
    let mut rows = text::rows(text).peekable();
    let mut heading = Vec::new();
    while let Some(row) = rows.next_if(is_heading) {
        heading.push(row);
    }
    let Some(first) = rows.peek().filter(|_| heading.len() <= MAX_HEADING_LINES) else {
        let cause = "expected an edge on each line, as `from to [weight]` with numbered vertices";
        return Err(heading.first().map_or(format!("the file is empty; {cause}").into(), |row| row.problem(cause)));
    };
    let columns = Columns::find(heading.last(), first)?;
    let edges = rows.map(|row| columns.edge(&row).map_err(|cause| row.problem(cause)));
    let edges = edges.collect::<Result<Vec<_>, _>>()?;
    let highest = edges.iter().map(|&(from, to, _)| from.max(to)).max().unwrap_or(0);
    Graph::from_edges(highest + 1, edges)
}

/// Words where both vertices belong. A row with only one of them wrong is a mistake, not a header.
fn is_heading(row: &Line) -> bool {
    let is_word =
        |field: &&str| field.is_empty() || field.contains(char::is_alphabetic) && field.parse::<f64>().is_err();
    row.fields().iter().take(2).all(is_word)
}

/// Which field holds what.
struct Columns {
    count: usize,
    from: usize,
    to: usize,
    weight: Option<usize>,
}

impl Columns {
    fn find(header: Option<&Line>, first: &Line) -> Result<Self, Problem> {
        let count = fields(first).len();
        let names = header.map_or(Vec::new(), |header| {
            let tab = header.text.contains('\t').then_some('\t');
            header.split(first.delimiter().or(tab))
        });
        let column = |starts: &[&str]| {
            let matches = |name: &&str| starts.iter().any(|start| name.to_lowercase().starts_with(start));
            names.iter().position(matches)
        };
        if let (Some(header), Some(from), Some(to)) = (header, column(FROM), column(TO))
            && names.len() <= count.max(3)
        {
            if names.len() != count {
                return Err(
                    header.problem(format!("the header has {} columns, but the first edge has {count}", names.len()))
                );
            }
            let unnamed_weight = (count == 3 && from.max(to) == 1).then_some(2);
            return Ok(Self { count, from, to, weight: column(WEIGHT).or(unnamed_weight) });
        }
        if !(2..=3).contains(&count) || names.first() == Some(&"") {
            return Err(first.problem(format!(
                "expected `from to [weight]`, or a header that names the columns from, to and \
                 weight; found {count} fields"
            )));
        }
        Ok(Self { count, from: 0, to: 1, weight: (count == 3).then_some(2) })
    }

    fn edge(&self, row: &Line) -> Result<Edge, String> {
        let fields = fields(row);
        if fields.len() != self.count {
            let (expected, found) = (self.count, fields.len());
            return Err(format!("expected {expected} fields, as in the first edge; found {found}"));
        }
        let weight = self.weight.map_or(Ok(1.0), |column| number::weight(fields[column]));
        Ok((vertex(fields[self.from])?, vertex(fields[self.to])?, weight?))
    }
}

/// NetworkX ends an edge that has no attributes with `{}`.
fn fields<'a>(row: &Line<'a>) -> Vec<&'a str> {
    let mut fields = row.fields();
    fields.pop_if(|last| *last == "{}");
    fields
}

fn vertex(field: &str) -> Result<u32, String> {
    let vertex = number::whole(field, "the vertex")?;
    if vertex >= MAX_VERTICES.into() {
        let limit = MAX_VERTICES - 1;
        return Err(format!("the vertex {vertex} is over the limit of {limit}; renumber the vertices from 0"));
    }
    Ok(vertex as u32)
}
