//! What a name says of the thing that it names: production, a stage before it, or a throwaway.

use crate::text::{has_part, listed, name_parts};

const PRODUCTION: &str = "prod production prd";
/// These mean production only as a whole name: `live`, but not `live-reload`.
const WHOLLY_PRODUCTION: &str = "live mainnet";
const BEFORE_PRODUCTION: &str = "staging stage stg dev development preview preprod nonprod qa uat sandbox beta demo";
/// With one of these, a name is of something that only resembles production.
const RESEMBLING: &str = "non pre not like copy clone mirror";
/// These count at either end of a name: `shop_test`, but not `ab-test-results`.
const TESTS: &str = "test tests testing testdb unittest pytest";
const TEMPORARY: &str = "tmp temp scratch throwaway ephemeral disposable";
const LOCAL_STAND_INS: &str = "e2e emulator localstack awslocal tflocal minikube k3d testpypi verdaccio azurite";
const LOCAL_CLUSTERS: &str = "kind docker-desktop rancher-desktop orbstack colima";
/// Parts that say what kind of thing a name is for, and so may stand beyond its mark.
const KINDS: &str = "db database url uri yml yaml json toml env tfvars sqlite sqlite3 compose docker rg ns";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Throwaway,
    Staging,
    Production,
}

impl Stage {
    /// Of an address or a path, each piece is a name, and the most serious counts. Free text names nothing.
    pub fn of(text: &str) -> Option<Self> {
        if text.len() > 512 {
            return None;
        }
        // A connection string, such as `host=db-prod user=test`, has more in it than the target's name.
        if text.contains(char::is_whitespace) {
            let values: Option<Vec<_>> = text.split_whitespace().map(|pair| Some(pair.split_once('=')?.1)).collect();
            return values?.into_iter().filter_map(Self::of).find(|stage| *stage == Self::Production);
        }
        // Neither the login in an address nor a temp directory says what is there.
        let text = text.split_once("://").map_or(text, |(_, rest)| rest.rsplit('@').next().unwrap_or(rest));
        let text = if text.starts_with('/') { text.rsplit('/').next().unwrap_or(text) } else { text };
        text.split(['/', ':', '=', ',', '@', '?', '&', ';']).filter_map(Self::of_name).max()
    }

    fn of_name(name: &str) -> Option<Self> {
        let mut parts = name_parts(name);
        for part in parts.iter_mut().filter(|part| !listed(LOCAL_STAND_INS, part)) {
            part.truncate(part.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        }
        parts.retain(|part| !part.is_empty() && !listed(KINDS, part));
        let has = |list: &str| parts.iter().any(|part| listed(list, part));
        let is_test = [parts.first(), parts.last()].into_iter().flatten().any(|part| listed(TESTS, part));
        let is_lesser = has(BEFORE_PRODUCTION) || has(RESEMBLING);
        if (has(PRODUCTION) && !is_lesser) || listed(WHOLLY_PRODUCTION, name.trim_start_matches('-')) {
            Some(Self::Production)
        } else if is_test || has(TEMPORARY) || has(LOCAL_STAND_INS) || is_local_cluster(name) {
            Some(Self::Throwaway)
        } else {
            (has(BEFORE_PRODUCTION) || has(PRODUCTION)).then_some(Self::Staging)
        }
    }

    /// A table called `test_results` holds real data. One called `tmp_import` does not.
    pub fn is_temporary(name: &str) -> bool {
        has_part(name, TEMPORARY)
    }
}

fn is_local_cluster(name: &str) -> bool {
    listed(LOCAL_CLUSTERS, name) || name.starts_with("kind-")
}

/// The host in `https://user@host:1/path`, `host:1/path` or `user@host`.
pub fn host_of(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    host.strip_prefix('[').map_or(host.split(':').next(), |host| host.split(']').next()).unwrap_or_default()
}

pub fn is_local(address: &str) -> bool {
    let host = host_of(address);
    address.starts_with(':')
        || listed("localhost 0.0.0.0 ::1 host.docker.internal", host)
        || host.parse().is_ok_and(|ip: std::net::Ipv4Addr| ip.is_loopback())
        || [".localhost", ".test"].iter().any(|end| host.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::Stage::{self, Production, Staging, Throwaway};

    #[test]
    fn a_mark_is_a_whole_part_of_a_name_and_the_most_serious_counts() {
        for (names, stage) in [
            ("shop-prod ShopProdStack --prod prod01 s3://prod/tmp live PROD_DATABASE_URL", Some(Production)),
            ("non-prod preprod prod-copy shop-staging", Some(Staging)),
            ("shop_test test-123 compose.test.yml kind-dev TEST_DATABASE_URL redis://h/e2e", Some(Throwaway)),
            ("product-pages live-reload ab-test-results contest /tmp/orders localhost mysql://test:test@db/a", None),
        ] {
            for name in names.split(' ') {
                assert_eq!(Stage::of(name), stage, "{name}");
            }
        }
    }
}
