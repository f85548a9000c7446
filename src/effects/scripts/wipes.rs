//! Calls of ORMs and drivers that empty a table or a database.

/// As they are written without spaces.
const WIPES: [&str; 19] = [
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
        WIPES.into_iter().find(|call| line.split_once(call).is_some_and(|(before, _)| !before.contains(".where(")))
    })
}
