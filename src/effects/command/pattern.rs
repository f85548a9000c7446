//! Matching leading operands against globs. The catalogue and policies share this.

use super::Args;
use crate::text::wildcard;

/// How an operand stands to one word of a pattern.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub matches: bool,
    /// It may be no operand at all, but an option's value.
    pub may_be_skipped: bool,
}

/// If a case's words match, how many operands they account for.
pub fn leading_operands(pattern: &str, args: &Args) -> Option<usize> {
    let fit =
        |number: usize, _, word: &str| Fit { matches: wildcard(word, &args.operands()[number]), ..Fit::default() };
    match_operands(pattern.split_ascii_whitespace(), args.operands().len(), fit)
}

/// Goes through `count` operands once, with a bit for each place in the pattern that they may have reached.
/// `fit` is given an operand's number, a place, and the word there.
pub fn match_operands<'p>(
    pattern: impl Iterator<Item = &'p str> + Clone,
    count: usize,
    fit: impl Fn(usize, usize, &str) -> Fit,
) -> Option<usize> {
    let end = 1_u64 << pattern.clone().count();
    // `**` stands for any operands, or for none.
    let skipping = |mut places: u64| {
        for (at, word) in pattern.clone().enumerate() {
            places |= (u64::from(word == "**") & (places >> at)) << (at + 1);
        }
        places
    };
    let mut places = skipping(1);
    for number in 0..count {
        if places == 0 || places & end != 0 {
            return (places != 0).then_some(number);
        }
        let mut next = 0;
        for (at, word) in pattern.clone().enumerate().filter(|(at, _)| places >> at & 1 == 1) {
            let fit = if word == "**" { Fit { matches: false, may_be_skipped: true } } else { fit(number, at, word) };
            next |= u64::from(fit.may_be_skipped) << at | u64::from(fit.matches) << (at + 1);
        }
        places = skipping(next);
    }
    (places & end != 0).then_some(count)
}
