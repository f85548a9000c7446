#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for chain in allowit::shell::parse_up_to_error(text).0 {
        assert!(chain.first.commands.iter().all(|command| text.get(command.span.clone()).is_some()));
    }
});
