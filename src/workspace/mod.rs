//! Facts about files and git, asked lazily. It alone says whether losing a path loses work.
//!
//! It knows nothing of calls or rules, and changes nothing.

pub mod archive;
pub mod files;
pub mod git;
mod history;
mod inventory;
mod kinds;
mod paths;
mod repository;
mod secrets;
mod unsaved;

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
pub use history::{History, Own};
pub use inventory::Unsaved;
pub use kinds::{controls_access, has_cache_name, has_disposable_name, has_output_name, is_system_path};
pub use paths::{Last, ancestors, is_within, normalised};
pub use repository::{Layout, Repository};
pub use secrets::{has_secret_name, is_secret, is_secret_directory};
pub use unsaved::Loss;

use crate::dirs::Dirs;
use crate::profile::Profile;
use crate::store::{SessionFiles, Store};

pub struct Workspace {
    pub dirs: Dirs,
    /// The harnesses that may be on this machine.
    pub profiles: Vec<&'static Profile>,
    pub store: Store,
    pub git: git::Git,
    pub session: Option<SessionFiles>,
    pub history: Box<dyn History>,
    started_in: PathBuf,
    home: OnceCell<PathBuf>,
    project: OnceCell<PathBuf>,
    temp: OnceCell<Vec<PathBuf>>,
    caches: OnceCell<Vec<PathBuf>>,
    folds_case: OnceCell<bool>,
    real_directories: RefCell<HashMap<OsString, PathBuf>>,
    listings: RefCell<HashMap<OsString, Rc<[files::Entry]>>>,
    entries_left: Cell<usize>,
}

impl Workspace {
    /// `started_in` is the directory that the session, or the command, started in.
    pub fn new(dirs: Dirs, profiles: Vec<&'static Profile>, started_in: PathBuf, session: Option<&str>) -> Self {
        let store = Store::at(&dirs.state);
        let session = session.map(|session| SessionFiles::new(&store, session));
        Self {
            git: git::Git::in_session(session.clone()),
            session,
            history: Box::new(history::Unknown),
            dirs,
            profiles,
            store,
            started_in,
            home: OnceCell::new(),
            project: OnceCell::new(),
            temp: OnceCell::new(),
            caches: OnceCell::new(),
            folds_case: OnceCell::new(),
            real_directories: RefCell::default(),
            listings: RefCell::default(),
            entries_left: Cell::new(files::MAX_ENTRIES),
        }
    }

    pub fn with_history(self, history: Box<dyn History>) -> Self {
        Self { history, ..self }
    }

    /// The same user's view from another project, outside any session.
    pub fn elsewhere(&self, project: &Path) -> Self {
        let workspace = Self::new(self.dirs.clone(), self.profiles.clone(), project.into(), None);
        Self { project: PathBuf::from(project).into(), ..workspace }
    }

    pub fn home(&self) -> &Path {
        self.home.get_or_init(|| self.real(&self.dirs.home))
    }

    pub fn started_in(&self) -> PathBuf {
        self.real(&self.started_in)
    }

    /// The top of the repository that the session started in, or else that directory.
    pub fn project(&self) -> &Path {
        self.project.get_or_init(|| self.top_level(&self.started_in()))
    }

    pub fn top_level(&self, directory: &Path) -> PathBuf {
        Repository::containing(directory).map_or_else(|| directory.into(), |repository| repository.root)
    }

    /// A path that means the same from anywhere.
    pub fn show_in_full(&self, path: &Path) -> String {
        self.show(path, Path::new("/"))
    }

    /// A path as a person reads it best from `cwd`.
    pub fn show(&self, path: &Path, cwd: &Path) -> String {
        let shown = match (path.strip_prefix(cwd), path.strip_prefix(self.home())) {
            (Ok(inside), _) if !inside.is_empty() && cwd.parent().is_some() => inside.into(),
            (_, Ok(inside)) if inside.is_empty() => "~".into(),
            (_, Ok(inside)) => Path::new("~").join(inside),
            _ => path.into(),
        };
        // Escaped rather than lossy, so that two names never look alike to a fingerprint.
        shown.into_string().unwrap_or_else(|raw| raw.as_os_str().as_encoded_bytes().escape_ascii().to_string())
    }
}
