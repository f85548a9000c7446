//! Links the hook statically on Linux with glibc: the dynamic loader costs more than judging a call does.
//!
//! `-C target-feature=+crt-static` is the usual way, but `cargo install --git` ignores a project's flags. So the
//! shared libraries that rustc names are answered here by linker scripts that point at the static ones.
//! Without `libc.a`, when cross-compiling, or with `ALLOWIT_DYNAMIC` set, the link stays dynamic.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const LIBC: &str = "GROUP(-l:libgcc_eh.a -l:libgcc.a -l:libc.a)";
const SCRIPTS: [(&str, &str); 7] = [
    ("gcc_s", LIBC),
    ("util", LIBC),
    ("rt", LIBC),
    ("pthread", LIBC),
    ("dl", LIBC),
    ("c", LIBC),
    ("m", "GROUP(-l:libm.a)"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=ALLOWIT_DYNAMIC");
    let var = |name| env::var(name).unwrap_or_default();
    let wanted = var("TARGET").ends_with("-linux-gnu")
        && var("TARGET") == var("HOST")
        && !var("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        && env::var_os("ALLOWIT_DYNAMIC").is_none();
    if !wanted || !["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(installed) {
        return Ok(());
    }
    let out = PathBuf::from(var("OUT_DIR"));
    for (library, script) in SCRIPTS {
        fs::write(out.join(format!("lib{library}.so")), script)?;
    }
    for flag in [&format!("-L{}", out.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bin=allowit={flag}");
    }
    Ok(())
}

fn installed(library: &str) -> bool {
    let found = Command::new("cc").arg(format!("-print-file-name={library}")).output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
