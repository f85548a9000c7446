//! The request state machine against a model that is too simple to be wrong.

use std::collections::{BTreeMap, BTreeSet};

use allowit::consent::{Answer, Book, Caller, Decided, Decision, Heard, Hold, Question, RequestId, Status};
use allowit::phrase::Phrase;
use allowit::target::Approver;
use chrono::{DateTime, TimeDelta};

const LIFETIME: i64 = 60;

#[derive(Default)]
struct Model {
    /// The action, its id, and when it expires.
    pending: Option<(u8, u32, i64)>,
    /// For each action, the uses left and when they expire.
    approved: BTreeMap<u8, (u32, i64)>,
}

/// Odd actions need a terminal.
fn question(action: u8) -> Question {
    let caller = Caller { harness: Some("test".into()), session: Some("s".into()), ..Caller::default() };
    let approver = if action % 2 == 1 { Approver::Terminal } else { Approver::Session };
    let [fingerprint, likeness, action, summary, resource] = [(); 5].map(|()| action.to_string());
    Question {
        fingerprint,
        likeness,
        action,
        brief: None,
        summary,
        resource,
        reasons: Vec::new(),
        targets: Vec::new(),
        approver,
        lifetime_seconds: LIFETIME as u32,
        caller,
        project: None,
        hold: None,
    }
}

#[test]
fn a_book_lets_through_exactly_what_the_model_does() {
    let mut spent = 0;
    for seed in 0..300 {
        let (mut random, mut book, mut model, mut now) =
            (fastrand::Rng::with_seed(seed), Book::default(), Model::default(), 1_000_000);
        for step in 0..200 {
            now += [0, 0, 0, 1, 20, 59][random.usize(..6)];
            let at = DateTime::from_timestamp(now, 0).unwrap();
            model.pending.take_if(|(.., expires)| *expires <= now);
            model.approved.retain(|_, (uses, expires)| *uses > 0 && now < *expires);
            match random.u8(..12) {
                0..6 => {
                    let action = random.u8(..3);
                    match (book.ask(question(action), RequestId(step), at), model.approved.get_mut(&action)) {
                        (Answer::Pass(_), Some((uses, _))) => (*uses, spent) = (*uses - 1, spent + 1),
                        (Answer::Paused(pause), None) => {
                            model.pending = model.pending.filter(|(pending, ..)| *pending == action).or(Some((
                                action,
                                step,
                                now + LIFETIME,
                            )));
                            assert_eq!(Some(pause.request.id.0), model.pending.map(|(_, id, _)| id), "seed {seed}");
                        }
                        (answer, _) => panic!("seed {seed}, step {step}: {answer:?}"),
                    }
                }
                6 | 7 => {
                    book.hear(&Phrase::Allow, None, at);
                    model.approved.extend(
                        model
                            .pending
                            .take_if(|(action, ..)| *action % 2 == 0)
                            .map(|(action, ..)| (action, (1, now + LIFETIME))),
                    );
                }
                8 => {
                    book.hear(if random.bool() { &Phrase::Deny(None) } else { &Phrase::Cancel(None) }, None, at);
                    if model.pending.take().is_none() {
                        model.approved.clear();
                    }
                }
                9 | 10 => {
                    let (id, uses) = (
                        model.pending.filter(|_| random.bool()).map_or(random.u32(..=step), |(_, id, _)| id),
                        random.u32(1..3),
                    );
                    let result = book.decide(
                        RequestId(id),
                        Decision::Approve { uses, lasts: TimeDelta::seconds(30) },
                        Decided { by: String::new(), at, reason: None },
                    );
                    let taken = model.pending.take_if(|(_, pending, _)| *pending == id);
                    assert_eq!(result.is_ok(), taken.is_some(), "seed {seed}");
                    model.approved.extend(taken.map(|(action, ..)| (action, (uses, now + 30))));
                }
                _ => {
                    book.end(at);
                    model = Model::default();
                }
            }
            book.take_closed();
            book = serde_json::from_str(&serde_json::to_string(&book).unwrap()).unwrap();
        }
    }
    assert!(spent > 1000);
}

#[test]
fn a_clock_that_is_set_back_stretches_no_approval() {
    let (mut book, now) = (Book::default(), DateTime::from_timestamp(1_000_000, 0).unwrap());
    drop(book.ask(question(0), RequestId(1), now));
    book.hear(&Phrase::Allow, None, now);
    std::assert_matches!(book.clone().ask(question(0), RequestId(2), now), Answer::Pass(_));
    std::assert_matches!(book.ask(question(0), RequestId(2), now - TimeDelta::hours(1)), Answer::Paused(_));
}

#[test]
fn a_session_has_one_slot_and_no_phrase_approves_what_no_refusal_has_shown() {
    let mut approved = 0;
    for seed in 0..200 {
        let (mut random, mut book, mut shown) = (fastrand::Rng::with_seed(seed), Book::default(), BTreeSet::new());
        for step in 0..100 {
            let at = DateTime::from_timestamp(1_000_000 + 5 * i64::from(step), 0).unwrap();
            if random.u8(..3) > 0 {
                let hold = [None, Some(Hold::Over), Some(Hold::Seconds(20))][random.usize(..3)];
                match book.ask(Question { hold, ..question(2 * random.u8(..4)) }, RequestId(step), at) {
                    Answer::Paused(pause) if hold == Some(Hold::Seconds(20)) => {
                        assert_eq!(pause.replaced, None, "seed {seed}");
                        shown.remove(&pause.request.id);
                    }
                    Answer::Paused(pause) => drop(shown.insert(pause.request.id)),
                    Answer::Pass(_) => {}
                }
            } else if let Heard::Decided(requests) = book.hear(&Phrase::Allow, None, at) {
                assert!(requests.iter().all(|request| shown.contains(&request.id)), "seed {seed}");
                approved += 1;
            }
            let in_slot = book.open().filter(|one| one.status == Status::Pending && shown.contains(&one.id));
            assert_eq!(in_slot.collect::<Vec<_>>(), Vec::from_iter(book.pending()), "seed {seed}");
        }
    }
    assert!(approved > 1000);
}
