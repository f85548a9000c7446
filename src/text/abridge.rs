//! Making a long text fit: what is cut is counted, and what is needed stays.

use std::borrow::Cow;

/// What a line break costs in characters, since it takes a row of the screen however short the line is.
const LINE_COST: usize = 60;
/// No piece is cut to less.
const SHORTEST: usize = 120;

pub struct Piece {
    pub text: String,
    pub is_needed: bool,
}

fn weight(c: char) -> usize {
    if c == '\n' { LINE_COST } else { 1 }
}

fn cost(text: &str) -> usize {
    text.chars().map(weight).sum()
}

fn left_out(characters: usize) -> String {
    format!("… ({characters} more characters) …")
}

/// The start and the end of `text`, which together cost about `most`.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    fn half(characters: impl Iterator<Item = char>, mut left: usize) -> usize {
        let fitting = characters.take_while(|&c| left.checked_sub(weight(c)).map(|rest| left = rest).is_some());
        fitting.map(char::len_utf8).sum()
    }
    let (head, tail) = (half(text.chars(), most / 2), text.len() - half(text.chars().rev(), most / 2));
    if head + left_out(0).len() >= tail {
        return text.into();
    }
    format!("{}{}{}", &text[..head], left_out(text[head..tail].chars().count()), &text[tail..]).into()
}

/// The pieces, joined. If they cost more than `most`, the needed ones come first, and then the others from the start.
pub fn abridged(pieces: &[Piece], most: usize) -> String {
    if pieces.iter().map(|piece| cost(&piece.text)).sum::<usize>() <= most {
        return pieces.iter().map(|piece| piece.text.as_str()).collect();
    }
    let (needed, others): (Vec<_>, Vec<_>) = (0..pieces.len()).partition(|&number| pieces[number].is_needed);
    let share = (most / needed.len().max(1)).max(SHORTEST);
    let (mut shown, mut left) = (vec![None; pieces.len()], most);
    for number in needed.into_iter().chain(others) {
        if left < SHORTEST / 2 {
            break;
        }
        let text = shortened(&pieces[number].text, share.min(left).max(SHORTEST));
        left = left.saturating_sub(cost(&text));
        shown[number] = Some(text);
    }
    let (mut out, mut skipped) = (String::new(), 0);
    for (piece, text) in pieces.iter().zip(shown) {
        match text {
            Some(text) if skipped > 0 => out.extend([&*left_out(std::mem::take(&mut skipped)), " ", &text]),
            Some(text) => out += &text,
            None => skipped += piece.text.chars().count(),
        }
    }
    if skipped > 0 { out + &left_out(skipped) } else { out }
}
