//! How options are declared. One declaration gives the struct's field, the flag, the help and the checks.

use crate::diagnostic::{quoted, refuse};
use anyhow::Result;

/// Which commands, and which criteria, an option applies to.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Every,
    /// Commands that need a target.
    Supervised,
    /// Commands that can weigh rows, allow for covariates, and predict counts, survival times or several targets.
    Modelled,
    /// Runs that hold rows out.
    HeldOut,
    /// Commands that pass through the sizes.
    Sizing,
    /// Commands that search with a criterion.
    Search,
    Counting,
    Neighbours,
    Evaluator,
    Screen,
    Products,
    Tests,
    Only(&'static [&'static str]),
}

/// How an option is written, and what it may be.
#[derive(Clone, Copy)]
pub struct Form {
    pub value_name: &'static str,
    pub short: Option<char>,
    /// The bounds of a number.
    pub least: f64,
    pub most: f64,
    pub conflicts: &'static [&'static str],
    pub requires: Option<&'static str>,
}

pub const FLAG: Form = text("");
/// Stands for no upper bound on a count.
pub const ANY: u32 = u32::MAX;

pub const fn text(value_name: &'static str) -> Form {
    number(value_name, f64::MIN, f64::MAX)
}

pub const fn count(least: u32, most: u32) -> Form {
    number("N", least as f64, most as f64)
}

pub const fn number(value_name: &'static str, least: f64, most: f64) -> Form {
    Form { value_name, short: None, least, most, conflicts: &[], requires: None }
}

/// The type that a program gives a value in.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Type {
    Text,
    Whole,
    Number,
}

/// One value of an option.
pub trait Value: Sized {
    const TYPE: Type = Type::Text;
    /// What to type, for a value that does not parse.
    const HINT: &str = "";
    const CHOICES: &[&str] = &[];

    /// `Ok(None)` for text that is no such value. An error is a file that could not be read.
    fn parse(text: &str) -> Result<Option<Self>>;

    fn is_valid(&self, _: &Form) -> bool {
        true
    }

    fn hint(_: &Form) -> String {
        Self::HINT.to_owned()
    }
}

impl Value for String {
    fn parse(text: &str) -> Result<Option<Self>> {
        Ok(Some(text.to_owned()))
    }
}

macro_rules! numbers {
    ($($type:ty: $kind:ident, $noun:literal);*) => {$(
        impl Value for $type {
            const TYPE: Type = Type::$kind;

            fn parse(text: &str) -> Result<Option<Self>> {
                Ok(text.parse().ok())
            }

            fn is_valid(&self, form: &Form) -> bool {
                (form.least..=form.most).contains(&(*self as f64))
            }

            fn hint(form: &Form) -> String {
                let least = if form.least > 0.0 && form.least < 1.0 { "above 0".into() } else { format!("from {}", form.least) };
                let most = if form.most < f64::from(ANY) { format!(" to {}", form.most) } else { String::new() };
                format!("give {} {least}{most}", $noun)
            }
        }
    )*};
}
numbers!(usize: Whole, "a whole number"; u64: Whole, "a whole number"; f64: Number, "a number");

/// Makes enums that derive `VariantNames` and `Deserialize` values of an option.
macro_rules! choices {
    ($($type:ty),*) => {$(
        impl $crate::option::Value for $type {
            const CHOICES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

            fn parse(text: &str) -> anyhow::Result<Option<Self>> {
                Ok(serde_json::from_value(text.into()).ok())
            }

            fn hint(_: &$crate::option::Form) -> String {
                format!("choose from {}", Self::CHOICES.join(", "))
            }
        }
    )*};
}
pub(crate) use choices;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arity {
    Flag,
    One,
    Many,
}

/// A field that holds an option: a flag, a value that may be absent, or a list.
pub trait Field {
    type Value: Value;
    const ARITY: Arity;

    fn put(&mut self, value: Self::Value);
    fn values(&self) -> &[Self::Value];

    fn is_given(&self) -> bool {
        !self.values().is_empty()
    }
}

impl Field for bool {
    type Value = String;
    const ARITY: Arity = Arity::Flag;

    fn put(&mut self, _: String) {
        *self = true;
    }

    fn values(&self) -> &[String] {
        &[]
    }

    fn is_given(&self) -> bool {
        *self
    }
}

impl<T: Value> Field for Option<T> {
    type Value = T;
    const ARITY: Arity = Arity::One;

    fn put(&mut self, value: T) {
        *self = Some(value);
    }

    fn values(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: Value> Field for Vec<T> {
    type Value = T;
    const ARITY: Arity = Arity::Many;

    fn put(&mut self, value: T) {
        self.push(value);
    }

    fn values(&self) -> &[T] {
        self
    }
}

pub fn set<F: Field>(field: &mut F, name: &str, form: &Form, text: &str) -> Result<()> {
    let Some(value) = F::Value::parse(text)? else {
        refuse!(name, "{}: {} is not valid; {}", flag(name), quoted(text), F::Value::hint(form))
    };
    field.put(value);
    Ok(())
}

pub fn check<F: Field>(field: &F, name: &str, form: &Form) -> Result<()> {
    if !field.values().iter().all(|value| value.is_valid(form)) {
        refuse!(name, "{}: this value is out of range; {}", flag(name), F::Value::hint(form));
    }
    Ok(())
}

/// How the command line spells the option `name`.
pub fn flag(name: &str) -> String {
    format!("{}{}", if name.len() == 1 { "-" } else { "--" }, name.replace('_', "-"))
}

/// One option of the struct `S`.
pub struct Declaration<S> {
    pub name: &'static str,
    pub help: &'static str,
    pub heading: &'static str,
    pub scope: Scope,
    pub form: Form,
    pub arity: Arity,
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "a command line has only text"))]
    pub value_type: Type,
    pub choices: &'static [&'static str],
    pub set: fn(&mut S, &str) -> Result<()>,
    pub check: fn(&S) -> Result<()>,
    pub is_given: fn(&S) -> bool,
}

/// A struct whose fields are options.
pub trait Options: Default + 'static {
    const DECLARED: &[Declaration<Self>];

    fn given(&self) -> impl Iterator<Item = &'static Declaration<Self>> {
        Self::DECLARED.iter().filter(|option| (option.is_given)(self))
    }

    /// Refuses a value out of range, and options that do not go together.
    fn check(&self) -> Result<()> {
        let is_given = |name: &str| self.given().any(|option| option.name == name);
        for Declaration { name, form, check, .. } in self.given() {
            check(self)?;
            if let Some(other) = form.conflicts.iter().find(|other| is_given(other)) {
                refuse!(name, "{} cannot be used with {}; give one of them", flag(name), flag(other));
            }
            if let Some(other) = form.requires.filter(|other| !is_given(other)) {
                refuse!(name, "{} needs {}; give both", flag(name), flag(other));
            }
        }
        Ok(())
    }
}

/// Declares a struct: first its plain fields, then its options under their headings and scopes.
/// An option's doc comment is its help.
macro_rules! declare {
    (
        $(#[$meta:meta])* $vis:vis struct $name:ident { $($plain:tt)* }
        $($heading:tt, $scope:expr => { $(#[doc = $help:literal] $field:ident: $type:ty = $form:expr;)* })*
    ) => {
        #[derive(Clone, Debug, Default)]
        $(#[$meta])*
        $vis struct $name {
            $($(#[doc = $help] pub $field: $type,)*)*
            $($plain)*
        }

        impl $crate::option::Options for $name {
            const DECLARED: &[$crate::option::Declaration<Self>] = {
                use $crate::option::{Declaration, Field, Value, check, set};
                &[$($(Declaration {
                    name: stringify!($field),
                    help: $help.trim_ascii_start(),
                    heading: $heading,
                    scope: $scope,
                    form: $form,
                    arity: <$type as Field>::ARITY,
                    value_type: <$type as Field>::Value::TYPE,
                    choices: <$type as Field>::Value::CHOICES,
                    set: |options, text| set(&mut options.$field, stringify!($field), &$form, text),
                    check: |options| check(&options.$field, stringify!($field), &$form),
                    is_given: |options| options.$field.is_given(),
                },)*)*]
            };
        }
    };
}
pub(crate) use declare;
