#![no_main]

use allowit::harness::{Delivery, HARNESSES, Kind, Payload};
use allowit_fuzz::{analyse, dirs};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for hook in HARNESSES {
        let delivery = Delivery { hook, is_project_hook: false, dirs: &dirs() };
        if let Ok(Kind::Call(call)) = Payload::parse(bytes).and_then(|payload| (hook.read)(payload, &delivery)).map(|event| event.kind) {
            analyse(&call);
        }
    }
});
