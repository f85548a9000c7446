//! `allowit-server`: keeps agents' requests out of their reach, and lets owners decide them.
//!
//! ```text
//! listener ─ routes ─ access ─▶ consents │ agents │ inbox ─ database ─▶ books (consent::Book) │ records │ tokens
//! ```

mod access;
mod agents;
mod books;
mod claims;
mod consents;
mod database;
mod holds;
mod inbox;
mod input;
mod listener;
mod listing;
mod records;
mod refusal;
mod routes;
mod tokens;
mod webhook;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use allowit::owner::wire::Role;
use allowit::text::{command_line, counted};
use anyhow::Context;
use chrono::{TimeDelta, Utc};
use clap::{Parser, Subcommand};

use access::Doorman;
use database::Database;
use holds::Holds;
use webhook::Webhook;

/// Nearly all that one thread allocates another frees, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SWEPT_EVERY: Duration = Duration::from_secs(60);
const LOOKED_OUT_EVERY: Duration = Duration::from_secs(1);

/// Keeps coding agents' paused calls, for an owner to grant or deny.
#[derive(Parser)]
#[command(name = "allowit-server", version)]
struct Cli {
    /// The directory that holds the database; it is made if need be
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the API and the inbox until SIGTERM or SIGINT
    Serve(Serve),
    /// Manage tokens; a running server sees each change at once
    #[command(subcommand)]
    Token(TokenCommand),
    /// Copy the database to a new file, even while the server runs
    Backup { file: PathBuf },
}

#[derive(clap::Args)]
struct Serve {
    /// The address to listen on, in plain HTTP
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7411")]
    listen: SocketAddr,
    /// How many calls a second each token may make
    #[arg(long, value_name = "CALLS", default_value = "200")]
    rate_limit: NonZeroU32,
    /// How long a closed request is kept
    #[arg(long, value_name = "DURATION", default_value = "90d", value_parser = time_span)]
    keep: TimeDelta,
    #[command(flatten)]
    webhook: webhook::Options,
}

#[derive(Subcommand)]
enum TokenCommand {
    /// Print a new token; only its hash is kept
    Create {
        #[arg(long)]
        role: Role,
        /// The owner or the machine, as decisions and the inbox will name it
        name: String,
    },
    /// List the tokens that work
    List,
    /// Stop a token from working, and cancel its open requests or its unused grants
    Revoke { name: String },
}

/// What every handler shares.
struct Server {
    database: Database,
    doorman: Doorman,
    holds: Holds,
    webhook: Option<Arc<Webhook>>,
}

type App = axum::extract::State<Arc<Server>>;

fn time_span(text: &str) -> anyhow::Result<TimeDelta> {
    Ok(TimeDelta::from_std(humantime::parse_duration(text)?)?)
}

/// A server outlives whatever was reading its log.
fn log(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn main() -> ExitCode {
    let Cli { data, command } = Cli::parse();
    let done = match command {
        Command::Serve(options) => serve(&data, &options),
        Command::Token(command) => token(&data, command),
        Command::Backup { file } => database::back_up(&data, &file),
    };
    done.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        log(format_args!("allowit-server: {error:#}"));
        ExitCode::from(2)
    })
}

fn token(data: &Path, command: TokenCommand) -> anyhow::Result<()> {
    let open = if matches!(command, TokenCommand::Create { .. }) { database::open } else { database::open_existing };
    let printed = database::transact(&mut open(data)?, |db| match command {
        TokenCommand::Create { role, name } => Ok(tokens::create(db, &name, role, Utc::now())? + "\n"),
        TokenCommand::List => Ok(tokens::list(db)?.iter().map(|token| format!("{token}\n")).collect()),
        TokenCommand::Revoke { name } => {
            let cancelled = books::revoke(db, &tokens::revoke(db, &name, Utc::now())?, Utc::now())?;
            Ok(format!("Revoked {name}, and cancelled {}.\n", counted(cancelled, "request")))
        }
    })?;
    Ok(io::stdout().write_all(printed.as_bytes())?)
}

fn serve(data: &Path, options: &Serve) -> anyhow::Result<()> {
    let webhook = Webhook::configured(&options.webhook)?;
    let reader = database::open(data)?;
    let has_owner = tokens::list(&reader)?.iter().any(|token| token.identity.role == Role::Owner);
    let (database, writer) = Database::start(data)?;
    let doorman = Doorman::new(reader, options.rate_limit);
    let server = Arc::new(Server { database, doorman, holds: Holds::new(), webhook });
    // One thread is enough for HTTP: the database's own thread is the limit.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let stop = listener::stop_signal()?;
        let bound = tokio::net::TcpListener::bind(options.listen).await;
        let socket = bound.with_context(|| format!("cannot listen on {}", options.listen))?;
        writeln!(io::stdout(), "Listening on http://{}", socket.local_addr()?)?;
        if !options.listen.ip().is_loopback() {
            log("This is plain HTTP. Let only a proxy that adds TLS reach it.");
        }
        if !has_owner {
            let program = command_line(["allowit-server", "--data", &data.to_string_lossy()]);
            log(format_args!(
                "There is no owner yet. Create a token to sign in with, and one for each machine:\n  \
                 {program} token create --role owner NAME\n  {program} token create --role agent NAME"
            ));
        }
        tokio::spawn(sweep(Arc::clone(&server), options.keep));
        tokio::spawn(look_out(Arc::clone(&server)));
        let stop = async {
            stop.await;
            server.holds.stop();
        };
        listener::serve(socket, routes::router(Arc::clone(&server)), stop).await;
        anyhow::Ok(())
    })?;
    drop(server);
    // A slow webhook is not waited for.
    runtime.shutdown_background();
    writer.join().ok().context("the database's thread failed")
}

/// `token revoke` cancels requests from another process, which cannot wake the agents that wait for them.
async fn look_out(server: Arc<Server>) {
    let mut seen = None;
    loop {
        tokio::time::sleep(LOOKED_OUT_EVERY).await;
        if !server.holds.tidy() {
            continue;
        }
        let edition = server.database.run(|db, _| Ok(database::outside_edition(db)?)).await.ok();
        if std::mem::replace(&mut seen, edition) != edition {
            server.holds.wake_all();
        }
    }
}

/// Prunes in small steps, so that calls are answered in between.
async fn sweep(server: Arc<Server>, keep: TimeDelta) {
    loop {
        server.doorman.forget_idle();
        let pruned = server.database.run(move |db, now| {
            books::expire(db, now)?;
            tokens::prune(db, now)?;
            Ok(now.checked_sub_signed(keep).map(|before| records::prune(db, before)).transpose()?)
        });
        if !matches!(pruned.await, Ok(Some(1..))) {
            tokio::time::sleep(SWEPT_EVERY).await;
        }
    }
}
