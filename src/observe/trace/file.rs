//! A JSON array on disk that opens at whatever moment the process is killed.
//!
//! A kill can cut a write short at the end of any page. So the closing bracket stands at the end of
//! a stretch of blanks, and items are written over those, each within one page.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{self, Path, PathBuf};

use serde_json::Value;

use crate::address::PAGE_SIZE;

/// How many blanks are added at a time, and the most bytes that are gathered for one write.
const STRETCH: usize = 256 << 10;

pub struct ArrayFile {
    /// Never closed: the program may have done that, and given its number to another file.
    file: ManuallyDrop<File>,
    path: PathBuf,
    identity: (u64, u64),
    /// Where the next item goes.
    end: u64,
    /// Where the closing bracket is.
    closing: u64,
    pending: Vec<u8>,
    is_empty: bool,
}

fn identity_of(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|found| (found.dev(), found.ino()))
}

impl ArrayFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::create(path)?;
        file.write_all_at(b"[]", 0)?;
        Ok(Self {
            identity: identity_of(&file)?,
            file: ManuallyDrop::new(file),
            path: path::absolute(path)?,
            end: 1,
            closing: 1,
            pending: Vec::new(),
            is_empty: true,
        })
    }

    pub fn push(&mut self, item: &Value) {
        let separator = if self.is_empty { "\n" } else { ",\n" };
        let text = format!("{separator}{item}");
        let room = PAGE_SIZE - (self.end as usize + self.pending.len()) % PAGE_SIZE;
        if text.len() > room {
            self.pending.resize(self.pending.len() + room, b' ');
        }
        self.pending.extend(text.bytes());
        self.is_empty = false;
    }

    pub fn is_full(&self) -> bool {
        self.pending.len() >= STRETCH
    }

    /// Drops the pending items, for a file that is another process's.
    pub fn discard(&mut self) {
        self.pending.clear();
    }

    /// Writes the pending items. After a failure the file still holds those that came before.
    pub fn flush(&mut self) -> io::Result<()> {
        self.reopen_if_closed()?;
        let end = self.end + self.pending.len() as u64;
        if end > self.closing {
            let blanks = vec![b' '; (end - self.closing) as usize + STRETCH];
            self.file.write_all_at(&blanks, self.closing + 1)?;
            self.move_bracket(self.closing + blanks.len() as u64)?;
        }
        self.file.write_all_at(&self.pending, self.end)?;
        self.end = end;
        self.pending.clear();
        Ok(())
    }

    /// Writes the pending items, and cuts off the blanks after them.
    pub fn trim(&mut self) -> io::Result<()> {
        self.flush()?;
        self.move_bracket(self.end)?;
        self.file.set_len(self.end + 1)
    }

    /// Between these two writes the array has no end, which the Trace Event Format allows.
    fn move_bracket(&mut self, to: u64) -> io::Result<()> {
        self.file.write_all_at(b" ", self.closing)?;
        self.closing = to;
        self.file.write_all_at(b"]", to)
    }

    /// Daemons and launchers close every descriptor, and the next file that they open takes ours.
    fn reopen_if_closed(&mut self) -> io::Result<()> {
        if identity_of(&self.file).ok() != Some(self.identity) {
            let file = File::options().write(true).open(&self.path)?;
            if identity_of(&file)? != self.identity {
                return Err(io::Error::other("another file has taken its place"));
            }
            self.file = ManuallyDrop::new(file);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs, process};

    use super::*;

    #[test]
    fn the_file_is_an_array_wherever_a_write_is_cut_short() {
        let path = env::temp_dir().join(format!("acc-rs-array-{}.json", process::id()));
        let parse = |bytes: &[u8]| serde_json::from_slice::<Vec<Value>>(bytes).unwrap();
        let texts = ["plain", "\"],{\\", "熱\n</script>"].into_iter().cycle();
        let items: Vec<_> = texts.take(3000).map(Value::from).collect();
        let mut array = ArrayFile::create(&path).unwrap();
        items.iter().for_each(|item| array.push(item));
        assert!(parse(&fs::read(&path).unwrap()).is_empty());

        array.flush().unwrap();
        let whole = fs::read(&path).unwrap();
        assert_eq!(parse(&whole), items);
        for cut in (PAGE_SIZE..array.end as usize).step_by(PAGE_SIZE) {
            assert!(items.starts_with(&parse(&[&whole[..cut], b"]"].concat())));
        }

        array.trim().unwrap();
        assert_eq!(parse(&fs::read(&path).unwrap()), items);
        fs::remove_file(path).unwrap();
    }
}
