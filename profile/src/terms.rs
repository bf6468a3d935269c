//! The words for the parts of a back end.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// Whether it has warps, lanes and blocks. A CPU's profile uses none of those words.
    pub has_warps: bool,
    pub workers: &'static str,
    /// What a row of the timeline stands for.
    pub track: &'static str,
}

impl Terms {
    pub fn of(backend: &str) -> Self {
        let gpu = Self { has_warps: true, workers: "warps", track: "SM" };
        match backend {
            "cpu" => Self { has_warps: false, workers: "threads", track: "thread" },
            "sim" => Self { track: "block", ..gpu },
            _ => gpu,
        }
    }
}
