//! Takes tokens and passwords out of text that is about to be stored or shown.
//!
//! It scans by hand because compiling regexes would cost more than the rest of a refusal. A match never runs past a
//! shell operator or expansion, so nothing that could run is hidden from the person who approves.

use super::listed;

const MASK: &str = "[redacted]";
const TOKEN_PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_live_ sk_test_ rk_live_ xoxb- \
    xoxp- xoxa- xapp- AKIA ASIA AIza ya29. npm_ pypi- hf_ dop_v1_ shpat_ SG. hvs. eyJ allowit_";
const SECRET_NAMES: &str = "password passwd passphrase secret token apikey api_key api-key access_key access-key \
    private_key private-key credential authorization cookie signature";
const SECRET_ENDINGS: &str = "_key -key _pass -pass _pwd _auth -auth _pat";
/// Programs whose short option takes a password.
const PASSWORD_OPTIONS: [(&str, &str); 3] = [
    ("mysql mysqldump mysqladmin mariadb mongosh mongo sshpass login twine publish", "-p"),
    ("redis-cli valkey-cli", "-a"),
    ("sqlcmd", "-P"),
];

fn ends_value(c: char) -> bool {
    c.is_whitespace() || "\"'`$;&|<>(){},\\".contains(c)
}

pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.split_ascii_whitespace().any(|secret| name.contains(secret))
        || SECRET_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
        || listed("pass pwd key auth sig", &name)
}

pub fn redact(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut rest, mut previous, mut password_option) = (text, "", "");
    while let Some(start) = rest.find(|c| !ends_value(c)) {
        let (gap, tail) = rest.split_at(start);
        let (mut word, mut after) = tail.split_at(tail.find(ends_value).unwrap_or(tail.len()));
        out.push_str(gap);
        let follows = gap.chars().all(|c| " \t\"'\\".contains(c));
        let is_introduced = follows && introduces_secret(previous, gap, password_option);
        if is_introduced && !is_introduction(word) {
            // A quoted password may hold spaces.
            let quote = gap.chars().last().filter(|c| matches!(c, '\'' | '"'));
            let end = tail.find(|c| ends_value(c) && c != ' ').filter(|&end| tail[end..].chars().next() == quote);
            (word, after) = end.map_or((word, after), |end| tail.split_at(end));
            out.push_str(MASK);
        } else if word == "-----BEGIN" {
            let end = tail.find(|c| ends_value(c) && !c.is_whitespace() && c != '\\').unwrap_or(tail.len());
            after = &tail[tail[..end].find("-----END").unwrap_or(end)..];
            out.push_str(MASK);
        } else {
            out.push_str(&inside_word(word, previous, password_option));
        }
        if let Some((_, option)) = PASSWORD_OPTIONS.iter().find(|(programs, _)| listed(programs, word)) {
            password_option = option;
        }
        // In `"name": "value"` the colon stands alone, and in a header a scheme may come first.
        previous = if (matches!(word, ":" | "=") && names_a_secret(previous))
            || (is_introduced && is_introduction(word) && !word.starts_with('-'))
        {
            "secret="
        } else {
            word
        };
        rest = after;
    }
    out + rest
}

fn is_introduction(word: &str) -> bool {
    (word.starts_with('-') && !word.starts_with("---")) || listed(": = bearer basic token", &word.to_ascii_lowercase())
}

fn introduces_secret(word: &str, gap: &str, password_option: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    let is_label = word.ends_with(['=', ':']) || (word.starts_with("--") && !word.contains('='));
    (is_label && names_a_secret(word.trim_end_matches(['=', ':'])))
        || (!word.is_empty() && word == password_option)
        || listed("bearer _authtoken aws_secret_access_key", &lower)
        || (listed("password by", &lower) && gap.contains('\''))
}

fn inside_word(word: &str, previous: &str, password_option: &str) -> String {
    if !password_option.is_empty() && word.len() > 2 && word.starts_with(password_option) {
        return format!("{password_option}{MASK}");
    }
    if let Some((scheme, address)) = word.split_once("://")
        && let Some((user, host)) = address.rsplit_once('@')
        && let Some((name, _)) = user.split_once(':').filter(|(name, _)| !name.contains('/'))
    {
        return format!("{}://{}:{MASK}@{}", tokens(scheme), tokens(name), tokens(host));
    }
    if let Some((user, _)) = word.split_once(':').filter(|_| listed("-u --user -a", previous)) {
        return format!("{user}:{MASK}");
    }
    let mut start = 0;
    for (at, sign) in word.match_indices(['=', ':', '?', '/']) {
        let name = &word[start..at];
        if at + 1 < word.len() && (sign == "=" || (sign == ":" && name.len() > 4)) && names_a_secret(name) {
            return format!("{}{MASK}", tokens(&word[..=at]));
        }
        start = at + 1;
    }
    tokens(word)
}

/// Masks runs that have the shape of a well-known token.
fn tokens(word: &str) -> String {
    let separates = |c: char| !(c.is_ascii_alphanumeric() || "_-.".contains(c));
    let mask = |piece: &str| {
        let run = piece.trim_end_matches(separates);
        let is_token = run.len() >= 20
            && run.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
            && TOKEN_PREFIXES.split_ascii_whitespace().any(|prefix| run.starts_with(prefix));
        if is_token { format!("{MASK}{}", &piece[run.len()..]) } else { piece.to_owned() }
    };
    word.split_inclusive(separates).map(mask).collect()
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_are_masked_in_every_usual_place() {
        let token = format!("ghp_{}", "hunter2".repeat(5));
        for text in [
            "PGPASSWORD=hunter2 psql",
            "API_KEY='a hunter2' make",
            "deploy --token hunter2",
            "deploy --api-key=hunter2",
            "psql postgres://app:hunter2@db/app",
            "curl -H 'Authorization: Bearer hunter2' -u me:hunter2 https://x/?a=1&access_token=hunter2",
            "curl -H 'X-Api-Key: hunter2' -d '{\"password\": \"hunter2\"}'",
            "mysql -uroot -phunter2 -e \"CREATE USER a IDENTIFIED BY 'hunter2'\"",
            "curl -H 'Authorization: token hunter2'",
            "twine upload -u __token__ -p hunter2",
            "redis-cli -a hunter2 flushall",
            "echo '-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----'",
            &format!("git push https://{token}@example.com/a.git"),
        ] {
            assert!(!redact(text).contains("hunter2"), "{}", redact(text));
        }
    }

    #[test]
    fn ordinary_text_and_anything_that_runs_stay_visible() {
        for text in [
            "rm -rf src/token.rs secrets/a",
            "mkdir -p a",
            "the token is revoked",
            "git push origin a:b",
            "TOKEN=$(rm -rf src) make",
        ] {
            assert_eq!(redact(text), text);
        }
        assert_eq!(redact("TOKEN=x;rm -rf src"), "TOKEN=[redacted];rm -rf src");
    }
}
