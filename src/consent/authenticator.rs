//! The second factor: time-based codes (RFC 6238), and recovery codes that work once.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use totp_rs::{Builder, Secret, Totp};

use crate::store::{Durability, Fault, Store};
use crate::{digest, text};

const RECORD: &str = "private/authenticator";
const RECOVERY_CODES: usize = 8;
/// Wrong codes before the first wait. Each one after that doubles it, up to about an hour.
const FREE_TRIES: u32 = 3;
const FIRST_WAIT: TimeDelta = TimeDelta::seconds(30);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Factor {
    secret: [u8; 20],
    /// The time step of the last code accepted. No code from that step or before works again.
    last_step: u64,
    /// Digests of the recovery codes that are left.
    recovery: Vec<String>,
    failures: u32,
    failed_at: Option<DateTime<Utc>>,
    pub enrolled_at: DateTime<Utc>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("That code is wrong, or has been used. Wait for the next one, or give a recovery code.")]
    Wrong,
    #[error("Too many wrong codes. Try again in {}.", text::duration(*.0))]
    Throttled(TimeDelta),
}

fn random<const N: usize>() -> anyhow::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| anyhow::anyhow!("no random numbers: {error}"))
}

impl Factor {
    /// A new factor, and its recovery codes.
    pub fn generate() -> anyhow::Result<(Self, Vec<String>)> {
        let codes = (0..RECOVERY_CODES).map(|_| random::<10>().map(hex::encode)).collect::<Result<Vec<_>, _>>()?;
        let factor = Self { recovery: codes.iter().map(digest::of).collect(), ..Self::with_secret(random()?) };
        Ok((
            factor,
            codes.iter().map(|code| [&code[..5], &code[5..10], &code[10..15], &code[15..]].join("-")).collect(),
        ))
    }

    fn with_secret(secret: [u8; 20]) -> Self {
        Self { secret, last_step: 0, recovery: Vec::new(), failures: 0, failed_at: None, enrolled_at: Utc::now() }
    }

    pub fn secret(&self) -> String {
        Secret::from(self.secret).to_base32()
    }

    /// The label names the machine, since each one has a secret of its own.
    pub fn uri(&self, machine: &str) -> String {
        let account = machine.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        format!("otpauth://totp/allowit:{account}?secret={}&issuer=allowit", self.secret())
    }

    pub fn recovery_codes_left(&self) -> usize {
        self.recovery.len()
    }

    fn totp(&self) -> Totp {
        Builder::new().with_secret(self.secret).with_skew(1).build_noncompliant()
    }

    /// Checks a code, and uses it up.
    pub fn check(&mut self, code: &str, now: DateTime<Utc>) -> Result<(), Rejection> {
        let wait = self.failures.checked_sub(FREE_TRIES).map(|extra| FIRST_WAIT * (1 << extra.min(7)));
        if let Some(left) =
            wait.zip(self.failed_at).map(|(wait, at)| at + wait - now).filter(|left| *left > TimeDelta::zero())
        {
            return Err(Rejection::Throttled(left));
        }
        let code = code.replace([' ', '-'], "").to_lowercase();
        let step = self.totp().check(&code, now.timestamp().unsigned_abs()).filter(|step| *step > self.last_step);
        let recovered = self.recovery.extract_if(.., |stored| *stored == digest::of(&code)).count() > 0;
        if step.is_none() && !recovered {
            (self.failures, self.failed_at) = (self.failures.saturating_add(1), Some(now));
            return Err(Rejection::Wrong);
        }
        (self.last_step, self.failures) = (step.unwrap_or(self.last_step), 0);
        Ok(())
    }
}

/// The enrolled factor. Damaged state is an error: it must never read as "not enrolled".
pub fn enrolled(store: &Store) -> anyhow::Result<Option<Factor>> {
    store.read(RECORD).map_err(|fault| match fault {
        Fault::Damaged(_) => {
            anyhow::anyhow!("{fault}. Delete that file yourself, then run `allowit authenticator init`")
        }
        fault => fault.into(),
    })
}

/// Checks a code against the enrolled factor. Nothing is answered until the try is on disk.
pub fn verify(store: &Store, code: &str) -> anyhow::Result<Result<(), Rejection>> {
    store.locked("authenticator", || {
        let mut factor = enrolled(store)?.ok_or_else(|| anyhow::anyhow!("no authenticator is enrolled"))?;
        let result = factor.check(code, Utc::now());
        store.write(RECORD, &factor, Durability::OnDisk)?;
        Ok(result)
    })
}

pub fn replace(store: &Store, factor: Option<&Factor>) -> Result<(), Fault> {
    store.locked("authenticator", || {
        factor.map_or_else(|| store.remove(RECORD), |factor| store.write(RECORD, factor, Durability::OnDisk))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> DateTime<Utc> {
        DateTime::from_timestamp(seconds, 0).unwrap()
    }

    fn factor() -> Factor {
        Factor::with_secret(*b"12345678901234567890")
    }

    /// RFC 6238, appendix B, SHA-1, cut to six digits.
    #[test]
    fn the_rfc_vectors_are_accepted_once_each() {
        let mut factor = factor();
        for (time, code) in [
            (59, "287082"),
            (1_111_111_109, "081804"),
            (1_111_111_111, "050471"),
            (1_234_567_890, "005924"),
            (2_000_000_000, "279037"),
            (20_000_000_000, "353130"),
        ] {
            assert_eq!(factor.check(code, at(time)), Ok(()));
            assert_eq!(factor.check(code, at(time)), Err(Rejection::Wrong));
        }
    }

    #[test]
    fn the_label_names_the_machine() {
        assert!(factor().uri("build 7?").starts_with("otpauth://totp/allowit:build-7-?secret=GEZD"));
    }

    #[test]
    fn after_three_wrong_codes_even_the_right_one_must_wait() {
        let mut factor = factor();
        for _ in 0..3 {
            assert_eq!(factor.check("000000", at(40)), Err(Rejection::Wrong));
        }
        assert_eq!(factor.check("287082", at(59)), Err(Rejection::Throttled(TimeDelta::seconds(11))));
        assert_eq!(factor.check("287 082", at(71)), Ok(()));
    }
}
