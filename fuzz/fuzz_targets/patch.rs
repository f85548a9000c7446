#![no_main]

use allowit::call::Call;
use allowit::text::command_line;
use allowit_fuzz::{HOME, analyse};

libfuzzer_sys::fuzz_target!(|patch: &str| {
    for program in ["apply_patch", "patch -p1", "patch -R", "git apply"] {
        analyse(&Call::shell(&format!("{program} <<< {}", command_line([patch])), HOME.into()));
    }
});
