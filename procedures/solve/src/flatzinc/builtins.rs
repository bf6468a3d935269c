//! The constraints that the solver knows, by name.

use crate::globals;
use crate::model::Comparison::{AtMost, Below, Different, Equal};
use crate::model::Predicate::{self, *};
use crate::shape::Shape;

/// What a Boolean after a predicate's own arguments means.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Flag {
    Absent,
    Full,
    Half,
}

/// The predicate that a name stands for when it has so many arguments, and the shapes of its own ones.
pub(super) fn look_up(name: &str, arguments: usize) -> Option<(Predicate, &'static [Shape], Flag)> {
    let (stem, suffix) = match name.rsplit_once('_') {
        Some((stem, "reif")) => (stem, Flag::Full),
        Some((stem, "imp")) => (stem, Flag::Half),
        _ => (name, Flag::Absent),
    };
    let (predicate, shapes) = relation(stem).or_else(|| function(name))?;
    // The connectives take their result last, without a suffix.
    let is_connective = matches!(predicate, Both | Either | All | Any) || stem == "bool_xor";
    let flag =
        if suffix == Flag::Absent && is_connective && arguments > shapes.len() { Flag::Full } else { suffix };
    (arguments == shapes.len() + usize::from(flag != Flag::Absent)).then_some((predicate, shapes, flag))
}

/// The builtins that have reified forms.
fn relation(name: &str) -> Option<(Predicate, &'static [Shape])> {
    use Shape::*;
    Some(match name {
        "int_eq" => (Compare(Equal), &[Int, Int]),
        "int_ne" => (Compare(Different), &[Int, Int]),
        "int_le" => (Compare(AtMost), &[Int, Int]),
        "int_lt" => (Compare(Below), &[Int, Int]),
        "bool_eq" => (Compare(Equal), &[Bool, Bool]),
        "bool_ne" | "bool_not" | "bool_xor" => (Compare(Different), &[Bool, Bool]),
        "bool_le" => (Compare(AtMost), &[Bool, Bool]),
        "bool_lt" => (Compare(Below), &[Bool, Bool]),
        "bool2int" => (Compare(Equal), &[Bool, Int]),
        "int_lin_eq" => (Linear(Equal), &[Constants, Ints, Int]),
        "int_lin_ne" => (Linear(Different), &[Constants, Ints, Int]),
        "int_lin_le" => (Linear(AtMost), &[Constants, Ints, Int]),
        "int_lin_lt" => (Linear(Below), &[Constants, Ints, Int]),
        "bool_lin_eq" => (Linear(Equal), &[Constants, Bools, Int]),
        "bool_lin_ne" => (Linear(Different), &[Constants, Bools, Int]),
        "bool_lin_le" => (Linear(AtMost), &[Constants, Bools, Int]),
        "bool_lin_lt" => (Linear(Below), &[Constants, Bools, Int]),
        "int_plus" => (Plus, &[Int, Int, Int]),
        "set_in" => (Member, &[Int, Set]),
        "bool_and" => (Both, &[Bool, Bool]),
        "bool_or" => (Either, &[Bool, Bool]),
        "array_bool_and" => (All, &[Bools]),
        "array_bool_or" => (Any, &[Bools]),
        "array_bool_xor" => (Odd, &[Bools]),
        "bool_clause" => (Clause, &[Bools, Bools]),
        _ => return None,
    })
}

/// The functions and the globals, which MiniZinc never leaves reified.
fn function(name: &str) -> Option<(Predicate, &'static [Shape])> {
    use Shape::*;
    Some(match name {
        "int_times" => (Times, &[Int, Int, Int]),
        "int_div" => (Divide, &[Int, Int, Int]),
        "int_mod" => (Remainder, &[Int, Int, Int]),
        "int_pow" | "int_pow_fixed" => (Power, &[Int, Int, Int]),
        "int_abs" => (Absolute, &[Int, Int]),
        "int_max" => (Larger, &[Int, Int, Int]),
        "int_min" => (Smaller, &[Int, Int, Int]),
        "array_int_maximum" => (Maximum, &[Int, Ints]),
        "array_int_minimum" => (Minimum, &[Int, Ints]),
        "array_int_element" | "array_var_int_element" | "array_var_int_element_nonshifted" => {
            (Element, &[Int, Ints, Int])
        }
        "array_bool_element" | "array_var_bool_element" | "array_var_bool_element_nonshifted" => {
            (Element, &[Int, Bools, Bool])
        }
        "fzn_all_different_int" => (AllDifferent, &[Ints]),
        "swingletree_table_int" => (Table, &[Ints, Constants]),
        "swingletree_table_bool" => (Table, &[Bools, Constants]),
        _ => return globals::named(name).map(|global| (Global(global), global.shapes)),
    })
}
