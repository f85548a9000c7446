//! Finding a row by name. The index is made at compile time, so that a look-up reads no row but its own.

use super::Program;
use crate::text::listed;

type Tables = &'static [&'static [Program]];

/// A hash table with open addressing. It has to stay well over the number of names.
const SLOTS: usize = 2048;

#[derive(Clone, Copy)]
struct Slot {
    /// More of the name's hash than picked the slot.
    mark: u8,
    table: u8,
    row: u8,
}

pub struct Index {
    tables: Tables,
    slots: [Option<Slot>; SLOTS],
}

/// FNV-1a, as a slot and a mark.
const fn hash(name: &[u8]) -> (usize, u8) {
    let (mut hash, mut at) = (0x811c_9dc5_u32, 0);
    while at < name.len() {
        hash = (hash ^ name[at] as u32).wrapping_mul(0x0100_0193);
        at += 1;
    }
    (hash as usize % SLOTS, hash.to_be_bytes()[0])
}

impl Index {
    pub const fn of(tables: Tables) -> Self {
        let (mut index, mut table) = (Self { tables, slots: [None; SLOTS] }, 0);
        while table < tables.len() {
            let mut row = 0;
            while row < tables[table].len() {
                assert!(row <= u8::MAX as usize, "a table is too long: split it");
                index.add(tables[table][row].names.as_bytes(), table as u8, row as u8);
                row += 1;
            }
            table += 1;
        }
        index
    }

    const fn add(&mut self, mut names: &[u8], table: u8, row: u8) {
        while !names.is_empty() {
            let mut end = 0;
            while end < names.len() && names[end] != b' ' {
                end += 1;
            }
            let (name, rest) = names.split_at(end);
            let (mut at, mark) = hash(name);
            while self.slots[at].is_some() {
                at = (at + 1) % SLOTS;
            }
            self.slots[at] = Some(Slot { mark, table, row });
            names = rest.trim_ascii_start();
        }
    }

    pub fn find(&self, name: &str) -> Option<&'static Program> {
        let (start, mark) = hash(name.as_bytes());
        let probed = (start..).map_while(|at| self.slots[at % SLOTS]).filter(|slot| slot.mark == mark);
        let mut rows = probed.map(|slot| &self.tables[usize::from(slot.table)][usize::from(slot.row)]);
        rows.find(|row| listed(row.names, name))
    }
}
