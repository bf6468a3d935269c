//! A list of values of one size, without their type: tasks or outputs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Records {
    /// It does not follow from `bytes`, since a record may have none.
    count: usize,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Records {
    pub fn new(count: usize, bytes: Vec<u8>) -> Self {
        Self { count, bytes }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Checks a list that was read from a file.
    pub fn have_size(&self, size: usize) -> bool {
        self.count < 1 << 40 && self.count * size == self.bytes.len()
    }

    fn byte_range(&self, records: Range<usize>) -> Range<usize> {
        let size = self.bytes.len() / self.count.max(1);
        records.start * size..records.end * size
    }

    pub fn bytes(&self, records: Range<usize>) -> &[u8] {
        &self.bytes[self.byte_range(records)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let size = self.byte_range(0..1).end;
        (0..self.count).map(move |index| &self.bytes[index * size..][..size])
    }

    pub fn push(&mut self, record: &[u8]) {
        self.bytes.extend_from_slice(record);
        self.count += 1;
    }

    pub fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.bytes.extend(other.bytes);
            self.count += other.count;
        }
    }

    pub fn remove(&mut self, records: Range<usize>) {
        self.bytes.drain(self.byte_range(records.clone()));
        self.count -= records.len();
    }
}
