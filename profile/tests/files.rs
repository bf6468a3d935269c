//! The three files, and the comparison of two summaries.

mod browser;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use swingletree::{Backend, Options, Runtime};
use swingletree_profile::{Comparison, Error, Summary, save};
use swingletree_profile_known::{Fork, Mixed};
use tempfile::{TempDir, tempdir};

use crate::browser::Browser;

const TITLE: &str = "count '</script><img src=x onerror=alert(1)> & <!--.cnf'";

fn profiled(backend: Backend) -> Runtime {
    let mut options = Options::on(backend);
    (options.profile, options.threads, options.blocks) = (true, Some(2), Some(2));
    Runtime::with(options).unwrap()
}

fn saved(backend: Backend, height: u32) -> (TempDir, Summary) {
    let (mut runtime, folder) = (profiled(backend), tempdir().unwrap());
    runtime.job::<Mixed>(()).spawn::<Fork>([height]).run().unwrap();
    let summary = save(&runtime, TITLE, &folder).unwrap();
    (folder, summary)
}

fn read(folder: &Path, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap()
}

#[test]
fn the_summary_has_its_promised_fields() {
    let (folder, summary) = saved(Backend::Sim, 4);
    let json = read(folder.path(), "summary.json");
    assert_eq!(
        [&json["format"], &json["tasks"], &json["virtual_time"]],
        [&json!(1), &json!("143"), &json!(true)]
    );
    assert_eq!([&json["procedures"][0]["name"], &json["procedures"][0]["tasks"]], ["Fork", "31"]);
    for name in ["resident", "busy", "lanes"] {
        assert!(json["occupancy"][name].as_f64().is_some_and(|share| share > 0.0 && share <= 1.0), "{name}");
    }
    assert!(summary.to_string().contains("of virtual time"));
}

#[test]
fn the_trace_has_a_track_for_each_thread_whose_slices_add_up() {
    let (folder, summary) = saved(Backend::Cpu, 14);
    let trace = read(folder.path(), "trace.json");
    let events = trace["traceEvents"].as_array().unwrap();
    let tracks: Vec<_> = events.iter().filter(|event| event["name"] == "thread_name").collect();
    assert_eq!(
        tracks.iter().map(|track| &track["args"]["name"]).collect::<Vec<_>>(),
        ["thread 0", "thread 1"]
    );
    let mut busy = 0.0;
    for track in tracks {
        let mut end = 0.0;
        for slice in events.iter().filter(|event| event["ph"] == "X" && event["tid"] == track["tid"]) {
            let [start, micros] = ["ts", "dur"].map(|field| slice[field].as_f64().unwrap());
            assert!(start >= end - 1e-6 && micros > 0.0);
            end = start + micros;
            busy += micros / 1e6 * slice["args"]["busy %"].as_f64().unwrap() / 100.0;
        }
    }
    let in_procedures: f64 = summary.procedures.iter().map(|procedure| procedure.seconds).sum();
    assert!(
        (busy / in_procedures - 1.0).abs() < 0.05,
        "{busy} s in the trace, {in_procedures} s in the summary"
    );
}

#[test]
fn two_summaries_are_set_side_by_side() {
    let [small, large] = [3, 4].map(|height| Summary::load(saved(Backend::Cpu, height).0).unwrap());
    let text = Comparison(&small, &large).to_string();
    let has = |row: &[&str]| text.lines().any(|line| line.split_whitespace().eq(row.iter().copied()));
    assert!(
        has(&["tasks", "71", "143", "x2.0"]) && has(&["Mixed::Item"]) && has(&["tasks", "40", "80", "x2.0"]),
        "{text}"
    );
}

#[test]
fn a_summary_loads_as_editors_save_it_and_others_are_refused() {
    let (folder, _) = saved(Backend::Cpu, 2);
    let (path, clean) = (folder.path().join("summary.json"), Summary::load(&folder).unwrap());
    let text = fs::read_to_string(&path).unwrap();
    let load = |text: String| fs::write(&path, text).map(|()| Summary::load(&path)).unwrap();
    assert_eq!(load(format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), clean);
    assert!(matches!(
        load(text.replace("\"format\": 1", "\"format\": 2")),
        Err(Error::Format { found: 2, .. })
    ));
    for broken in [
        String::new(),
        text[..text.len() / 2].to_owned(),
        "[".repeat(100_000),
        text.clone() + &" ".repeat(16 << 20),
    ] {
        assert!(matches!(load(broken), Err(Error::Malformed { .. })));
    }
    assert!(matches!(Summary::load(folder.path().join("absent")), Err(Error::Read { .. })));
    let unprofiled = Runtime::with(Options::on(Backend::Cpu)).unwrap();
    assert!(matches!(save(&unprofiled, "", &folder), Err(Error::NotProfiled)));
}

#[test]
fn a_profile_replaces_an_earlier_one_and_no_other_file() {
    for (name, foreign) in [
        ("summary.json", r#"{"format": 1, "title": "sales"}"#),
        ("trace.json", r#"{"displayTimeUnit":"ns","otherData":{"title":"mine"},"traceEvents":[]}"#),
        ("report.html", "<!doctype html><title>My report</title>"),
    ] {
        let ((folder, _), runtime) = (saved(Backend::Sim, 2), profiled(Backend::Cpu));
        for title in ["second", "third"] {
            save(&runtime, title, &folder).unwrap();
            assert_eq!(Summary::load(&folder).unwrap().title, title);
        }
        fs::write(folder.path().join(name), foreign).unwrap();
        let contents = || {
            ["summary.json", "trace.json", "report.html"]
                .map(|name| fs::read(folder.path().join(name)).unwrap())
        };
        let before = contents();
        assert!(
            matches!(save(&runtime, "fourth", &folder), Err(Error::Foreign { path }) if path.ends_with(name))
        );
        assert!(contents() == before);
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_page_zooms_offline_in_chromium() {
    let ((folder, summary), empty) = (saved(Backend::Sim, 6), tempdir().unwrap());
    // Rust lets no procedure have such a name, but the page must not rely on that.
    let path = folder.path().join("report.html");
    let name = r#""\u003cb>Crew\u003c/b>%{x}""#;
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"Crew\"", name)).unwrap();
    save(&profiled(Backend::Cpu), "nothing", &empty).unwrap();
    let pages = [empty.path().join("report.html"), path].map(|path| format!("file://{}", path.display()));

    let mut browser = Browser::start();
    browser.open(&pages[0]);
    assert_eq!(browser.evaluate("drawn.then(() => byId('findings').textContent)"), "No task ran.");
    browser.open(&pages[1]);
    assert_eq!(browser.evaluate("drawn.then(() => byId('title').textContent)"), TITLE);
    assert_eq!(browser.evaluate("byId('legend').lastChild.textContent"), "<b>Crew</b>%{x}");
    assert_eq!(browser.evaluate("document.querySelectorAll('img, #legend b, #procedures b').length"), 0);

    let shown = |browser: &mut Browser| {
        let script = "new Promise(requestAnimationFrame).then(() => byId('timeline').data[0].x).then((x) => (x.at(-1) - x[0]) * axisSeconds)";
        browser.evaluate(script).as_f64().unwrap() / summary.seconds.kernel
    };
    assert!(shown(&mut browser) > 0.99);
    let area = browser.evaluate("byId('timeline').scrollIntoView(); document.querySelector('.nsewdrag').getBoundingClientRect().toJSON()");
    let [left, width, top] = ["left", "width", "top"].map(|side| area[side].as_f64().unwrap());
    browser.drag(left + 0.25 * width, left + 0.5 * width, top + 20.0);
    let zoomed = shown(&mut browser);
    assert!((zoomed - 0.25).abs() < 0.01, "{zoomed} of the run is shown");
    browser.evaluate("byId('views').lastChild.click()");
    assert!(shown(&mut browser) > 0.99);

    let papers = ["light", "dark"].map(|scheme| {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        browser.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        browser.evaluate(
            "new Promise((done) => setTimeout(done, 300)).then(() => new Promise(requestAnimationFrame))",
        );
        browser.evaluate("byId('timeline').layout.paper_bgcolor")
    });
    assert_ne!(papers[0], papers[1]);

    for event in &browser.events {
        let address = event["params"]["request"]["url"].as_str().unwrap_or("data:");
        assert!(address.starts_with("data:") || pages.iter().any(|page| page == address), "{event}");
        let complaints = ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"];
        assert!(!complaints.iter().any(|method| event["method"] == *method), "{event}");
    }
    assert!(browser.events.iter().any(|event| event["params"]["request"]["url"] == pages[1]));
}
