//! Brace expansion: `a{b,c}` and `{1..3}`.

use std::borrow::Cow;

use super::{Machine, limits};
use crate::effects::value::HOLE;
use crate::shell::Part;

/// A longer sequence stands for an unknown number.
const MAX_SEQUENCE: u64 = 10_000;

pub enum Piece<'a> {
    Bare(Cow<'a, str>),
    Other(&'a Part),
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Char(char),
    Other(&'a Part),
}

impl<'a> Piece<'a> {
    pub fn of(part: &'a Part) -> Self {
        if let Part::Bare(text) = part { Self::Bare(text.as_str().into()) } else { Self::Other(part) }
    }
}

pub fn expand<'a>(machine: &mut Machine, parts: &'a [Part]) -> Vec<Vec<Piece<'a>>> {
    if !parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
        return vec![parts.iter().map(Piece::of).collect()];
    }
    let tokens = |part: &'a Part| match part {
        Part::Bare(text) => text.chars().map(Token::Char).collect(),
        _ => vec![Token::Other(part)],
    };
    let (mut words, mut waiting) = (Vec::new(), vec![parts.iter().flat_map(tokens).collect::<Vec<_>>()]);
    while let Some(word) = waiting.pop() {
        let Some((open, close, choices)) = first_group(&word) else {
            words.push(pieces(&word));
            continue;
        };
        if words.len() + waiting.len() + choices.len() > limits::BRACE_WORDS {
            machine.give_up(format!("braces that expand to more than {} words", limits::BRACE_WORDS));
        }
        if !machine.spend(choices.len().saturating_mul(1 + (word.len() - (close - open)) / 8) + word.len() / 8) {
            return Vec::new();
        }
        waiting.extend(choices.iter().rev().map(|choice| [&word[..open], choice, &word[close + 1..]].concat()));
    }
    words
}

/// The leftmost braces that expand, and what they expand to.
fn first_group<'a>(word: &[Token<'a>]) -> Option<(usize, usize, Vec<Vec<Token<'a>>>)> {
    let mut opened: Vec<Vec<usize>> = Vec::new();
    let mut found = None;
    for (at, token) in word.iter().enumerate() {
        match token {
            Token::Char('{') => opened.push(vec![at]),
            Token::Char(',') => opened.last_mut().into_iter().for_each(|marks| marks.push(at)),
            Token::Char('}') => {
                let Some(mut marks) = opened.pop() else { continue };
                marks.push(at);
                if marks.len() > 2 || sequence(&word[marks[0] + 1..at], 0).is_some() {
                    found = found.filter(|earlier: &Vec<usize>| earlier[0] < marks[0]).or(Some(marks));
                }
            }
            _ => {}
        }
        if found.is_some() && opened.is_empty() {
            break;
        }
    }
    let marks = found?;
    let (open, close) = (marks[0], *marks.last()?);
    let choices = match marks.len() {
        2 => sequence(&word[open + 1..close], MAX_SEQUENCE)?
            .iter()
            .map(|item| item.chars().map(Token::Char).collect())
            .collect(),
        _ => marks.windows(2).map(|pair| word[pair[0] + 1..pair[1]].to_vec()).collect(),
    };
    Some((open, close, choices))
}

fn sequence(tokens: &[Token], most: u64) -> Option<Vec<String>> {
    let char_of = |token: &Token| if let Token::Char(c) = token { Some(*c) } else { None };
    let text: String = Some(tokens).filter(|tokens| tokens.len() < 64)?.iter().map(char_of).collect::<Option<_>>()?;
    let mut ends = text.split("..");
    let (first, last) = (ends.next()?, ends.next()?);
    let step = ends.next().map_or(Some(1), |step| step.parse::<i32>().ok())?.unsigned_abs().max(1);
    let letter = |end: &str| {
        if let [letter] = *end.as_bytes()
            && letter.is_ascii_alphabetic()
        {
            Some(i32::from(letter))
        } else {
            None
        }
    };
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let count = u64::from(from.abs_diff(to) / step) + 1;
    if count > most {
        return Some(vec![HOLE.into()]);
    }
    let width = if [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0')) {
        first.len().max(last.len())
    } else {
        0
    };
    let item =
        |number: i64| if letters.is_some() { char::from(number as u8).into() } else { format!("{number:0width$}") };
    let stride = i64::from(step) * if from <= to { 1 } else { -1 };
    Some((0..count as i64).map(|index| item(i64::from(from) + index * stride)).collect())
}

fn pieces<'a>(word: &[Token<'a>]) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    for token in word {
        match (token, pieces.last_mut()) {
            (Token::Char(c), Some(Piece::Bare(text))) => text.to_mut().push(*c),
            (Token::Char(c), _) => pieces.push(Piece::Bare(c.to_string().into())),
            (Token::Other(part), _) => pieces.push(Piece::Other(part)),
        }
    }
    pieces
}
