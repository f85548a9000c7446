//! The SQLite file, and the one thread that changes it.
//!
//! Jobs that arrive together share a transaction. A second thread flushes it to disk while the next one is under way,
//! and no job is answered before that flush, not even one that only reads.

use std::fs::{DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use chrono::{DateTime, Utc};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ToSql, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use crate::refusal::{Handled, Refusal};

const FILE: &str = "allowit.db";
/// SQLite's write-ahead log. It holds no locks, so a second descriptor does no harm.
const LOG: &str = "allowit.db-wal";
/// A released migration never changes. `user_version` counts those that a database has had.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];
/// Small enough that one batch's answers go out while the next is worked on.
const MAX_BATCH: usize = 32;
/// Emptying the log stalls every call, so under load it may reach 200 MB. This keeps a quiet server's small.
const LOG_EMPTIED_EVERY: Duration = Duration::from_secs(60);

/// Does its work, and gives back why it refused, if it did, and how to answer once its batch is on disk.
type Job = Box<dyn FnOnce(&Connection) -> (Option<String>, Reply) + Send>;
type Reply = Box<dyn FnOnce() + Send>;

pub struct Database(Sender<Job>);

/// A value in a column, as JSON text.
pub struct Encoded<T>(pub T);

pub fn open(data: &Path) -> anyhow::Result<Connection> {
    let path = data.join(FILE);
    let connect = || {
        DirBuilder::new().recursive(true).mode(0o700).create(data)?;
        // Closing a second descriptor of an open database would drop SQLite's locks on it.
        if !path.exists() {
            private_file().create(true).open(&path)?;
        }
        let mut db = Connection::open(&path)?;
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
             PRAGMA cache_size = -32000; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 50000;",
        )?;
        db.set_prepared_statement_cache_capacity(64);
        transact(&mut db, migrate)?;
        anyhow::Ok(db)
    };
    connect().with_context(|| format!("cannot use {}", path.display()))
}

pub fn open_existing(data: &Path) -> anyhow::Result<Connection> {
    ensure!(data.join(FILE).exists(), "there is no database in {}", data.display());
    open(data)
}

fn private_file() -> OpenOptions {
    OpenOptions::new().write(true).mode(0o600).clone()
}

fn migrate(db: &Connection) -> anyhow::Result<()> {
    let had: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let due = MIGRATIONS.get(had as usize..).context("a newer allowit-server wrote it: upgrade this one")?;
    for (migration, version) in due.iter().zip(had + 1..) {
        db.execute_batch(migration)?;
        db.pragma_update(None, "user_version", version)?;
    }
    Ok(())
}

pub fn transact<T>(db: &mut Connection, work: impl FnOnce(&Connection) -> anyhow::Result<T>) -> anyhow::Result<T> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

/// A number that changes when another connection changes the database.
pub fn outside_edition(db: &Connection) -> rusqlite::Result<i64> {
    db.pragma_query_value(None, "data_version", |row| row.get(0))
}

pub fn back_up(data: &Path, to: &Path) -> anyhow::Result<()> {
    let db = open_existing(data)?;
    let copy = private_file().create_new(true).open(to).with_context(|| format!("cannot create {}", to.display()))?;
    db.execute("VACUUM INTO ?", [std::path::absolute(to)?.to_str().context("the file's name is not UTF-8")?])?;
    Ok(copy.sync_all()?)
}

impl Database {
    /// The threads end when this is dropped.
    pub fn start(data: &Path) -> anyhow::Result<(Self, JoinHandle<()>)> {
        let db = open(data)?;
        // At this level a commit is all in the log, and only the log's flush is left out.
        db.pragma_update(None, "synchronous", "NORMAL")?;
        let log = File::open(data.join(LOG))?;
        let (sender, jobs) = mpsc::channel();
        let threads = thread::spawn(move || {
            let (committed, replies) = mpsc::channel();
            thread::scope(|scope| {
                scope.spawn(|| flush(&log, replies));
                write(db, &jobs, committed);
            });
        });
        Ok((Self(sender), threads))
    }

    /// Runs `work` alone, with the time at which its turn came. If it refuses, it has changed nothing.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, DateTime<Utc>) -> Handled<T> + Send + 'static,
    ) -> Handled<T> {
        let (sender, answer) = oneshot::channel();
        // A job that cannot be queued or committed is dropped, and its sender with it.
        let _ = self.0.send(Box::new(|db| {
            let result = work(db, Utc::now());
            (result.as_ref().err().map(|refusal| format!("{refusal:?}")), Box::new(|| drop(sender.send(result))))
        }));
        answer.await.unwrap_or_else(|_| Err(Refusal::Failed(anyhow!("a change could not be stored"))))
    }
}

fn write(mut db: Connection, jobs: &Receiver<Job>, committed: Sender<Vec<Reply>>) {
    let mut emptied = Instant::now();
    while let Ok(first) = jobs.recv() {
        if emptied.elapsed() > LOG_EMPTIED_EVERY {
            // If it fails, the log only grows for longer.
            let _ = db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
            emptied = Instant::now();
        }
        let batch = [first].into_iter().chain(jobs.try_iter()).take(MAX_BATCH);
        match transact(&mut db, |db| batch.map(|job| attempt(db, job)).collect()) {
            Ok(replies) => drop(committed.send(replies)),
            Err(error) => crate::log(format_args!("The database failed: {error:#}")),
        }
    }
}

fn flush(log: &File, committed: Receiver<Vec<Reply>>) {
    while let Ok(mut replies) = committed.recv() {
        replies.extend(committed.try_iter().flatten());
        // After a failed flush the log may have a gap, behind which even flushed changes would be lost.
        if let Err(error) = log.sync_data() {
            crate::log(format_args!("allowit-server: the database cannot be flushed: {error}"));
            std::process::exit(2);
        }
        replies.into_iter().for_each(|reply| reply());
    }
}

/// A savepoint for each job would copy every page that it touches. So a job refuses before it changes anything, and
/// one that fails halfway takes its batch with it.
fn attempt(db: &Connection, job: Job) -> anyhow::Result<Reply> {
    let before = db.total_changes();
    let (failure, reply) = job(db);
    match failure {
        // Some errors make SQLite roll the transaction back by itself.
        Some(failure) if db.total_changes() != before || db.is_autocommit() => bail!(failure),
        _ => Ok(reply),
    }
}

impl<T: Serialize> ToSql for Encoded<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Encoded<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
