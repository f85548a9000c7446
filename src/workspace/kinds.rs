//! What names and places say about a path: build output, caches, temp directories, system directories.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Workspace, ancestors, is_within};
use crate::dirs::{absolute_variable, is_executable};
use crate::text::listed;

/// Names that only tools use, so they are disposable whether git ignores them or not.
const CACHE_NAMES: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .venv .next \
    .nuxt .turbo .parcel-cache .svelte-kit .angular .vite .gradle .nyc_output .eslintcache .stylelintcache \
    .dart_tool .zig-cache zig-cache .stack-work dist-newstyle .pnpm-store .sass-cache .hypothesis \
    .ipynb_checkpoints .docusaurus .astro .expo bower_components DerivedData CMakeFiles CMakeCache.txt \
    .coverage .DS_Store Thumbs.db nohup.out .eggs .phpunit.result.cache .swc .wireit .nx";
const CACHE_EXTENSIONS: &str = "pyc pyo egg-info tsbuildinfo pid";
/// Names that mean build output where git ignores them.
const OUTPUT_NAMES: &str = "target dist build out _build .build _site site public bin obj lib es esm cjs pkg \
    gen generated __generated__ vendor deps venv env .env coverage htmlcov .output .cache cache tmp temp \
    .tmp log logs Pods Carthage storybook-static playwright-report test-results blob-report .terraform \
    .terragrunt-cache cdk.out .serverless .aws-sam .vercel .netlify .yarn .bundle zig-out release debug \
    Release Debug TestResults";
const OUTPUT_EXTENSIONS: &str = "o obj a so dylib dll exe lib class jar war wasm map d log tmp out test prof \
    lcov gcda gcno rlib whl tgz gem nupkg vsix beam hi elc aux toc lock cache";
/// Where git cannot be asked, only these of the names above are beyond doubt.
const MADE_ANYWHERE: &str = "target dist build _build .build out coverage venv vendor .cache cache caches Caches tmp \
    temp .tmp log logs .npm .m2";
const LOCK_FILES: &str = "package-lock.json pnpm-lock.yaml bun.lockb";
/// Outside git, these are build output when they stand beside a manifest.
const CONVENTIONAL_OUTPUT: &str = "target dist build out coverage";
const MANIFESTS: &str =
    "package.json Cargo.toml pyproject.toml setup.py pom.xml build.gradle build.gradle.kts CMakeLists.txt go.mod";
const HOME_CACHES: &str = ".cache .npm .cargo/registry .cargo/git .m2/repository .gradle/caches \
    .yarn/berry/cache .bun/install/cache .local/share/pnpm/store go/pkg .nuget/packages Library/Caches \
    Library/Developer/Xcode/DerivedData";
const SYSTEM_CACHES: &[&str] = &["/var/cache", "/var/lib/apt/lists"];
const TEMP: &[&str] =
    &["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders"];
/// Everything at or below these belongs to the system.
const SYSTEM_TREES: &[&str] = &[
    "/etc",
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/boot",
    "/var/lib",
    "/var/db",
    "/var/spool",
    "/var/backups",
    "/System",
    "/Library",
];
/// These are system directories, and so is what is directly in them.
const SYSTEM_PARENTS: &str = "/var /var/www /opt /srv /home /Users /mnt /media /Volumes /data /Applications";
const SYSTEM_TOPS: &str = "/ /root /dev /proc /sys /run /nix /snap /private";
/// Whoever writes to these gets in, gets more rights, or is started again and again.
const ACCESS_NAMES: &str = "authorized_keys authorized_keys2 .rhosts .shosts LaunchAgents LaunchDaemons";
const ACCESS_IN_ETC: &str = "sudoers sudoers.d doas.conf passwd shadow group pam.d ld.so.preload crontab cron.d \
    cron.hourly cron.daily cron.weekly cron.monthly rc.local ssh polkit-1";

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|name| name.to_str()).unwrap_or_default()
}

fn under_any(directories: &[&str], path: &Path) -> bool {
    directories.iter().any(|directory| is_within(path, directory))
}

pub fn has_cache_name(path: &Path) -> bool {
    listed(CACHE_NAMES, name(path)) || listed(CACHE_EXTENSIONS, extension(path))
}

/// Tools mark their own directories: <https://bford.info/cachedir/>, and Python's virtual environments.
pub fn is_cache_directory(path: &Path) -> bool {
    ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"].iter().any(|mark| path.join(mark).exists())
        && !path.join(".git").exists()
        && !path.join("CMakeLists.txt").exists()
}

pub fn has_output_name(directory: &Path) -> bool {
    let name = name(directory);
    listed(OUTPUT_NAMES, name)
        || ["cmake-build-", "build-", "dist-", "bazel-"].iter().any(|start| name.starts_with(start))
}

/// Whether a file that git ignores was made by a build.
pub fn is_output_file(path: &Path) -> bool {
    let is_compiled = |from: &str| path.with_extension("").with_extension(from).exists();
    let is_made = listed(OUTPUT_EXTENSIONS, extension(path))
        || listed(LOCK_FILES, name(path))
        || name(path).starts_with("coverage.")
        || (listed("js ts css", extension(path))
            && ["ts", "tsx", "scss"]
                .iter()
                .any(|from| !name(path).ends_with(&format!(".{from}")) && is_compiled(from)))
        || (is_executable(path) && extension(path).is_empty())
        || (is_executable(path) && !super::files::head(path, 2).starts_with(b"#!"));
    is_made && !super::has_secret_name(path)
}

pub fn is_conventional_output(directory: &Path) -> bool {
    listed(CONVENTIONAL_OUTPUT, name(directory))
        && MANIFESTS.split_ascii_whitespace().any(|manifest| directory.with_file_name(manifest).exists())
}

/// On macOS, `/etc`, `/var` and `/tmp` are links into `/private`.
fn public_name(path: &Path) -> &Path {
    match path.as_os_str().as_bytes().strip_prefix(b"/private") {
        Some(inside @ [b'/', _, ..]) => Path::new(OsStr::from_bytes(inside)),
        _ => path,
    }
}

/// Whether the name alone says that a path is scratch, a cache or build output, on any machine.
pub fn has_disposable_name(path: &Path) -> bool {
    let is_made = |above: &Path| {
        has_cache_name(above) || listed(MADE_ANYWHERE, name(above)) || listed("log tmp", extension(above))
    };
    under_any(TEMP, path) || under_any(SYSTEM_CACHES, path) || path.ancestors().any(is_made)
}

/// Whether the name alone says that a file decides who may get into a machine, or what it starts by itself.
pub fn controls_access(path: &Path) -> bool {
    let path = public_name(path);
    let in_etc = path.to_str().and_then(|path| path.strip_prefix("/etc/")?.split('/').next());
    let is_installed = || ancestors(path).any(|above| listed(".ssh Library", name(above)));
    in_etc.is_some_and(|name| listed(ACCESS_IN_ETC, name))
        || is_within(path, "/var/spool/cron")
        || (ancestors(path).take(2).any(|above| listed(ACCESS_NAMES, name(above))) && is_installed())
}

/// Whether the name alone makes `path` a system directory, on any machine.
pub fn is_system_path(path: &Path) -> bool {
    let path = public_name(path);
    let is_one_of = |list, path: &Path| path.to_str().is_some_and(|path| listed(list, path));
    let is_system = under_any(SYSTEM_TREES, path)
        || is_one_of(SYSTEM_TOPS, path)
        || path.ancestors().take(2).any(|path| is_one_of(SYSTEM_PARENTS, path));
    is_system && !under_any(TEMP, path) && !under_any(SYSTEM_CACHES, path) && !path.ancestors().any(has_cache_name)
}

impl Workspace {
    fn temp_directories(&self) -> &[PathBuf] {
        self.temp.get_or_init(|| {
            let own = absolute_variable("TMPDIR").map(|path| self.real(&path)).filter(|path| path.parent().is_some());
            TEMP.iter().map(PathBuf::from).chain(own.filter(|path| path != self.home())).collect()
        })
    }

    /// The home and the project, which are precious even inside a temp directory.
    pub(super) fn kept_places(&self) -> impl Iterator<Item = &Path> {
        [self.project(), self.home()]
            .into_iter()
            .filter(|place| !self.temp_directories().iter().any(|temp| temp == place))
    }

    /// Whether `path` is in a temp or cache directory, with no home or project between the two.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let caches = self.caches.get_or_init(|| {
            let in_home = HOME_CACHES.split_ascii_whitespace().map(|cache| self.home().join(cache));
            in_home.chain(SYSTEM_CACHES.iter().map(PathBuf::from)).chain([self.dirs.cache.clone()]).collect()
        });
        let places = self.temp_directories().iter().chain(caches);
        places
            .filter(|scratch| is_within(path, scratch))
            .any(|scratch| !self.kept_places().any(|kept| is_within(kept, scratch) && is_within(path, kept)))
    }

    /// Whether `path` is where deleting it would raise no question: among scratch files or build output.
    pub fn looks_disposable(&self, path: &Path) -> bool {
        let top = self.top_level(path);
        let mut inside = path.ancestors().take_while(|above| *above != top || *above == path);
        self.is_scratch(path) || inside.any(|above| has_cache_name(above) || has_output_name(above))
    }

    /// Whether `path` is one of this machine's system directories. A project may live in one, as in `/usr/src/app`.
    pub fn is_system(&self, path: &Path) -> bool {
        is_system_path(path)
            && !self
                .kept_places()
                .any(|kept| !listed("/ /etc /usr /var", &kept.to_string_lossy()) && is_within(path, kept))
    }
}
