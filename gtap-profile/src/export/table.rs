//! Writing a CSV file of integers.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::Mode;
use crate::format::{Table, TableCheck};

const BUFFER_BYTES: usize = 1 << 18;

pub(super) struct TableWriter {
    file: File,
    buffer: Vec<u8>,
    /// Whether this mode has each of the table's columns.
    present: Vec<bool>,
    check: TableCheck,
}

impl TableWriter {
    pub fn create(directory: &Path, table: &Table, mode: Mode) -> io::Result<Self> {
        let header = table.header(mode);
        let names: Vec<&str> = header.iter().flatten().copied().collect();
        Ok(Self {
            file: File::create(directory.join(table.file))?,
            buffer: (names.join(",") + "\n").into_bytes(),
            present: header.iter().map(Option::is_some).collect(),
            check: TableCheck::default(),
        })
    }

    /// Appends a cell for each of the table's columns; `None` is an empty cell.
    #[inline]
    pub fn row<const N: usize>(&mut self, cells: [Option<i64>; N]) -> io::Result<()> {
        debug_assert_eq!(N, self.present.len());
        for (cell, _) in cells.iter().zip(&self.present).filter(|(_, present)| **present) {
            match *cell {
                Some(digit @ 0..10) => self.buffer.push(b'0' + digit as u8),
                Some(number) => self.buffer.extend(itoa::Buffer::new().format(number).as_bytes()),
                None => {}
            }
            self.buffer.push(b',');
        }
        self.buffer.pop();
        self.buffer.push(b'\n');
        self.check.add_row(cells[N - 1]);
        if self.buffer.len() >= BUFFER_BYTES {
            self.file.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    /// Syncs the file, since a network file system may report a full disk no earlier.
    pub fn finish(mut self) -> io::Result<TableCheck> {
        self.file.write_all(&self.buffer)?;
        self.file.sync_data()?;
        Ok(self.check)
    }
}
