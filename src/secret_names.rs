//! Which names of variables, options and fields say that their value is a secret.

use std::borrow::Cow;

use crate::text::{listed, name_parts};

/// A part that ends so is a secret's, as in `PGPASSWORD` and `_authToken`.
const ENDINGS: &[&str] =
    &["password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "privatekey", "sshpass"];
/// These count only as the last part: `DB_PW`, but not `PASS_RATE`.
const LAST_PARTS: &str = "pass pw pwd auth authorization cookie signature sig credential credentials creds pat otp";
/// A name that ends so says where a secret is or what it is called, as in `--secret-id`.
const ABOUT: &str = "id ids name names file path dir arn type url uri ref env stdin fd command cmd length size ttl \
    count limit policy prefix version manager engine store endpoint header region scope expiry timeout format";
/// A name that starts so is a switch or a cursor, as in `--no-password` and `--next-token`.
const SWITCHES: &str = "no ask with skip use prompt show print delete force generate reset rotate next page max \
    starting continuation";
/// Keys that are names, not secrets.
const PLAIN_KEYS: &str = "s3 object file cache partition sort primary foreign public pub tag redis row hash range \
    project issue config routing state item bucket source dest target kms lock message shard label ssh host";

pub fn names_a_secret(name: &str) -> bool {
    let parts: Vec<_> = name_parts(name).collect();
    let (Some(first), Some(last)) = (parts.first(), parts.last()) else { return false };
    if listed(ABOUT, last) || listed(SWITCHES, first) || listed("PWD GOOGLE_APPLICATION_CREDENTIALS", name) {
        return false;
    }
    let is_telling = |part: &Cow<str>| ENDINGS.iter().any(|ending| part.ends_with(ending));
    let is_key = |pair: &[Cow<str>]| pair[1] == "key" && !listed(PLAIN_KEYS, &pair[0]);
    parts.iter().any(is_telling) || listed(LAST_PARTS, last) || parts.rchunks_exact(2).take(1).any(is_key)
}
