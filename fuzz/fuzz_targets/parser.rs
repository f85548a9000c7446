#![no_main]

use allowit::shell::{Dialect, parse_up_to_error};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for chain in [Dialect::Bash, Dialect::Zsh].into_iter().flat_map(|dialect| parse_up_to_error(text, dialect).0) {
        assert!(chain.first.commands.iter().all(|command| text.get(command.span.clone()).is_some()));
    }
});
