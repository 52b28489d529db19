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
        let rest = &text[at..];
        let (token, len) = short_decimal(rest)
            .or_else(|| any_number(rest))
            .unwrap_or_else(|| {
                (
                    f64::from_bits(WORD | (offset + at) as u64),
                    first_word(rest).len(),
                )
            });
        tokens.push(token);
        at += len + usize::from(rest.get(len) == Some(&b' '));
    }
}

/// A number such as `-12.50` with at most 8 digits on each side and 15 in all, and its length.
/// Its digits and the power of ten are then exact, so their quotient is correctly rounded.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [i64; 9] = [
        1,
        10,
        100,
        1000,
        10_000,
        100_000,
        1_000_000,
        10_000_000,
        100_000_000,
    ];
    let text: &[u8; 32] = text.first_chunk()?;
    let sign = usize::from(text[0] == b'-');
    let (whole, len) = leading_digits(*text[sign..].first_chunk()?);
    let (mut magnitude, mut end) = (whole as f64, sign + len);
    if len == 0 {
        return None;
    }
    if text[end] == b'.' {
        let (fraction, places) = leading_digits(*text[end + 1..].first_chunk()?);
        if len + places > 15 {
            return None;
        }
        magnitude = (whole * POWERS[places] + fraction) as f64 / POWERS[places] as f64;
        end += 1 + places;
    }
    is_space(text[end]).then_some((
        f64::from_bits(magnitude.to_bits() | (sign as u64) << 63),
        end,
    ))
}

/// The value and the number of the digits that `bytes` begin with, without a branch.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (i64, usize) {
    const EACH: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(bytes) ^ (EACH * b'0' as u64);
    // A byte's top bit is set if it is above 9. Carries spoil only the bytes after the first such.
    let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let len = others.trailing_zeros() / 8;
    // Leading zeros come in, and then neighbours are joined: into twos, fours and the eight.
    let ones = values.unbounded_shl(64 - 8 * len);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64,
        len as usize,
    )
}

/// Any number and its length, unless it is NaN or so small that it would become 0.
#[inline(always)]
fn any_number(text: &[u8]) -> Option<(f64, usize)> {
    // Most lines of a network begin with one letter.
    if let [b'a'..=b'z', b' ', ..] = text {
        return None;
    }
    let (number, len): (f64, _) = fast_float2::parse_partial(text).ok()?;
    let mut mantissa = text[..len].iter().take_while(|byte| !b"eE".contains(byte));
    let is_lost = number == 0.0 && mantissa.any(|byte| matches!(byte, b'1'..=b'9'));
    let is_whole = text.get(len).is_none_or(|&next| is_space(next));
    (is_whole && !number.is_nan() && !is_lost).then_some((number, len))
}
