//! Which requests a list holds, and reading one page of it.

use allowit::consent::{RequestId, Status};
use allowit::owner::wire::Page;
use rusqlite::{Connection, params};
use serde::Deserialize;

use crate::database::Encoded;
use crate::records::{Record, SELECT};
use crate::tokens::TokenId;

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 200;
/// A page of large requests ends early.
const MAX_PAGE_BYTES: usize = 2 << 20;
/// So does a search that finds little, since every other call waits for it.
const MAX_SEARCHED_BYTES: usize = 4 << 20;

#[derive(Deserialize)]
pub struct Listing {
    #[serde(default)]
    status: Which,
    search: Option<Words>,
    ids: Option<Ids>,
    limit: Option<usize>,
    cursor: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
#[serde(
    expecting = "status must be open, closed, all, pending, approved, spent, denied, cancelled, replaced or expired"
)]
enum Which {
    #[default]
    Open,
    Closed,
    All,
    #[serde(untagged)]
    Only(Status),
}

/// In lower case.
#[derive(Deserialize)]
#[serde(from = "String")]
struct Words(Vec<String>);

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Ids(Vec<u32>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.to_lowercase().split_whitespace().map(String::from).collect())
    }
}

impl TryFrom<String> for Ids {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.split(',').map(|id| id.parse().map(|RequestId(id)| id)).collect::<Result<_, _>>().map(Self)
    }
}

impl Words {
    /// Whether each is somewhere on the request's card.
    fn are_in(&self, Record { request, connection, decisions, .. }: &Record) -> bool {
        let (id, question) = (request.id.to_string(), &request.question);
        let mut texts = vec![&id, connection, &question.action, &question.resource];
        texts.extend([&question.caller.harness, &question.caller.session, &question.project].into_iter().flatten());
        texts.extend(question.targets.iter().map(|target| &target.subject));
        texts.extend(question.reasons.iter().flat_map(|reason| [&reason.rule, &reason.text]));
        for decision in decisions {
            texts.push(&decision.decided.by);
            texts.extend(&decision.decided.reason);
        }
        let texts: Vec<_> = texts.into_iter().map(|text| text.to_lowercase()).collect();
        self.0.iter().all(|word| texts.iter().any(|text| text.contains(word)))
    }
}

impl Listing {
    fn takes(&self, record: &Record) -> bool {
        let is_other = matches!(self.status, Which::Only(status) if status != record.request.status);
        !is_other && self.search.as_ref().is_none_or(|words| words.are_in(record))
    }

    pub fn page(&self, db: &Connection, only: Option<TokenId>) -> rusqlite::Result<Page<Record>> {
        // Spelt out, so that each case gets its index.
        let whose = if only.is_some() { "requests.token = ?2" } else { "?2 IS NULL" };
        let chosen = if self.ids.is_some() { "requests.id IN (SELECT value FROM json_each(?3))" } else { "?3 IS NULL" };
        let which = match self.status {
            Which::Open | Which::Only(Status::Pending | Status::Approved) => "closed_at IS NULL",
            Which::Closed | Which::Only(_) => "+closed_at IS NOT NULL",
            Which::All => "TRUE",
        };
        let mut query = db.prepare_cached(&format!(
            "{SELECT} WHERE position < ?1 AND {whose} AND {chosen} AND {which} ORDER BY position DESC"
        ))?;
        let ids = self.ids.as_ref().map(|Ids(ids)| Encoded(ids));
        let values = params![self.cursor.unwrap_or(i64::MAX), only.map(|token| token.0), ids];
        let limit = self.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
        let (mut consents, mut taken, mut searched, mut last) = (Vec::new(), 0, 0, None);
        for record in query.query_map(values, Record::read)? {
            if consents.len() == limit || taken >= MAX_PAGE_BYTES || searched >= MAX_SEARCHED_BYTES {
                return Ok(Page { consents, next: last });
            }
            let record = record?;
            (searched, last) = (searched + record.bytes, Some(record.position));
            if self.takes(&record) {
                taken += record.bytes;
                consents.push(record);
            }
        }
        Ok(Page { consents, next: None })
    }
}
