//! Numbers and names, for people to read.

use bytesize::ByteSize;

/// `part / whole`, or zero where there is no whole.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Like [`ratio`], where rounding must not lead outside 0 to 1.
pub fn share(part: f64, whole: f64) -> f64 {
    ratio(part, whole).clamp(0.0, 1.0)
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    let decimals = [100.0, 10.0].iter().filter(|bound| seconds > 0.0 && seconds / scale < **bound).count();
    format!("{:.decimals$} {unit}", seconds / scale)
}

pub fn count(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn tasks(tasks: u64) -> String {
    format!("{} task{}", count(tasks), if tasks == 1 { "" } else { "s" })
}

pub fn bytes(bytes: impl Into<u64>) -> String {
    ByteSize(bytes.into()).to_string()
}

/// A figure that may not have been measured.
pub fn or_dash<T>(figure: Option<T>, show: impl Fn(T) -> String) -> String {
    figure.map_or_else(|| "-".to_owned(), show)
}

/// A type's name as people write it. `stringify!` may put a space around each of its tokens.
pub fn as_written(name: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut written = String::new();
    for token in name.split_whitespace() {
        let separates_words = written.ends_with(is_in_word) && token.starts_with(is_in_word);
        let is_in_braces = written.matches('{').count() > written.matches('}').count();
        if separates_words || is_in_braces || written.ends_with([',', ';']) {
            written.push(' ');
        }
        written += token;
    }
    written
}

/// Text that cannot steer a terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!([0.0, 2.5e-7, 0.012_34, 600.0].map(duration), ["0 ns", "250 ns", "12.3 ms", "600 s"]);
        assert_eq!([0, 999, 1_234_567].map(count), ["0", "999", "1,234,567"]);
    }

    #[test]
    fn types_are_named_as_written() {
        for (spaced, written) in [
            ("Step < 10 >", "Step<10>"),
            ("walk :: Pair < [u8 ; 4], Step < - 1 >\n>", "walk::Pair<[u8; 4], Step<-1>>"),
            ("Step < { N + 1 } , true >", "Step<{ N + 1 }, true>"),
            ("< A as B > :: C", "<A as B>::C"),
        ] {
            assert_eq!([spaced, written].map(as_written), [written; 2]);
        }
    }
}
