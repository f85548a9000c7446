//! What a name says of the thing that it names: production, a stage before it, or a throwaway.

use crate::text::{listed, name_parts};

/// These mean production only as a whole name: `live`, but not `live-reload`.
const WHOLLY_PRODUCTION: [&str; 2] = ["live", "mainnet"];
const LOCAL_CLUSTERS: [&str; 5] = ["kind", "docker-desktop", "rancher-desktop", "orbstack", "colima"];

/// What one part of a name says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Production,
    BeforeProduction,
    /// The name is of something that only resembles production.
    Resembling,
    /// It counts at either end of a name: `shop_test`, but not `ab-test-results`.
    Test,
    Temporary,
    LocalStandIn,
    /// It says what kind of thing the name is for, and so may stand beyond a mark.
    Kind,
    Number,
    Nothing,
}

impl Mark {
    fn of(part: &str) -> Self {
        match part.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "" => Self::Number,
            "prod" | "production" | "prd" => Self::Production,
            "staging" | "stage" | "stg" | "dev" | "development" | "preview" | "preprod" | "nonprod" => {
                Self::BeforeProduction
            }
            "qa" | "uat" | "sandbox" | "beta" | "demo" => Self::BeforeProduction,
            "non" | "pre" | "not" | "like" | "copy" | "clone" | "mirror" => Self::Resembling,
            "test" | "tests" | "testing" | "testdb" | "unittest" | "pytest" => Self::Test,
            "tmp" | "temp" | "scratch" | "throwaway" | "ephemeral" | "disposable" => Self::Temporary,
            "e2e" | "emulator" | "localstack" | "awslocal" | "tflocal" | "minikube" | "k3d" => Self::LocalStandIn,
            "testpypi" | "verdaccio" | "azurite" => Self::LocalStandIn,
            "db" | "database" | "url" | "uri" | "yml" | "yaml" | "json" | "toml" | "env" | "tfvars" => Self::Kind,
            "sqlite" | "compose" | "docker" | "rg" | "ns" => Self::Kind,
            _ => Self::Nothing,
        }
    }
}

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
        let marks = name_parts(name).map(|part| Mark::of(&part));
        let marks: Vec<_> = marks.filter(|mark| !matches!(mark, Mark::Kind | Mark::Number)).collect();
        let has = |mark| marks.contains(&mark);
        let is_test = [marks.first(), marks.last()].contains(&Some(&Mark::Test));
        let is_lesser = has(Mark::BeforeProduction) || has(Mark::Resembling);
        if (has(Mark::Production) && !is_lesser) || WHOLLY_PRODUCTION.contains(&name.trim_start_matches('-')) {
            Some(Self::Production)
        } else if is_test || has(Mark::Temporary) || has(Mark::LocalStandIn) || is_local_cluster(name) {
            Some(Self::Throwaway)
        } else {
            (has(Mark::BeforeProduction) || has(Mark::Production)).then_some(Self::Staging)
        }
    }

    /// A table called `test_results` holds real data. One called `tmp_import` does not.
    pub fn is_temporary(name: &str) -> bool {
        name_parts(name).any(|part| Mark::of(&part) == Mark::Temporary)
    }
}

fn is_local_cluster(name: &str) -> bool {
    LOCAL_CLUSTERS.contains(&name) || name.starts_with("kind-")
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
