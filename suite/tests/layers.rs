//! Imports point one way: down the table of layers where a module has one, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::iter::Peekable;
use std::path::Path;

/// The modules whose own documentation has a table of their layers, lowest first.
const LAYERED: [(&str, &str); 4] =
    [("procedures/count", ""), ("device", ""), ("device", "scheduler"), ("runtime", "")];
const WITHOUT_CIRCLES: [&str; 9] = [
    "device",
    "runtime",
    "builder",
    "profile",
    "procedures/count",
    "procedures/queens",
    "procedures/roots",
    "procedures/solve",
    "procedures/uts",
];
/// Procedures, tasks and graphs are defined by each other, and a graph's procedures spawn each other.
const RECURSIVE: [&str; 2] = ["api", "graph"];

type ModulePath = Vec<String>;

/// Each module's source, and the paths that it names.
struct Crate {
    sources: BTreeMap<ModulePath, String>,
    paths: BTreeMap<ModulePath, Vec<ModulePath>>,
}

/// Words, `::`, and single marks, without comments and tests.
fn tokens(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code.lines().map(|line| line.split("//").next().unwrap());
    let spaced = |character: char| match character {
        ':' | '_' | '$' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => format!(" {character} "),
    };
    let text: String = lines.flat_map(|line| line.chars().chain([' '])).map(spaced).collect();
    text.replace("::", " :: ").split_whitespace().map(str::to_owned).collect()
}

/// Reads one path or `use` tree, and adds each of its paths to `found`.
fn read_tree(
    tokens: &mut Peekable<impl Iterator<Item = String>>,
    mut path: ModulePath,
    found: &mut Vec<ModulePath>,
) {
    while let Some(token) = tokens.next() {
        if token == "{" {
            while tokens.next_if_eq("}").is_none() {
                read_tree(tokens, path.clone(), found);
                while tokens.next_if(|token| token != "," && token != "}").is_some() {}
                tokens.next_if_eq(",");
            }
            return;
        }
        match token.as_str() {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            _ => path.push(token),
        }
        if tokens.next_if_eq("::").is_none() {
            return found.push(path);
        }
    }
}

/// The paths that a module names, from the crate's root.
fn paths_in(source: &str, module: &[String]) -> Vec<ModulePath> {
    let (mut tokens, mut found) = (tokens(source).into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.peek() {
        if token == "use" {
            tokens.next();
        } else if token != "crate" && token != "super" {
            tokens.next();
            continue;
        }
        read_tree(&mut tokens, module.to_vec(), &mut found);
    }
    found
}

impl Crate {
    fn new(sources: BTreeMap<ModulePath, String>) -> Self {
        let paths =
            sources.iter().map(|(module, source)| (module.clone(), paths_in(source, module))).collect();
        Self { sources, paths }
    }

    fn read(folder: &str) -> Self {
        let mut modules = BTreeMap::new();
        let mut waiting =
            vec![(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src"), vec![])];
        while let Some((folder, parent)) = waiting.pop() {
            for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = file.file_stem().unwrap().to_string_lossy().into_owned();
                let own = if name == "mod" || name == "lib" { vec![] } else { vec![name.clone()] };
                let path = [parent.clone(), own].concat();
                if file.is_dir() {
                    waiting.push((file, path));
                } else if file.extension().is_some_and(|extension| extension == "rs") && name != "tests" {
                    modules.insert(path, fs::read_to_string(file).unwrap());
                }
            }
        }
        Self::new(modules)
    }

    /// The module that defines what `path` names, through any re-exports.
    fn origin(&self, path: &[String]) -> ModulePath {
        let depth = (0..=path.len()).rfind(|depth| self.sources.contains_key(&path[..*depth])).unwrap();
        let (module, name) = (&path[..depth], path.get(depth));
        let is_source = |used: &&ModulePath| {
            used.last() == name
                && used.starts_with(module)
                && used.get(..depth + 1).is_some_and(|child| self.sources.contains_key(child))
        };
        self.paths[module].iter().find(is_source).map_or(module.to_vec(), |used| self.origin(used))
    }

    /// For each import: the module that holds both ends, and the two of its children that they are in.
    fn imports(&self) -> BTreeSet<(ModulePath, String, String)> {
        let mut imports = BTreeSet::new();
        for module in self.sources.keys() {
            for target in self.paths[module].iter().map(|path| self.origin(path)) {
                if let Some(depth) = module.iter().zip(&target).position(|(from, to)| from != to) {
                    imports.insert((module[..depth].to_vec(), module[depth].clone(), target[depth].clone()));
                }
            }
        }
        imports
    }

    fn upward_imports(&self, parent: &[String]) -> Vec<String> {
        let rows =
            self.sources[parent].lines().filter_map(|line| line.split_once("| `")?.1.split('|').next());
        let rows: Vec<Vec<_>> = rows.map(|names| names.split(['`', ',', ' ']).collect()).collect();
        let layer = |name: &str| {
            rows.iter()
                .position(|row| row.contains(&name))
                .unwrap_or_else(|| panic!("`{name}` is in no layer"))
        };
        let imports = self
            .imports()
            .into_iter()
            .filter(|(module, from, to)| module == parent && layer(to) > layer(from));
        imports.map(|(_, from, to)| format!("{from} -> {to}")).collect()
    }

    /// Drops the imports of modules that nothing imports, and those into modules that import nothing.
    fn circular_imports(&self) -> Vec<String> {
        let mut imports = self.imports();
        imports.retain(|(module, ..)| !module.last().is_some_and(|name| RECURSIVE.contains(&name.as_str())));
        loop {
            let before = imports.clone();
            imports.retain(|(module, from, to)| {
                let mut siblings = before.iter().filter(|import| import.0 == *module);
                siblings.clone().any(|import| import.2 == *from) && siblings.any(|import| import.1 == *to)
            });
            if imports == before {
                return imports
                    .iter()
                    .map(|(module, from, to)| format!("{module:?}: {from} -> {to}"))
                    .collect();
            }
        }
    }
}

fn module_path(text: &str) -> ModulePath {
    text.split_terminator("::").map(str::to_owned).collect()
}

#[test]
fn no_layer_imports_one_above_it() {
    for (folder, module) in LAYERED {
        let upward = Crate::read(folder).upward_imports(&module_path(module));
        assert!(upward.is_empty(), "{folder} {module}: {upward:#?}");
    }
}

#[test]
fn no_imports_go_in_a_circle() {
    let circles = WITHOUT_CIRCLES.map(|folder| (folder, Crate::read(folder).circular_imports()));
    assert!(circles.iter().all(|(_, imports)| imports.is_empty()), "{circles:#?}");
}

#[test]
fn every_way_to_import_upward_is_found() {
    let example = |low: &str| {
        let root = "//! | `low` | |\n//! | `high` | |\npub use high::Top;";
        let modules =
            [("", root), ("low", "mod part;"), ("low::part", low), ("high", "use crate::low::Base;")];
        Crate::new(modules.map(|(path, source)| (module_path(path), source.to_owned())).into())
    };
    for upward in
        ["use crate::high::Top;", "use crate::{low::Base, Top as T};", "fn f(_: super::super::high::Top) {}"]
    {
        assert_eq!(example(upward).upward_imports(&[]), ["low -> high"], "{upward}");
        assert_eq!(example(upward).circular_imports().len(), 2, "{upward}");
    }
    let downward = example("use super::Base; // crate::high::Top");
    assert!(downward.upward_imports(&[]).is_empty() && downward.circular_imports().is_empty());
}
