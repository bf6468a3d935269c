//! Splits text into tokens.

use crate::error::{Cause, InputError, Origin};

/// The longest text that is read.
pub const MAX_INPUT_BYTES: usize = 1 << 20;
/// The longest name or number.
const MAX_TOKEN_BYTES: usize = 2000;

/// Those that begin with another come first.
const SYMBOLS: [&str; 22] = [
    "**", "..", "==", "<=", ">=", "+", "-", "*", "/", "^", "(", ")", "[", "]", ",", ";", ":", "=", "<", ">",
    "'", "−",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Number,
    Name,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

impl Token<'_> {
    /// Whether this is a given symbol, or a given keyword in any letter case.
    pub(super) fn is(self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub(super) fn describe(self) -> String {
        if self.kind == Kind::End { "the end".into() } else { format!("`{}`", self.text) }
    }
}

/// The tokens of `text`, the last of which is of kind [`Kind::End`].
pub(super) fn tokenize(origin: Origin, text: &str) -> Result<Vec<Token<'_>>, InputError> {
    let error = |offset, cause| Err(InputError::new(origin, text, offset, cause));
    if text.len() > MAX_INPUT_BYTES {
        return error(0, Cause::TooMany { what: "bytes", limit: MAX_INPUT_BYTES });
    }
    let (mut tokens, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start();
        let offset = text.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            tokens.push(Token { kind: Kind::End, text: "", offset: text.trim_end().len() });
            return Ok(tokens);
        };
        // On the command line `//` is more likely a slip than a comment.
        if origin == Origin::File && rest.starts_with("//") {
            rest = rest.trim_start_matches(|symbol| symbol != '\n' && symbol != '\r');
            continue;
        }
        if let Some(comment) = rest.strip_prefix("/*") {
            let Some((_, after)) = comment.split_once("*/") else { return error(offset, Cause::OpenComment) };
            rest = after;
            continue;
        }
        let (kind, length) = if let Some(length) = number_length(rest) {
            (Kind::Number, length)
        } else if first.is_alphabetic() || first == '_' {
            (
                Kind::Name,
                rest.find(|symbol: char| !symbol.is_alphanumeric() && symbol != '_').unwrap_or(rest.len()),
            )
        } else {
            // `0...5` could end at 5 or at 0.5.
            match SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol) && !rest.starts_with("...")) {
                Some(symbol) => (Kind::Symbol, symbol.len()),
                None => return error(offset, Cause::Character(first)),
            }
        };
        if length > MAX_TOKEN_BYTES {
            return error(
                offset,
                Cause::TooMany { what: "bytes in a name or number", limit: MAX_TOKEN_BYTES },
            );
        }
        let text = match &rest[..length] {
            "**" => "^",
            "==" => "=",
            "−" => "-",
            text => text,
        };
        tokens.push(Token { kind, text, offset });
        rest = &rest[length..];
    }
}

/// The length of the number with which `text` starts: a decimal, or `#` and the bits of an `f64` in hexadecimal.
fn number_length(text: &str) -> Option<usize> {
    if let Some(bits) = text.strip_prefix('#') {
        return Some(1 + bits.bytes().take_while(u8::is_ascii_hexdigit).count()).filter(|&length| length > 1);
    }
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if text[end..].starts_with('.') && !text[end..].starts_with("..") && end + digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    if end > 0 && text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(exponent) > 0 {
            end = exponent + digits(exponent);
        }
    }
    (end > 0).then_some(end)
}
