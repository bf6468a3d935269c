//! Spans and events, on standard error. `tracing::warn!` is the one way to warn the user.

use std::fmt::{Debug, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tracing::field::Field;
use tracing::{Event, Level, Subscriber, warn};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{FilterExt, LevelFilter, Targets, filter_fn};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use crate::exit::note;

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints each warning and keeps it for the JSON, whatever `RUST_LOG` says.
struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        note(format_args!("warning: {text}"));
        let mut kept = kept_warnings();
        if !kept.contains(&text) {
            kept.push(text);
        }
    }
}

fn kept_warnings() -> MutexGuard<'static, Vec<String>> {
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The warnings so far, each once.
pub fn warnings() -> Vec<String> {
    kept_warnings().clone()
}

pub fn start(verbose: u8) {
    let level = match verbose {
        0 => LevelFilter::OFF,
        1 => LevelFilter::INFO,
        _ => LevelFilter::DEBUG,
    };
    let asked = std::env::var("RUST_LOG").ok().filter(|text| verbose == 0 && !text.is_empty());
    let asked = asked.map(|text| text.parse::<Targets>()).transpose();
    let targets =
        asked.as_ref().ok().cloned().flatten().unwrap_or_else(|| Targets::new().with_default(level));
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_target(false)
        .log_internal_errors(false)
        .with_timer(Uptime::default())
        .with_span_events(FmtSpan::CLOSE)
        .with_filter(targets.and(filter_fn(|metadata| *metadata.level() > Level::WARN)));
    tracing_subscriber::registry().with(log).with(Warnings.with_filter(LevelFilter::WARN)).init();
    if let Err(error) = asked {
        warn!("RUST_LOG is ignored: {error}");
    }
}
