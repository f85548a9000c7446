#![no_main]

use allowit::call::Call;
use allowit_fuzz::{HOME, analyse};

libfuzzer_sys::fuzz_target!(|command: &str| analyse(&Call::shell(command, HOME.into())));
