//! SHA-256 over a sequence of fields, framed so that no two sequences give the same bytes.

use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

#[derive(Default, Clone)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn field(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((field.as_ref().len() as u64 + 1).to_le_bytes());
        self.0.update(field);
        self
    }

    pub fn list(&mut self, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> &mut Self {
        for field in fields {
            self.field(field);
        }
        // No field starts with a zero length, so this can only be the end of a list.
        self.0.update(0_u64.to_le_bytes());
        self
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0.clone().finalize())
    }
}

/// The plain SHA-256 of some content, as `sha256sum` prints it.
pub fn of(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}

/// The same for the rest of a stream.
pub fn of_stream(stream: &mut impl Read) -> io::Result<String> {
    let (mut digest, mut stream) = (Sha256::new(), BufReader::with_capacity(64 << 10, stream));
    while let bytes @ [_, ..] = stream.fill_buf()? {
        digest.update(bytes);
        let read = bytes.len();
        stream.consume(read);
    }
    Ok(hex::encode(digest.finalize()))
}

/// A file name for any key, however much the key looks like a path.
pub fn file_name(key: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(key)[..16])
}

#[cfg(test)]
mod tests {
    use super::Hasher;

    #[test]
    fn moving_a_boundary_changes_the_digest() {
        let digest = |first: &[&str], second: &[&str]| Hasher::default().list(first).list(second).hex();
        assert_ne!(digest(&["ab", "c"], &[]), digest(&["a", "bc"], &[]));
        assert_ne!(digest(&["a"], &["b"]), digest(&["a", "b"], &[]));
        assert_ne!(digest(&[""], &[]), digest(&[], &[""]));
    }
}
