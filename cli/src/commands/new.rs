//! `swingletree new`.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::Context;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};

use crate::exit::{Status, bad_input};

/// Write a crate to start from: a small graph, its host program and a test
///
/// By default the crate depends on the source that this program was built from.
#[derive(Args)]
pub struct New {
    /// A folder that is empty or not there yet
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,

    /// The crate's name, if not the folder's
    #[arg(long)]
    name: Option<String>,

    /// Depend on swingletree in this git repository
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    git: Option<String>,

    /// With --git, the commit to take
    #[arg(long, value_name = "COMMIT", requires = "git", conflicts_with = "path")]
    rev: Option<String>,

    /// Depend on swingletree in this checkout
    #[arg(long, value_name = "DIR", conflicts_with = "git", value_hint = ValueHint::DirPath)]
    path: Option<PathBuf>,
}

/// Where the new crate gets swingletree.
enum Source {
    Checkout(PathBuf),
    Git { url: String, revision: Option<String> },
    Registry,
}

/// Names that cargo refuses for a program, or that the crate's dependencies have.
const TAKEN: [&str; 8] = [
    "build",
    "deps",
    "examples",
    "incremental",
    "bytemuck",
    "swingletree",
    "swingletree-builder",
    "swingletree-device",
];

impl New {
    pub fn run(self) -> anyhow::Result<Status> {
        let (name, source, folder) = (self.name()?, self.source()?, self.folder.display());
        if self.folder.exists()
            && !fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_none())
        {
            return Err(bad_input(format_args!(
                "{folder} is there already, and is not an empty folder; name another"
            )));
        }
        let manifest = format!(
            include_str!("../../template/Cargo.toml.in"),
            name = name,
            runtime = source.dependency("runtime")?,
            builder = source.dependency("builder")?,
        );
        let files = [
            ("Cargo.toml", manifest.as_str()),
            (".cargo/config.toml", &configuration()),
            (".gitignore", "/target/\n"),
            ("build.rs", include_str!("../../template/build.rs")),
            ("src/graph.rs", include_str!("../../template/src/graph.rs")),
            ("src/main.rs", include_str!("../../template/src/main.rs")),
        ];
        for (file, text) in files {
            let path = self.folder.join(file);
            let written =
                path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        writeln!(
            io::stdout(),
            "wrote the crate `{name}` to {folder}. Its graph is in src/graph.rs. In that folder:\n\n    \
             cargo run --release                   # on the CPU\n    \
             cargo run --release --features cuda   # on the GPU\n    \
             cargo test                            # in the simulator"
        )?;
        Ok(Status::Complete)
    }

    fn name(&self) -> anyhow::Result<String> {
        let whole = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let name =
            self.name.clone().unwrap_or_else(|| whole.file_name().unwrap_or_default().display().to_string());
        let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        let problem = match (is_word, TAKEN.contains(&name.as_str())) {
            (true, false) => return Ok(name),
            (true, true) => "is taken by cargo or by a dependency",
            (false, _) => "must start with a letter, and have only letters, digits, `-` and `_`",
        };
        Err(bad_input(format_args!("the crate's name {name:?} {problem}; give another with --name")))
    }

    fn source(&self) -> anyhow::Result<Source> {
        if let Some(url) = &self.git {
            return Ok(Source::Git { url: url.clone(), revision: self.rev.clone() });
        }
        if let Some(folder) = &self.path {
            return Source::checkout(folder, "give the folder that holds `runtime` and `builder`");
        }
        match (option_env!("SWINGLETREE_ORIGIN_FOLDER"), option_env!("SWINGLETREE_ORIGIN_URL")) {
            (Some(folder), _) => {
                Source::checkout(Path::new(folder), "this program was built there, so give --git or --path")
            }
            (None, Some(url)) => Ok(Source::Git {
                url: url.to_owned(),
                revision: option_env!("SWINGLETREE_ORIGIN_REVISION").map(str::to_owned),
            }),
            (None, None) => Ok(Source::Registry),
        }
    }
}

impl Source {
    fn checkout(folder: &Path, advice: &str) -> anyhow::Result<Self> {
        if ["runtime", "builder"].iter().all(|part| folder.join(part).join("Cargo.toml").is_file()) {
            return Ok(Self::Checkout(folder.canonicalize()?));
        }
        Err(bad_input(format_args!("{} is not a checkout of swingletree; {advice}", folder.display())))
    }

    /// The manifest's entry for the crate that a checkout has in the folder `part`.
    fn dependency(&self, part: &str) -> anyhow::Result<String> {
        Ok(match self {
            Self::Checkout(folder) => {
                let not_text =
                    || bad_input(format_args!("cargo cannot name {}, which is not UTF-8", folder.display()));
                format!("{{ path = {} }}", quoted(folder.join(part).to_str().ok_or_else(not_text)?))
            }
            Self::Git { url, revision: None } => format!("{{ git = {} }}", quoted(url)),
            Self::Git { url, revision: Some(revision) } => {
                format!("{{ git = {}, rev = {} }}", quoted(url), quoted(revision))
            }
            Self::Registry => quoted(env!("CARGO_PKG_VERSION")),
        })
    }
}

/// The crate's `.cargo/config.toml`. It keeps the tools that are named now, as by `scripts/run`.
fn configuration() -> String {
    let given = |name| path::absolute(env::var_os(name)?).ok()?.to_str().map(quoted);
    let toolkits = given("CUDA_LIBRARY_PATH").unwrap_or_else(|| quoted("/usr/local/cuda:/usr"));
    let rust_source =
        given("SWINGLETREE_RUST_SRC").map(|folder| format!("SWINGLETREE_RUST_SRC = {folder}\n"));
    format!(include_str!("../../template/config.toml.in"), toolkits = toolkits)
        + &rust_source.unwrap_or_default()
}

/// Quotes `text` for TOML, whose basic strings take JSON's escapes.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
