//! The statements that a rule of the semantics is made of.

use smol_str::SmolStr;

/// It bounds the depth of a formula too.
const MOST_TOKENS: usize = 120;
const SYMBOLS: [&str; 7] = ["<<", ">>", "==", "!=", "<=", ">=", ".."];
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] = [&["|"], &["&"], &["<<", ">>"], &["+", "-"], &["*"]];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Formula {
    Number(i64),
    /// `$2`.
    Operand(usize),
    /// `@1`: so many operands on from the frame index.
    Beside(i64),
    /// A register, or `vscale`.
    Name(SmolStr),
    /// `?`.
    Unknown,
    Binary(&'static str, Box<[Formula; 2]>),
    Call(SmolStr, Vec<Formula>),
    /// `[address]:bytes`.
    Memory(Box<Formula>, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    const SPELLINGS: [(Self, &str); 6] = [
        (Self::Equal, "=="),
        (Self::Unequal, "!="),
        (Self::Less, "<"),
        (Self::AtMost, "<="),
        (Self::Greater, ">"),
        (Self::AtLeast, ">="),
    ];

    /// Whether it holds between two values, of which the first is greater by `difference`.
    pub(crate) fn holds(self, difference: i64) -> bool {
        match self {
            Self::Equal => difference == 0,
            Self::Unequal => difference != 0,
            Self::Less => difference < 0,
            Self::AtMost => difference <= 0,
            Self::Greater => difference > 0,
            Self::AtLeast => difference >= 0,
        }
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Statement {
    /// To an operand, a register or memory.
    Assign(Formula, Formula),
    /// It reads memory, and keeps nothing.
    Touch(Formula),
    /// What the encoding can hold.
    Range { value: Formula, least: i64, most: i64, step: i64 },
    /// The rule applies only if two formulas compare so.
    Guard(Relation, Formula),
    /// The rule applies only if an operand's text has this in it.
    Names(SmolStr),
    /// To the block that an operand names, if a difference compares so with zero.
    Branch(usize, Relation, Formula),
    /// It calls a routine that probes the stack.
    Probes,
    /// The pass may put other code in its place, or none.
    Replaceable,
    /// A part of what it does that the checker leaves out.
    Unchecked(SmolStr),
}

pub(super) struct Parser<'a> {
    tokens: Vec<&'a str>,
    next: usize,
}

type Parsed<T> = Result<T, String>;

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Parsed<Self> {
        let (mut tokens, mut rest) = (Vec::new(), text.trim());
        let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$');
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '"' => rest[1..].find('"').ok_or("a quote is not closed")? + 2,
                _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                _ if SYMBOLS.iter().any(|symbol| rest.starts_with(symbol)) => 2,
                _ => first.len_utf8(),
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
        if tokens.len() > MOST_TOKENS {
            return Err(format!("a statement may have {MOST_TOKENS} words and signs"));
        }
        Ok(Self { tokens, next: 0 })
    }

    pub(super) fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let found = read(&mut self)?;
        if self.next < self.tokens.len() {
            Err(self.expected("`;` or the end of the line"))
        } else {
            Ok(found)
        }
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.next).copied().unwrap_or_default()
    }

    fn takes(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn require(&mut self, token: &str) -> Parsed<()> {
        if self.takes(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.peek() {
            "" => format!("expected {what}, but the statement ends"),
            token => format!("expected {what}, but found `{token}`"),
        }
    }

    /// Takes the next token, if `read` makes something of it.
    fn token<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let found = read(self.peek()).ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(found)
    }

    fn number(&mut self) -> Parsed<i64> {
        let sign = if self.takes("-") { -1 } else { 1 };
        let read = |token: &str| match token.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok(),
            None => token.parse().ok(),
        };
        Ok(sign * self.token("a number", read)?)
    }

    fn operand(&mut self) -> Parsed<usize> {
        self.token("an operand such as `$1`", |token| {
            token.strip_prefix('$')?.parse::<u8>().ok().map(Into::into)
        })
    }

    fn quoted(&mut self) -> Parsed<SmolStr> {
        self.token("words in quotes", |token| Some(token.strip_prefix('"')?.strip_suffix('"')?.into()))
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        if self.takes("touch") {
            return Ok(Statement::Touch(self.formula()?));
        } else if self.takes("probes") {
            return Ok(Statement::Probes);
        } else if self.takes("replaceable") {
            return Ok(Statement::Replaceable);
        } else if self.takes("unchecked") {
            return Ok(Statement::Unchecked(self.quoted()?));
        } else if self.takes("names") {
            return Ok(Statement::Names(self.quoted()?));
        } else if self.takes("if") {
            return self.comparison().map(|(relation, difference)| Statement::Guard(relation, difference));
        } else if self.takes("goto") {
            let target = self.operand()?;
            let always = || Ok((Relation::Equal, Formula::Number(0)));
            let (relation, difference) = if self.takes("if") { self.comparison() } else { always() }?;
            return Ok(Statement::Branch(target, relation, difference));
        }
        let left = self.formula()?;
        if self.takes("in") {
            let least = self.number()?;
            let most = self.require("..").and_then(|()| self.number())?;
            let step = if self.takes("by") { self.number()?.max(1) } else { 1 };
            return Ok(Statement::Range { value: left, least, most, step });
        }
        self.require("=")?;
        if !matches!(left, Formula::Operand(_) | Formula::Name(_) | Formula::Memory(..)) {
            return Err("only an operand, a register or memory can stand left of `=`".into());
        }
        Ok(Statement::Assign(left, self.formula()?))
    }

    fn comparison(&mut self) -> Parsed<(Relation, Formula)> {
        let left = self.formula()?;
        let spelt = |token| Relation::SPELLINGS.iter().find(|row| row.1 == token).map(|row| row.0);
        let relation = self.token("a comparison such as `==`", spelt)?;
        Ok((relation, binary("-", left, self.formula()?)))
    }

    pub(super) fn formula(&mut self) -> Parsed<Formula> {
        self.chain(0)
    }

    fn chain(&mut self, level: usize) -> Parsed<Formula> {
        let Some(operators) = OPERATORS.get(level) else { return self.atom() };
        let mut left = self.chain(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.takes(operator)) {
            left = binary(operator, left, self.chain(level + 1)?);
        }
        Ok(left)
    }

    fn atom(&mut self) -> Parsed<Formula> {
        if self.takes("-") {
            Ok(binary("-", Formula::Number(0), self.atom()?))
        } else if self.takes("?") {
            Ok(Formula::Unknown)
        } else if self.takes("@") {
            self.number().map(|distance| Formula::Beside(distance.clamp(-255, 255)))
        } else if self.takes("(") {
            self.formula().and_then(|inner| self.require(")").map(|()| inner))
        } else if self.takes("[") {
            let address = self.formula()?;
            self.require("]").and_then(|()| self.require(":"))?;
            let size = self.token("a size of 1 to 255 bytes", |token| {
                token.parse::<u8>().ok().filter(|&size| size > 0)
            })?;
            Ok(Formula::Memory(address.into(), size.into()))
        } else if self.peek().starts_with('$') {
            self.operand().map(Formula::Operand)
        } else if self.peek().starts_with(|c: char| c.is_ascii_digit()) {
            self.number().map(Formula::Number)
        } else {
            self.named()
        }
    }

    fn named(&mut self) -> Parsed<Formula> {
        let is_name = |token: &&str| token.starts_with(|c: char| c.is_ascii_alphabetic());
        let name = self.token("a value", |token| Some(token).filter(is_name))?.into();
        if !self.takes("(") {
            return Ok(Formula::Name(name));
        }
        let mut arguments = vec![self.formula()?];
        while self.takes(",") {
            arguments.push(self.formula()?);
        }
        self.require(")").map(|()| Formula::Call(name, arguments))
    }
}

fn binary(operator: &'static str, left: Formula, right: Formula) -> Formula {
    Formula::Binary(operator, Box::new([left, right]))
}

impl Formula {
    /// Itself, and all that it is made of.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        let inner: &[Self] = match self {
            Self::Binary(_, sides) => &sides[..],
            Self::Call(_, arguments) => arguments,
            Self::Memory(address, _) => std::slice::from_ref(address),
            _ => &[],
        };
        std::iter::once(self).chain(inner.iter().flat_map(Self::parts)).collect()
    }
}
