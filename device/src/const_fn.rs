//! What `const fn` lacks: `for`, `min`, `max`, and a panic with a formatted message.

/// `for index in 0..count`.
macro_rules! each {
    ($index:ident < $count:expr, $body:block) => {
        let mut next = 0;
        while next < $count {
            let $index = next;
            next += 1;
            $body
        }
    };
}
pub(crate) use each;

pub const fn min(a: u32, b: u32) -> u32 {
    if a < b { a } else { b }
}

pub const fn max(a: u32, b: u32) -> u32 {
    if a > b { a } else { b }
}

/// Stops the compilation with a message made of text and `#numbers`, unless `$condition` holds.
macro_rules! require {
    ($condition:expr, $($part:tt)*) => {
        if !$condition {
            require!(@parts [] $($part)*)
        }
    };
    (@parts [$($done:expr,)*]) => { const_panic::concat_panic(&[&[$($done),*]]) };
    (@parts [$($done:expr,)*] #$number:tt $($rest:tt)*) => {
        require!(@parts [$($done,)* const_panic::PanicVal::from_u64($number as u64, const_panic::FmtArg::DISPLAY),] $($rest)*)
    };
    (@parts [$($done:expr,)*] $text:tt $($rest:tt)*) => {
        require!(@parts [$($done,)* const_panic::PanicVal::write_str($text),] $($rest)*)
    };
}
pub(crate) use require;
