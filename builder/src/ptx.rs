//! Cuts the compiler's PTX into a module for each kernel, and checks it for silent faults.

use std::collections::HashSet;

use crate::error::Error;
use crate::exits::share_exits;
use crate::peephole::{align_meetings, unmask_rotations};

/// The comment in which a kernel states its [`Needs`].
const NEEDS: &str = "// swingletree:";
/// The function with which the panic handler formats a message.
const FORMAT_PANIC: &str = "swingletree_format_panic";
/// What the registers of a multiprocessor's quarter allow each of its warps' threads in all.
const REGISTERS_PER_LANE: u32 = 512;

pub struct Kernel {
    pub symbol: String,
    pub text: String,
    /// Whether it has `core`'s formatting code, which calls through pointers.
    pub formats: bool,
}

/// A declaration or a definition at the top level, or the lines that start the module.
struct Item<'a> {
    name: Option<&'a str>,
    is_entry: bool,
    text: String,
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$.%".contains(letter))
        .filter(|word| word.starts_with(|letter: char| letter.is_ascii_alphabetic() || "_$".contains(letter)))
}

fn items(module: &str) -> Vec<Item<'_>> {
    const STARTS: [&str; 7] = [".visible", ".extern", ".weak", ".func", ".entry", ".global", ".const"];
    let mut items = vec![Item { name: None, is_entry: false, text: String::new() }];
    for line in module.lines() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        if STARTS.iter().any(|start| line.starts_with(start)) {
            let name = identifiers(code).find(|word| !word.starts_with("func_retval"));
            items.push(Item { name, is_entry: code.contains(".entry"), text: String::new() });
        }
        let kept = if comment.starts_with(" swingletree") || comment.trim() == "host" { line } else { code };
        if let Some(item) = items.last_mut().filter(|_| !kept.trim().is_empty()) {
            item.text.extend([kept.trim_end(), "\n"]);
        }
    }
    items
}

/// A module for each kernel, with only what that one uses: the driver compiles all that it loads.
pub fn split(module: &str, formats_panics: bool) -> Result<Vec<Kernel>, Error> {
    let all = items(module);
    let is_function = |item: &&Item<'_>| item.text.lines().next().is_some_and(|line| line.contains(".func"));
    let functions: HashSet<_> = all.iter().filter(is_function).filter_map(|item| item.name).collect();
    // A panic's arguments point to formatting code. Taking those addresses gives every function a
    // costly calling convention, so they become null unless the kernel is to call through pointers.
    let direct: Vec<_> = all.iter().map(|item| item.without_formatting(&functions)).collect();

    let mut kernels = Vec::new();
    for (symbol, needs) in all.iter().filter_map(|item| Some((item.name?, Needs::of(&item.text)?))) {
        let mut used = used_by(symbol, &direct);
        let formats = formats_panics || used.iter().any(|item| item.text.contains(".callprototype"));
        if formats {
            used = used_by(symbol, &all);
        }
        let text = used
            .into_iter()
            .map(|item| {
                check(item).map(|()| share_exits(&align_meetings(&unmask_rotations(&needs.apply(item)))))
            })
            .collect::<Result<_, _>>()?;
        kernels.push(Kernel { symbol: symbol.to_owned(), text, formats });
    }
    if kernels.is_empty() { Err(Error::NoGraph) } else { Ok(kernels) }
}

/// The module's first lines, `symbol`, and all that it refers to, in their order.
fn used_by<'i, 'a>(symbol: &str, items: &'i [Item<'a>]) -> Vec<&'i Item<'a>> {
    let names: HashSet<_> = items.iter().filter_map(|item| item.name).collect();
    let (mut used, mut unread) = (HashSet::from([symbol]), vec![symbol]);
    while let Some(name) = unread.pop() {
        let texts = items.iter().filter(|item| item.name == Some(name)).map(|item| item.text.as_str());
        unread.extend(texts.flat_map(identifiers).filter(|word| names.contains(word) && used.insert(word)));
    }
    items.iter().filter(|item| item.name.is_none_or(|name| used.contains(name))).collect()
}

impl Item<'_> {
    fn without_formatting(&self, functions: &HashSet<&str>) -> Self {
        let clear = |line: &str| {
            let takes_addresses = line.trim_start().starts_with("mov.") || line.starts_with(".global");
            let taken = identifiers(line).filter(|word| takes_addresses && functions.contains(word));
            taken.fold(line.to_owned(), |line, function| line.replace(function, "0"))
        };
        let formats = |line: &&str| line.trim_start().starts_with("call") && line.contains(FORMAT_PANIC);
        let kept = self.text.split_inclusive('\n').filter(|line| !formats(line));
        Self { text: kept.map(clear).collect(), ..*self }
    }
}

/// What a kernel asks of the assembler, and Rust cannot say.
struct Needs {
    threads: u32,
    registers: u32,
    has_teams: bool,
}

impl Needs {
    fn of(entry: &str) -> Option<Self> {
        let mut numbers = entry.split_once(NEEDS)?.1.split_whitespace().map(|word| word.parse::<u32>().ok());
        Some(Self {
            threads: numbers.next()??,
            registers: numbers.next()??,
            has_teams: numbers.next()?? != 0,
        })
    }

    fn apply(&self, item: &Item<'_>) -> String {
        let allowed = (REGISTERS_PER_LANE / self.threads.div_ceil(128) / 8 * 8).min(255);
        let start = match item.name {
            _ if item.is_entry => format!("\n.maxnreg {}\n{{\n", self.registers.min(allowed)),
            // The scheduler's slow paths would take more registers than its hot loops.
            Some(name) if name.contains("swingletree_device") => "\n{\n.pragma \"nounroll\";\n".to_owned(),
            _ => "\n{\n".to_owned(),
        };
        // A barrier whose number is not constant takes all 16, and then few blocks fit.
        let text = item.text.replacen("\n{\n", &start, 1);
        if self.has_teams {
            text
        } else {
            text.split_inclusive('\n').filter(|line| !line.contains("barrier.red")).collect()
        }
    }
}

fn check(item: &Item<'_>) -> Result<(), Error> {
    if let Some(name) = item.name.filter(|name| item.text.starts_with(".extern .func") && *name != "vprintf")
    {
        return Err(Error::Unresolved(name.to_owned()));
    }
    for line in item.text.lines().map(str::trim) {
        let instruction = line.split_whitespace().find(|word| !word.starts_with('@')).unwrap_or_default();
        let problem = match instruction.split('.').next().unwrap_or_default() {
            "bar" | "barrier" if instruction.starts_with("bar.sync") || instruction.contains(".aligned") => {
                "a barrier that hangs if a warp's lanes reach it from different places"
            }
            "ld" | "st" | "fence" | "membar"
                if instruction.contains(".sys") && !line.ends_with("// host") =>
            {
                "which comes from `core`'s atomics: they are slow here, and lose their ordering. Use `Cells`"
            }
            _ => continue,
        };
        return Err(Error::Trap { instruction: instruction.to_owned(), problem });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(module: &str) -> Result<Vec<Kernel>, Error> {
        super::split(module, false)
    }

    fn module(body: &str) -> String {
        format!(
            ".version 7.7\n.extern .func (.param .b32 func_retval0) sinf\n(\n)\n;\n\
             .global .b8 table[1] = {{1}};\n\
             .func helper()\n{{\n\tld.global.u8 %r1, [table];\n}}\n\
             .visible .entry first()\n{{\n\t// swingletree: 1024 80 1\n\t{body}\n}}\n\
             .visible .entry second()\n{{\n\t// swingletree: 256 40 0\n\tret;\n}}\n"
        )
    }

    #[test]
    fn each_kernel_gets_what_it_uses_and_its_bounds() {
        let kernels = split(&module("call.uni helper, ();")).unwrap();
        let has = |kernel: usize, text| kernels[kernel].text.contains(text);
        assert!(has(0, ".version") && has(0, "table[1]") && has(0, ".maxnreg 64\n{") && !has(0, "second"));
        assert!(has(1, ".version") && has(1, ".maxnreg 40") && !has(1, "helper") && !has(1, "table"));
    }

    #[test]
    fn only_a_kernel_that_asks_or_calls_through_pointers_formats_its_panics() {
        let first = |more: &str, asks| {
            let body = format!("mov.b64 %rd1, helper;\n\tcall.uni {FORMAT_PANIC}, ();\n\t{more}");
            let formatter = format!(".func {FORMAT_PANIC}()\n{{\n\tp: .callprototype ()_ ();\n}}\n");
            let kernel = super::split(&(module(&body) + &formatter), asks).unwrap().remove(0);
            [kernel.formats, kernel.text.contains(FORMAT_PANIC), kernel.text.contains("helper")]
        };
        assert_eq!(first("", false), [false; 3]);
        assert_eq!(first("", true), [true; 3]);
        assert_eq!(first("p: .callprototype ()_ ();", false), [true; 3]);
    }

    #[test]
    fn silent_faults_are_refused() {
        assert!(
            matches!(split(&module("call.uni (retval0), sinf, ();")), Err(Error::Unresolved(name)) if name == "sinf")
        );
        assert!(matches!(split(&module("@%p1 bar.sync 0;")), Err(Error::Trap { .. })));
        assert!(matches!(split(&module("ld.acquire.sys.u64 %rd1, [%rd2];")), Err(Error::Trap { .. })));
        assert!(split(&module("ld.acquire.sys.u64 %rd1, [%rd2]; // host")).is_ok());
        assert!(matches!(split(".version 7.7\n"), Err(Error::NoGraph)));
    }
}
