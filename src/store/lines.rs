//! Files of records, one on each line, that several processes add to. A damaged line costs only itself.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{FORMAT_VERSION, Versioned};

pub fn encode(records: &[impl Serialize]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for record in records {
        bytes.extend(super::encode(record)?);
        bytes.push(b'\n');
    }
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = T> {
    let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    let records = lines.filter_map(|line| serde_json::from_slice::<Versioned<T>>(line).ok());
    records.filter(|record| record.version == FORMAT_VERSION).map(|record| record.data)
}

/// The name of the variant that a line holds, told without parsing it.
pub fn variant(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(br#"{"version":1,"data":{""#)?.split(|&byte| byte == b'"').next()
}

/// It starts on a new line, in case the last writer was cut short.
pub fn append(path: &Path, records: &[impl Serialize]) -> io::Result<File> {
    let mut file = super::open(path, OpenOptions::new().append(true))?;
    file.write_all(&[b"\n", &*encode(records)?].concat())?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lines_variant_is_told_from_how_it_is_written() {
        let line = super::encode(&[Ok::<_, ()>("text")]).unwrap();
        assert_eq!(super::variant(&line), Some(&b"Ok"[..]));
    }
}
