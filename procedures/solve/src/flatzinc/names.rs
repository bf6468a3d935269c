//! The declared names. In a hash table, looking them up would be most of the time of reading a large file.

use foldhash::HashMap;

use crate::model::{Argument, Atom};

const UNBOUND: u32 = u32::MAX;
/// The lists have at most so many places for each name, beside the first few.
const PLACES_PER_NAME: usize = 64;
const FREE_PLACES: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Names<'a> {
    /// Variables with a number in their name, such as `X_INTRODUCED_7_`: by the text around it, and then by it.
    numbered: HashMap<[&'a str; 2], Vec<u32>>,
    /// `None` for the parameters that no supported constraint takes, such as floats.
    others: HashMap<&'a str, Option<Argument>>,
    count: usize,
    places: usize,
}

/// The text around the number at the end of a name, and that number.
fn split(name: &str) -> Option<([&str; 2], usize)> {
    let end = name.strip_suffix('_').unwrap_or(name).len();
    let start = end - name[..end].bytes().rev().take_while(u8::is_ascii_digit).count();
    let digits = &name[start..end];
    let number = digits.parse::<u32>().ok().filter(|_| digits == "0" || !digits.starts_with('0'))?;
    Some(([&name[..start], &name[end..]], number as usize))
}

impl<'a> Names<'a> {
    pub fn get(&self, name: &'a str) -> Option<Option<Argument>> {
        match split(name).and_then(|(text, number)| self.numbered.get(&text)?.get(number)) {
            None | Some(&UNBOUND) => self.others.get(name).cloned(),
            Some(&index) => Some(Some(Argument::Atom(Atom::Variable(index)))),
        }
    }

    /// False if the name is taken.
    pub fn bind(&mut self, name: &'a str, value: Option<Argument>) -> bool {
        let is_new = self.get(name).is_none();
        self.count += 1;
        if let (Some((text, number)), Some(Argument::Atom(Atom::Variable(index)))) = (split(name), &value) {
            let list = self.numbered.entry(text).or_default();
            let growth = (number + 1).saturating_sub(list.len());
            if self.places + growth <= FREE_PLACES + PLACES_PER_NAME * self.count {
                self.places += growth;
                list.resize(list.len() + growth, UNBOUND);
                list[number] = *index;
                return is_new;
            }
        }
        self.others.insert(name, value);
        is_new
    }
}
