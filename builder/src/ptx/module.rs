//! PTX text as a list of top-level items. It reads what LLVM writes, one statement to a line, and no more.

use std::collections::{HashMap, HashSet};
use std::fmt;

/// The function with which the device crate's panic handler formats a message.
pub const FORMAT_PANIC: &str = "swingletree_format_panic";

#[derive(Clone)]
pub struct Module {
    pub items: Vec<Item>,
}

/// A declaration or a definition, or the lines that start the module, which have an empty name.
#[derive(Clone, Default)]
pub struct Item {
    pub name: String,
    pub text: String,
}

impl Module {
    /// Keeps only the comments that the device crate writes for the builder. Of line information it keeps the
    /// `.loc` directives, and moves their `.file` directives to the start, where each kernel gets them.
    pub fn parse(text: &str) -> Self {
        const STARTS: [&str; 7] = [".visible", ".extern", ".weak", ".func", ".entry", ".global", ".const"];
        const FOR_DEBUGGERS: [&str; 3] = ["$L__tmp", "$L__func_", "\t.section\t.debug_"];
        let (mut items, mut item) = (Vec::new(), Item::default());
        let (files, lines): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with("\t.file"));
        for line in
            lines.into_iter().filter(|line| !FOR_DEBUGGERS.iter().any(|start| line.starts_with(start)))
        {
            let (code, comment) = line.split_once("//").unwrap_or((line, ""));
            if STARTS.iter().any(|start| line.starts_with(start)) {
                let name =
                    identifiers(code).find(|word| !word.starts_with("func_retval")).unwrap_or_default();
                items.push(std::mem::replace(&mut item, Item { name: name.to_owned(), text: String::new() }));
            }
            let kept =
                if comment.starts_with(" swingletree") || comment.trim() == "host" { line } else { code };
            if !kept.trim().is_empty() {
                item.text.extend([kept.trim_end(), "\n"]);
            }
        }
        items.push(item);
        items[0].text.extend(files.iter().flat_map(|file| [file.trim_start(), "\n"]));
        Self { items }
    }

    /// The module's first lines, `roots`, and all that those refer to, in their order.
    pub fn extract(&self, roots: &[&str]) -> Self {
        let mut texts: HashMap<&str, Vec<&str>> = HashMap::new();
        for item in &self.items {
            texts.entry(&item.name).or_default().push(&item.text);
        }
        let (mut used, mut unread): (HashSet<_>, _) = (roots.iter().copied().collect(), roots.to_vec());
        while let Some(name) = unread.pop() {
            let words = texts.get(name).into_iter().flatten().copied().flat_map(identifiers);
            unread.extend(words.filter(|word| texts.contains_key(word) && used.insert(word)));
        }
        let items = self.items.iter().filter(|item| item.name.is_empty() || used.contains(&*item.name));
        Self { items: items.cloned().collect() }
    }

    /// Declares the function `name` before all others, so that a pass may add a call to it anywhere.
    pub fn declare_first(&mut self, name: &str) {
        let definitions = self.bodies().filter(|item| item.name == name);
        let signature = definitions.filter_map(|item| item.text.split_once(Item::BODY_START)).next();
        let text = format!("{};\n", signature.expect("the function is defined").0);
        self.items.insert(1, Item { name: name.to_owned(), text });
    }

    /// The definitions of functions and kernels.
    pub fn bodies(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.has_body())
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        self.items.iter_mut().filter(|item| item.has_body())
    }

    pub fn calls_through_pointers(&self) -> bool {
        self.items.iter().any(|item| item.text.contains(".callprototype"))
    }

    /// The functions whose addresses are taken, in their order.
    pub fn pointer_targets(&self) -> Vec<&str> {
        let lines = self.items.iter().flat_map(|item| item.text.lines());
        let named: HashSet<_> = lines.filter(|line| may_take_addresses(line)).flat_map(identifiers).collect();
        self.bodies().map(|item| &*item.name).filter(|name| named.contains(name)).collect()
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.iter().try_for_each(|item| formatter.write_str(&item.text))
    }
}

impl Item {
    const BODY_START: &str = "\n{\n";

    fn has_body(&self) -> bool {
        self.text.contains(Self::BODY_START)
    }

    /// The sizes of the function's arrays in `space`, such as `.param`.
    pub fn array_bytes(&self, space: &str) -> impl Iterator<Item = u32> {
        let declarations = self.text.lines().filter(move |line| line.trim_start().starts_with(space));
        declarations.filter_map(|line| words(line).last()?.parse().ok())
    }

    pub fn local_bytes(&self) -> u32 {
        self.array_bytes(".local").sum()
    }

    /// Adds a line such as `.maxnreg 64` after the signature.
    pub fn add_directive(&mut self, directive: &str) {
        self.text = self.text.replacen(Self::BODY_START, &format!("\n{directive}{}", Self::BODY_START), 1);
    }

    /// Adds whole lines at the start of the body.
    pub fn prepend(&mut self, lines: &str) {
        self.text = self.text.replacen(Self::BODY_START, &[Self::BODY_START, lines].concat(), 1);
    }

    /// Adds whole lines at the end of the body.
    pub fn append(&mut self, lines: &str) {
        let end = self.text.rfind("\n}\n").expect("a body ends");
        self.text.insert_str(end + 1, lines);
    }

    pub fn retain_lines(&mut self, keep: impl Fn(&str) -> bool) {
        self.text = self.text.split_inclusive('\n').filter(|line| keep(line)).collect();
    }
}

pub fn is_in_identifier(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$' | '.' | '%')
}

/// The words of `text` that could be an item's name.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_identifier(letter)).filter(|word| {
        word.starts_with(|letter: char| letter.is_ascii_alphabetic() || matches!(letter, '_' | '$'))
    })
}

/// An instruction's name and operands, without punctuation.
pub fn words(line: &str) -> Vec<&str> {
    line.split([' ', '\t', '\n', ',', ';', '(', ')', '[', ']']).filter(|word| !word.is_empty()).collect()
}

/// Whether `line` is neither a label, a directive, a comment nor a brace.
pub fn is_instruction(line: &str) -> bool {
    line.contains(';') && !line.trim_start().starts_with(['.', '/'])
}

/// What `line` calls, if it is a call: a function's name, or a register, which starts with `%`.
pub fn callee(line: &str) -> Option<&str> {
    let operands = line.trim_start().strip_prefix("call")?;
    let operands = operands.strip_prefix(".uni").unwrap_or(operands).strip_prefix([' ', '\t'])?;
    words(operands).into_iter().find(|word| !word.starts_with("retval"))
}

/// Whether a function's name in `line` would stand for its address: in an operand or an initialiser.
pub fn may_take_addresses(line: &str) -> bool {
    if line.starts_with('\t') { callee(line).is_none() } else { line.contains('=') }
}
