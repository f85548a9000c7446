//! What compressed files and archives hold.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::files::{self, MAX_FILES};

/// How much of one is unpacked to see that.
pub const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// A file's content, decompressed if its first bytes say that it is compressed.
pub fn unpacked(path: &Path) -> io::Result<impl Read + use<>> {
    let mut file = BufReader::new(files::open(path)?.0);
    let content: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new(file, true)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?)
        }
        _ => Box::new(file),
    };
    Ok(content.take(MAX_UNPACKED_BYTES))
}

/// The names of the files in a tar or zip archive, as far as it can be read.
pub fn members(path: &Path) -> io::Result<Vec<PathBuf>> {
    if files::head(path, 2) == b"PK" {
        let archive = zip::ZipArchive::new(BufReader::new(files::open(path)?.0))?;
        let names = archive.file_names().flatten().filter(|name| !name.ends_with('/'));
        return Ok(names.take(MAX_FILES).map(|name| PathBuf::from(&*name)).collect());
    }
    let mut archive = tar::Archive::new(unpacked(path)?);
    let is_file = |entry: &tar::Entry<_>| {
        let kind = entry.header().entry_type();
        !kind.is_dir() && !kind.is_pax_global_extensions()
    };
    let files = archive.entries()?.map_while(Result::ok).filter(is_file);
    Ok(files.take(MAX_FILES).filter_map(|entry| Some(entry.path().ok()?.into())).collect())
}
