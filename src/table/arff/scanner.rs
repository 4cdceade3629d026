//! Splits a line of ARFF into its words.

use anyhow::{Result, bail};
use std::borrow::Cow;

/// What is left of a line.
pub struct Scanner<'a>(pub &'a [u8]);

pub struct Word<'a> {
    pub text: Cow<'a, [u8]>,
    pub is_quoted: bool,
}

impl Word<'_> {
    pub fn is_missing(&self) -> bool {
        !self.is_quoted && matches!(*self.text, [] | [b'?'])
    }
}

impl<'a> Scanner<'a> {
    /// The next byte that is no blank, unless only a comment is left.
    pub fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first().copied().filter(|&byte| byte != b'%')
    }

    /// Passes `symbol` if it comes next.
    pub fn skip(&mut self, symbol: u8) -> bool {
        let is_next = self.peek() == Some(symbol);
        self.0 = &self.0[usize::from(is_next)..];
        is_next
    }

    /// A word in quotes, or else one that ends at a blank, a comma, a brace or a comment.
    pub fn word(&mut self) -> Result<Word<'a>> {
        let Some(quote @ (b'\'' | b'"')) = self.peek() else {
            let ends = |byte: &u8| byte.is_ascii_whitespace() || b",{}%".contains(byte);
            let (text, rest) = self.0.split_at(self.0.iter().position(ends).unwrap_or(self.0.len()));
            self.0 = rest;
            return Ok(Word { text: text.into(), is_quoted: false });
        };
        let (mut text, mut bytes) = (Vec::new(), self.0[1..].iter());
        while let Some(&byte) = bytes.next() {
            if byte == quote {
                self.0 = bytes.as_slice();
                return Ok(Word { text: text.into(), is_quoted: true });
            } else if byte != b'\\' {
                text.push(byte);
            } else if let Some(&escaped) = bytes.next() {
                text.push(match escaped {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    other => other,
                });
            }
        }
        bail!("a quote never closes; the file may be cut off")
    }
}
