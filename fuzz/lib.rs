//! What the fuzz targets share. Their input is only ever analysed, never run.

use std::path::Path;

use allowit::call::Call;
use allowit::dirs::Dirs;
use allowit::workspace::Workspace;

/// A home that does not exist, so that nothing real is looked at unless the input names it.
pub const HOME: &str = "/nonexistent/home";

pub fn dirs() -> Dirs {
    let [config, state, cache, system] = ["config", "state", "cache", "system"].map(|name| Path::new(HOME).join(name));
    Dirs { home: HOME.into(), config, state, cache, system }
}

/// Works out the effects, and the text that would be shown and logged.
pub fn analyse(call: &Call) {
    let effects = allowit::effects::of(call, &Workspace::new(dirs(), allowit::harness::profiles(), HOME.into(), None));
    allowit::gate::shown::Shown::of(call, &effects, &[]).action(allowit::gate::shown::BRIEF);
    allowit::gate::shown::summary(call, &effects, &[]);
}
