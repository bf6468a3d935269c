//! Makes the solver known to MiniZinc.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::json;

use crate::globals::{GLOBALS, Library, library};

/// Our redefinitions of MiniZinc's builtins, of the globals that the compiler itself knows, and of those that we
/// only decompose in a better way.
const LIBRARY: Library = library![
    "fzn_all_different_int.mzn",
    "fzn_diffn.mzn",
    "fzn_lex_less_bool.mzn",
    "fzn_lex_less_int.mzn",
    "fzn_lex_lesseq_bool.mzn",
    "fzn_lex_lesseq_int.mzn",
    "fzn_table_bool.mzn",
    "fzn_table_int.mzn",
    "redefinitions-2.0.mzn",
    "redefinitions-2.2.1.mzn",
    "redefinitions.mzn",
    "swingletree_fits.mzn",
    "swingletree_lex.mzn",
];

/// The library's folder, beside the configuration.
const LIBRARY_FOLDER: &str = "swingletree-lib";

/// Why the solver could not be registered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum RegisterError {
    #[error("there is no home folder; name a folder that is in MZN_SOLVER_PATH")]
    NoHome,
    #[error("MiniZinc cannot run {}, whose path is not UTF-8; move the program", .0.display())]
    UnreadablePath(PathBuf),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

/// The folder where MiniZinc looks for this user's solvers.
pub fn user_solver_folder() -> Result<PathBuf, RegisterError> {
    Ok(env::home_dir().ok_or(RegisterError::NoHome)?.join(".minizinc").join("solvers"))
}

/// Writes the solver configuration and the library of globals into `folder`, and returns the
/// configuration's path. MiniZinc will run `executable solve`, so that path should be absolute.
pub fn register(folder: &Path, executable: &Path) -> Result<PathBuf, RegisterError> {
    let executable = executable.to_str().ok_or_else(|| RegisterError::UnreadablePath(executable.into()))?;
    let configuration = json!({
        "id": "org.swingletree.swingletree",
        "name": "swingletree",
        "description": "Propagate-and-search solver for GPUs",
        "version": env!("CARGO_PKG_VERSION"),
        "executable": [executable, "solve"],
        "mznlib": LIBRARY_FOLDER,
        "tags": ["cp", "int"],
        "stdFlags": ["-a", "-n", "-i", "-f", "-s", "-v", "-p", "-r", "-t"],
        "extraFlags": [
            ["--backend", "Where to search", "opt:auto:cuda:cpu:sim", "auto"],
            ["--node-limit", "Stop after this many nodes (0: no limit)", "int", "0"],
            ["--devices", "The number of the GPU to use", "string", ""],
            ["--blocks", "The thread blocks to launch", "int", ""],
            ["--memory", "The most memory to use", "string", ""],
            ["--profile", "Write a profile into this folder", "string", ""],
        ],
        "supportsFzn": true,
        "needsSolns2Out": true,
    });
    let library = folder.join(LIBRARY_FOLDER);
    let failed = |path: &Path, source| RegisterError::Write { path: path.into(), source };
    let write = |path: &Path, text: &str| fs::write(path, text).map_err(|source| failed(path, source));
    fs::create_dir_all(&library).map_err(|source| failed(&library, source))?;
    let mut files = LIBRARY.iter().chain(GLOBALS.iter().flat_map(|global| global.library));
    files.try_for_each(|(name, text)| write(&library.join(name), text))?;
    let path = folder.join("swingletree.msc");
    write(&path, &format!("{configuration:#}\n"))?;
    Ok(path)
}
