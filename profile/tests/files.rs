//! The three files, and the comparison of two summaries.

mod browser;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use swingletree::{Backend, Device, Options, Runtime};
use swingletree_profile::{Comparison, Error, Summary, save};
use swingletree_profile_known::*;
use tempfile::{TempDir, tempdir};

use crate::browser::Browser;

const TITLE: &str = "count '</script><img src=x onerror=alert(1)> & <!--.cnf'";
const GPU_WORDS: [&str; 9] = ["warp", "lane", "batch", "block", "SM", "GPU", "ernel", "esident", "ccupancy"];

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
        [&json!(2), &json!("143"), &json!(true)]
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
        load(text.replace("\"format\": 2", "\"format\": 3")),
        Err(Error::Format { found: 3, .. })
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
fn a_summary_of_the_release_opens_whole() {
    fn assert_kept(stored: &Value, loaded: &Value) {
        match stored {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, field)| assert_kept(field, &loaded[name]))
            }
            Value::Array(items) => {
                assert_eq!(Some(items.len()), loaded.as_array().map(Vec::len));
                items.iter().enumerate().for_each(|(index, item)| assert_kept(item, &loaded[index]));
            }
            _ => assert_eq!(stored, loaded),
        }
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/summaries");
    let old = Summary::load(folder.join("format-1.json")).unwrap();
    assert_kept(&read(&folder, "format-1.json"), &serde_json::to_value(&old).unwrap());
    assert_eq!((old.occupancy.filled, old.procedures[0].divergence), (old.occupancy.lanes, None));

    // What the release called `lanes` is set beside the filled ones, and it has no figure for those at work.
    let text = Comparison(&old, &saved(Backend::Sim, 2).1).to_string();
    let starts = |row: &str| {
        text.lines().any(|line| line.split_whitespace().collect::<Vec<_>>().join(" ").starts_with(row))
    };
    assert!(
        starts(&format!("lanes filled {:.1}%", 100.0 * old.occupancy.lanes)) && starts("lanes at work - "),
        "{text}"
    );
}

#[test]
fn a_table_of_the_cpu_has_no_words_of_a_gpu_and_the_costliest_first() {
    let mut runtime = profiled(Backend::Cpu);
    runtime.job::<Mixed>(()).spawn::<Fork>([1]).run().unwrap();
    runtime.job::<Uneven>(Rounds { short: 4000, long: 4000 }).spawn::<Node>([[11, 0]]).run().unwrap();
    let text = Summary::of(&runtime, "").unwrap().to_string();
    assert!(GPU_WORDS.iter().all(|word| !text.contains(word)), "{text}");
    assert!(text.find("Uneven::Node").unwrap() < text.find("Mixed::Fork").unwrap(), "{text}");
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
    assert_eq!(browser.evaluate("byId('legend').textContent.includes('<b>Crew</b>%{x}')"), true);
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
    }
    browser.assert_no_complaint();
    assert!(browser.events.iter().any(|event| event["params"]["request"]["url"] == pages[1]));
}

/// Saves a profile, and waits until its page is drawn.
fn open(browser: &mut Browser, runtime: &Runtime) -> TempDir {
    let folder = tempdir().unwrap();
    save(runtime, "", &folder).unwrap();
    browser.open(&format!("file://{}", folder.path().join("report.html").display()));
    browser.evaluate("drawn");
    folder
}

#[test]
#[ignore = "needs chromium"]
fn the_tail_is_marked_and_the_keyboard_reads_the_charts_in_chromium() {
    let (mut browser, mut runtime) = (Browser::start(), profiled(Backend::Sim));
    runtime.job::<Known>(300).spawn::<Stint>([1; 16]).run().unwrap();
    runtime.job::<Known>(300).spawn::<Stint>([1; 15].into_iter().chain([100])).run().unwrap();
    let (_folder, profile) = (open(&mut browser, &runtime), runtime.profile().unwrap());
    let tail = profile.steady[1].end as f64 / profile.nanos as f64;
    assert!(tail < 0.5, "the tail starts at {tail} of the run");
    let near = |browser: &mut Browser, script: &str, expected: f64| {
        let found = browser.evaluate(script).as_f64().unwrap();
        assert!((found - expected).abs() < 0.01, "{script} is {found}, not {expected}");
    };
    let band =
        "byId('timeline').layout.shapes.findLast(({ type }) => type === 'rect').x0 * axisNanos / runNanos";
    near(&mut browser, band, tail);
    browser.evaluate("[...byId('views').children].find((button) => button.textContent === 'Tail').click()");
    near(&mut browser, "view[0] / runNanos", tail - (1.0 - tail) / 20.0);

    browser.evaluate("byId('timeline').focus()");
    for (key, shown) in [("Escape", 1.0), ("+", 0.5), ("+", 0.25), ("-", 0.5), ("Escape", 1.0), ("End", 1.0)]
    {
        browser.press(key);
        near(&mut browser, "(view[1] - view[0]) / runNanos", shown);
    }
    for (chart, key, expected) in [
        ("timeline", "ArrowLeft", "in the tail"),
        ("load", "ArrowRight", "block 1: "),
        ("histogram", "End", "1 of Stint"),
    ] {
        browser.evaluate(&format!("byId('{chart}').focus()"));
        browser.press(key);
        let readout = browser.evaluate(&format!("byId('{chart}-readout').textContent"));
        assert!(readout.as_str().unwrap().contains(expected), "{readout}");
    }
    browser.assert_no_complaint();
}

#[test]
#[ignore = "needs chromium"]
fn many_procedures_on_two_cpus_fit_a_narrow_window_in_chromium() {
    let mut options = Options::on(Backend::Cpu);
    (options.profile, options.threads, options.devices) = (true, Some(1), vec![Device::Cpu; 2]);
    let (mut browser, mut runtime) = (Browser::start(), Runtime::with(options).unwrap());
    runtime.job::<Mixed>(()).spawn::<Fork>([3]).run().unwrap();
    runtime.job::<Known>(9).spawn::<Eight>([1]).spawn::<Relay>([[1; 3]]).run().unwrap();
    runtime
        .job::<Shapes>(9)
        .spawn_range::<Wide<16>>((), 0..9)
        .spawn_range::<Tally<64>>((), 0..9)
        .run()
        .unwrap();
    runtime.job::<Uneven>(Rounds { short: 4000, long: 4000 }).spawn::<Node>([[11, 0]]).run().unwrap();
    let phone = json!({ "width": 360, "height": 800, "deviceScaleFactor": 1, "mobile": false });
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    let _folder = open(&mut browser, &runtime);

    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 360);
    let outside = "[...byId('spawns').querySelectorAll('text, rect')].map((part) => part.getBoundingClientRect())\
                   .filter(({ left, right }) => left < 0 || right > innerWidth).length";
    assert_eq!(browser.evaluate(outside), 0);
    assert_eq!(browser.evaluate("byId('procedures').querySelector('td').textContent"), "Uneven::Node");
    assert_eq!(browser.evaluate("byId('legend').lastChild.textContent"), "1 more");
    let text = browser.evaluate("document.querySelector('main').innerText");
    let has = |word: &&str| text.as_str().unwrap().contains(word);
    assert!(!GPU_WORDS.iter().any(has) && ["Shapes::Wide<16>", "ROUNDS", "FIRST"].iter().all(has), "{text}");
    browser.assert_no_complaint();
}
