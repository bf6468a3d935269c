//! `report.html`. Everything that varies reaches the page as JSON, and its scripts set it as text.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;
use swingletree::profile::Profile;

use crate::layout::residency;
use crate::summary::Summary;
use crate::terms::Terms;
use crate::timeline::{Stretch, procedures, stretches};

const PLOTLY: &str = include_str!(concat!(env!("OUT_DIR"), "/plotly.html"));
const SCRIPTS: [&str; 7] = [
    include_str!("common.js"),
    include_str!("keyboard.js"),
    include_str!("timeline.js"),
    include_str!("charts.js"),
    include_str!("spawns.js"),
    include_str!("tables.js"),
    include_str!("main.js"),
];

/// Each series has the mean of each column.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    summary: &'a Summary,
    heading: String,
    labels: Vec<String>,
    residencies: Vec<String>,
    verdict: String,
    own_code: Option<f64>,
    terms: Terms,
    /// When each column, and each of the first launches, ends, in nanoseconds.
    ends: Vec<u64>,
    launch_ends: &'a [u64],
    /// The time between the ramp-up and the tail of each of those launches.
    steady: &'a [Range<u64>],
    capacity: Vec<f32>,
    resident: Vec<f32>,
    busy: Vec<f32>,
    working: Vec<f32>,
    depths: Vec<Vec<f32>>,
    /// For each track and column, 101 times the main procedure, plus the busy percentage.
    map: Vec<Vec<usize>>,
}

pub fn write(out: &mut impl Write, summary: &Summary, profile: &Profile) -> io::Result<()> {
    let columns = stretches(profile, 0);
    let series =
        |mean: &dyn Fn(&Stretch<'_>) -> f64| columns.iter().map(|column| mean(column) as f32).collect();
    let cell = |(procedure, busy): (usize, f64)| 101 * procedure + (100.0 * busy - 0.01).ceil() as usize;
    let data = Data {
        summary,
        heading: summary.heading(),
        labels: summary.procedures.iter().map(|procedure| summary.label(procedure)).collect(),
        residencies: summary.graphs.iter().map(residency).collect(),
        verdict: summary.verdict(),
        own_code: summary.own_code(),
        terms: summary.terms(),
        ends: columns.iter().map(|column| column.time.end).collect(),
        launch_ends: &profile.launch_ends,
        steady: &profile.steady,
        capacity: series(&|column| column.mean(&profile.capacity)),
        resident: series(&|column| column.resident()),
        busy: series(&|column| column.busy()),
        working: series(&|column| column.working()),
        depths: procedures(profile)
            .map(|procedure| series(&|column| column.mean(&procedure.depth)))
            .collect(),
        map: (0..profile.resident.len())
            .map(|track| columns.iter().map(|column| cell(column.on_track(track))).collect())
            .collect(),
    };
    write!(
        out,
        include_str!("report.html"),
        style = include_str!("report.css"),
        // Without this character, no name can end the element.
        data = serde_json::to_string(&data)?.replace('<', "\\u003c"),
        plotly = PLOTLY,
        script = SCRIPTS.concat(),
    )
}
