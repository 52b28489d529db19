//! Turning a piece of text into tokens, without knowing the format.
//!
//! A token is one `f64`: a number is itself, and everything else is a NaN with a payload.

/// The end of a line: LF, CR LF or a lone CR.
pub(super) const LINE_END: u64 = u64::MAX;
/// The end of the file.
pub(super) const FILE_END: u64 = u64::MAX - 1;
/// Anything else that is not a number. The low half is its offset in the text.
const WORD: u64 = 0x7ff8 << 48;

/// Where the word that `token` stands for begins.
#[inline]
pub(super) fn word_offset(token: f64) -> Option<usize> {
    (token.to_bits() >> 32 == WORD >> 32).then_some(token.to_bits() as u32 as usize)
}

#[inline(always)]
pub(super) fn is_space(byte: u8) -> bool {
    byte == b' ' || byte.wrapping_sub(b'\t') < 5
}

/// The text up to the first space.
#[inline]
pub(super) fn first_word(text: &[u8]) -> &[u8] {
    let len = text.iter().position(|&byte| is_space(byte));
    &text[..len.unwrap_or(text.len())]
}

/// Replaces `tokens` by those of `text`, which lies at `offset` and does not end inside a token.
pub(super) fn scan(text: &[u8], offset: usize, tokens: &mut Vec<f64>) {
    tokens.clear();
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        if is_space(byte) {
            at += 1;
            if byte == b'\n' || (byte == b'\r' && text.get(at) != Some(&b'\n')) {
                tokens.push(f64::from_bits(LINE_END));
            }
            continue;
        }
        let (number, len) = plain_decimal(&text[at..]).unwrap_or_else(|| {
            let word = first_word(&text[at..]);
            let token = f64::from_bits(WORD | (offset + at) as u64);
            (any_number(word).unwrap_or(token), word.len())
        });
        tokens.push(number);
        at += len;
    }
}

/// A number such as `-12.50` with at most 15 digits, and its length. Its digits and the power of
/// ten are then exact, so their quotient is correctly rounded.
#[inline(always)]
fn plain_decimal(text: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [f64; 16] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
    ];
    let text: &[u8; 32] = text.first_chunk()?;
    let sign = usize::from(text[0] == b'-');
    let (mut at, mut digits) = (sign, 0i64);
    let mut take_digits = |at: &mut usize| {
        while *at < 17 && text[*at].is_ascii_digit() {
            digits = digits * 10 + i64::from(text[*at] - b'0');
            *at += 1;
        }
    };
    take_digits(&mut at);
    let whole = at - sign;
    let mut fraction = 0;
    if text[at] == b'.' {
        at += 1;
        take_digits(&mut at);
        fraction = at - sign - whole - 1;
    }
    if !(1..=15).contains(&(whole + fraction)) || !is_space(text[at]) {
        return None;
    }
    let magnitude = match fraction {
        0 => digits as f64,
        _ => digits as f64 / POWERS[fraction],
    };
    Some((if sign == 1 { -magnitude } else { magnitude }, at))
}

/// The value of `word`, unless it is NaN, or so far out of range that it would become 0 or infinite.
#[inline]
fn any_number(word: &[u8]) -> Option<f64> {
    if word.len() == 1 && !word[0].is_ascii_digit() {
        return None;
    }
    let number: f64 = fast_float2::parse(word).ok()?;
    let mut mantissa = word.iter().take_while(|byte| !b"eE".contains(byte));
    let is_lost =
        (number == 0.0 || number.is_infinite()) && mantissa.any(|byte| matches!(byte, b'1'..=b'9'));
    (!number.is_nan() && !is_lost).then_some(number)
}
