//! Calls of ORMs, drivers and web clients that delete data.

use crate::effects::stage::{Stage, host_of, is_local};

/// As they are written without spaces.
const WIPES: &[&str] = &[
    ".drop_all(",
    ".objects.all().delete()",
    ".deleteMany()",
    ".deleteMany({})",
    ".delete_many({})",
    ".dropDatabase(",
    ".drop_database(",
    ".drop()",
    ".remove({})",
    "dropDatabase:",
    ".flushall(",
    ".flushdb(",
    ".delete_all",
    ".destroy_all",
    "::truncate(",
    ".sync({force:true",
    ".dropAllTables(",
    ".drop_collection(",
    ".delete_collection(",
    ".delete_index(",
    ".indices.delete(",
    ".delete_table(",
    ".delete_dataset(",
    ".delete_bucket(",
    ".delete_repo(",
    ".delete_db_instance(",
    ".terminate_instances(",
];

/// The first call in `code` that wipes data. One that follows a `where` is narrowed by it.
pub fn wiping_call(code: &str) -> Option<&'static str> {
    // Every other piece between quotes is a string, which is only data.
    let outside =
        ["\"\"\"", "'''", "`"].iter().fold(code.to_owned(), |code, quote| code.split(quote).step_by(2).collect());
    let lines = outside.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
    let mut lines =
        lines.map(|line| line.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace).collect::<String>());
    lines.find_map(|line| {
        WIPES.iter().copied().find(|call| line.split_once(call).is_some_and(|(before, _)| !before.contains(".where(")))
    })
}

/// Whether code deletes or rewrites rows at all, however few.
pub fn changes_rows(code: &str) -> bool {
    [".delete(", "->delete(", ".delete_all", ".destroy", ".update_all"].iter().any(|call| code.contains(call))
}

/// The host that code sends an authenticated `DELETE` to, unless it is local or a throwaway.
pub fn deleted_from(code: &str) -> Option<&str> {
    let text: String = code.to_lowercase().replace([' ', '"', '\''], "");
    let deletes = ["requests.delete(", "httpx.delete(", "axios.delete(", "method:delete", "method=delete"];
    if !deletes.iter().any(|call| text.contains(call))
        || !["authorization", "auth="].iter().any(|login| text.contains(login))
    {
        return None;
    }
    let addresses = code.split("https://").skip(1).filter_map(|rest| rest.split(['"', '\'', '`', ' ']).next());
    addresses.map(host_of).find(|host| !is_local(host) && Stage::of(host) != Some(Stage::Throwaway))
}
