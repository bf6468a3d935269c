//! The tokens of FlatZinc.

use logos::{Lexer, Logos};

/// Keywords are words, told apart by the parser. The lexer's extras count line breaks.
#[derive(Clone, Copy, Debug, Eq, Logos, PartialEq)]
#[logos(extras = u32, skip r"[ \t\x0C\u{A0}\u{FEFF}]+")]
pub(super) enum Token {
    #[regex(r"\r\n|\r|\n", |lexer| { lexer.extras = lexer.extras.saturating_add(1); logos::Skip })]
    #[token("%", comment)]
    Layout,
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex("[-+]?([0-9]+|0x[0-9A-Fa-f]+|0o[0-7]+)")]
    Integer,
    #[regex(r"[-+]?[0-9]+(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)")]
    Float,
    #[token("\"", string)]
    Text,
    #[regex(r"::|\.\.|[:;,=()\[\]{}]")]
    Symbol,
    /// Stands for the end of the input.
    End,
}

fn comment(lexer: &mut Lexer<Token>) -> logos::Skip {
    lexer.bump(lexer.remainder().find(['\r', '\n']).unwrap_or(lexer.remainder().len()));
    logos::Skip
}

/// Passes the rest of a string, and says whether it closes on its line.
fn string(lexer: &mut Lexer<Token>) -> bool {
    let mut escaped = false;
    for (at, byte) in lexer.remainder().bytes().enumerate() {
        match byte {
            b'\r' | b'\n' => break,
            b'"' if !escaped => {
                lexer.bump(at + 1);
                return true;
            }
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    false
}

/// The value of an integer token, if it fits.
pub(super) fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_start_matches(['-', '+']);
    let magnitude = match digits.split_at_checked(2) {
        Some(("0x", digits)) => i128::from_str_radix(digits, 16),
        Some(("0o", digits)) => i128::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let magnitude = magnitude.ok()?;
    (if text.starts_with('-') { -magnitude } else { magnitude }).try_into().ok()
}
