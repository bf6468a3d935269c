//! The runtime's spans and events, on standard error.

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::prelude::*;

use crate::exit::note;

pub fn start(verbose: u8) {
    let level = [LevelFilter::WARN, LevelFilter::INFO]
        .get(usize::from(verbose))
        .copied()
        .unwrap_or(LevelFilter::DEBUG);
    let asked = std::env::var("RUST_LOG").ok().filter(|text| verbose == 0 && !text.is_empty());
    let filter = asked.and_then(|text| {
        text.parse::<Targets>()
            .inspect_err(|error| note(format_args!("warning: RUST_LOG is ignored: {error}")))
            .ok()
    });
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_target(false)
        .log_internal_errors(false);
    let format = format.with_timer(Uptime::default()).with_span_events(FmtSpan::CLOSE);
    tracing_subscriber::registry()
        .with(format)
        .with(filter.unwrap_or_else(|| Targets::new().with_default(level)))
        .init();
}
