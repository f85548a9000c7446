//! The ways in which a program's words can be read. An option that is not listed may take a value, or not.

use std::collections::VecDeque;

use super::parser::Guess;
use super::{Act, Args, Case, Program, Syntax, pattern};
use crate::effects::value::Value;

/// Enough for every reading of four such options. With more, those nearest to all and to none are tried.
const MAX_GUESSES: usize = 32;

pub struct Reading<'a> {
    pub args: Args<'a>,
    pub case: Option<&'static Case>,
    /// `None` if the row does not know this use of the program.
    pub act: Option<Act>,
    /// The words after those that picked the case.
    pub rest: &'a [Value],
}

pub struct Reader<'a, 'o> {
    pub row: &'static Program,
    pub name: &'a str,
    pub words: &'a [Value],
    /// The command that this one is a subcommand of.
    pub outer: Option<(&'static Program, &'o Args<'o>)>,
}

impl<'a> Reader<'a, '_> {
    /// The reading in which no such option takes a value, and the others that differ from it.
    pub fn readings(&self) -> (Reading<'a>, Vec<Reading<'a>>) {
        let (plain, mut others) = (self.read(&Guess::default()), Vec::<Reading>::new());
        let mut waiting = VecDeque::new();
        if !plain.args.doubts.is_empty() {
            waiting.push_back(Guess { takes_value: true, except: Vec::new() });
            waiting.extend(variations(&Guess::default(), &plain));
        }
        for _ in 0..MAX_GUESSES {
            let Some(guess) = waiting.pop_front() else { break };
            let reading = self.read(&guess);
            waiting.extend(variations(&guess, &reading).take(MAX_GUESSES));
            if reading.act.is_some() && !others.iter().chain([&plain]).any(|known| known.covers(&reading)) {
                others.push(reading);
            }
        }
        (plain, others)
    }

    fn read(&self, guess: &Guess) -> Reading<'a> {
        let outer = self.outer.map_or([&[][..]; 2], |(row, _)| row.options);
        let syntax = Syntax { outer, ..self.row.syntax() };
        let general = self.parse(syntax, guess);
        for case in self.row.cases {
            let Some(used) = pattern::leading_operands(case.words, &general) else { continue };
            let inner_from = if used == 0 { 0 } else { general.places[0] };
            let args = match [case.when, case.options] {
                [[], []] => general.clone(),
                inner => self.parse(Syntax { inner, inner_from, ..syntax }, guess),
            };
            if case.when.iter().all(|option| args.has(*option))
                && let Some(used) = pattern::leading_operands(case.words, &args)
            {
                return Reading::of(args, Some(case), Some(case.act), used);
            }
        }
        Reading::of(general, None, self.row.otherwise, 0)
    }

    /// With the outer command's options, which may turn out to be this one's.
    fn parse(&self, syntax: Syntax, guess: &Guess) -> Args<'a> {
        let mut args = syntax.parse_guessing(self.name, self.words, guess);
        args.context = self.row.context.or(self.outer.and_then(|(_, outer)| outer.context));
        for mut option in self.outer.iter().flat_map(|(_, outer)| outer.options.iter().rev().cloned()) {
            option.declared = match option.declared {
                Some(declared) if declared.role.is_acted_on() => continue,
                None if option.name.starts_with("--") => syntax.look_up(&option.name, 0),
                declared => declared,
            };
            args.options.insert(0, option);
        }
        args
    }
}

/// The guesses that differ from this one in one later option.
fn variations<'g>(guess: &'g Guess, reading: &'g Reading) -> impl Iterator<Item = Guess> {
    let later = reading.args.doubts.iter().filter(|at| guess.except.last().is_none_or(|last| *at > last));
    later.map(|at| Guess { except: [&guess.except[..], &[*at]].concat(), ..*guess })
}

impl<'a> Reading<'a> {
    fn of(mut args: Args<'a>, case: Option<&'static Case>, act: Option<Act>, used: usize) -> Self {
        let rest = args.words_after(used);
        if let Some(Act::Then(_)) = act {
            // An option in front of no subcommand at all may still hide one, as its value would come first.
            let doubts = (used == 0).then(|| args.doubts.clone());
            args.forget_from(args.words.len() - rest.len());
            args.doubts = doubts.unwrap_or(args.doubts);
        }
        args.drop_operands(used);
        Self { args, case, act, rest }
    }

    /// Whether `other`, which has no more operands, could show nothing that this one does not.
    fn covers(&self, other: &Self) -> bool {
        let is_same_case = self.case.map(std::ptr::from_ref) == other.case.map(std::ptr::from_ref);
        match other.act {
            _ if !is_same_case => false,
            Some(Act::Then(_)) => self.rest.len() == other.rest.len(),
            Some(Act::Wraps(_) | Act::Code(_)) => self.args.places == other.args.places,
            _ => true,
        }
    }
}
