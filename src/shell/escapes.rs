//! Backslash escapes, as `$'…'` and `printf` read them.

pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        rest = &escape[decode(escape, &mut bytes)..];
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy_owned(bytes)
}

/// Appends what the escape at the start of `text` stands for, and returns its length.
fn decode(text: &str, bytes: &mut Vec<u8>) -> usize {
    const NAMED: (&[u8], &[u8]) = (b"abeEfnrtv\\'\"?", b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?");
    let number = |skip: usize, radix: u32, most: usize| {
        let length = text[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        u32::from_str_radix(&text[skip..skip + length], radix).ok().map(|value| (value, skip + length))
    };
    let byte = match *text.as_bytes() {
        [b'0'..=b'7', ..] => number(0, 8, 3),
        [b'x', ..] => number(1, 16, 2),
        [b'c', control, ..] if control.is_ascii() => Some((u32::from(control & 0x1f), 2)),
        [kind @ (b'u' | b'U'), ..] => {
            if let Some((value, length)) = number(1, 16, if kind == b'u' { 4 } else { 8 }) {
                bytes.extend(char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER).to_string().bytes());
                return length;
            }
            None
        }
        [name, ..] => NAMED.0.iter().position(|&named| named == name).map(|at| (u32::from(NAMED.1[at]), 1)),
        [] => None,
    };
    let (value, length) = byte.unwrap_or((u32::from(b'\\'), 0));
    bytes.push(value as u8);
    length
}
