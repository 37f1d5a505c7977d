//! Parses the part of a declaration that comes before its declarators.

use super::{Meaning, Parser, ReadResult};
use crate::constant;
use crate::scalar::Scalar;
use crate::token::TokenKind;
use crate::types::{AddressSpace, Field, Plain, Record, Type, TypeKind};

/// What the specifiers say of a name, besides its type.
#[derive(Default)]
pub struct Specifiers {
    pub is_typedef: bool,
    pub is_kernel: bool,
    /// Whether it has `static` or `extern`.
    pub is_static: bool,
    pub is_const: bool,
    /// Whether it has `__auto_type`, so that the initializer gives the type.
    pub is_inferred: bool,
}

/// An attribute that makes a vector type, with the number of components if that is known.
pub struct VectorAttribute(Option<u8>);

impl VectorAttribute {
    pub fn of(self, component: Type) -> Type {
        let plain = match component.kind {
            TypeKind::Plain(plain) if self.0.is_some() => Plain {
                lanes: self.0,
                ..plain
            },
            _ => Plain::default(),
        };
        Type::from(plain).within(component.space)
    }
}

/// A word that may stand among the specifiers, other than the name of a type.
#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    /// It changes nothing that instrumenting needs to know.
    Qualifier,
    Space(AddressSpace),
    Attribute,
    Typedef,
    Static,
    Inline,
    Kernel,
    /// A macro of the driver that stands for `kernel` and its attributes.
    KernelMacro,
    Void,
    /// One of the words of `unsigned long int`.
    Integer,
    Record,
    Enum,
    Typeof,
    AutoType,
}

fn keyword(word: &str) -> Option<Keyword> {
    // Some keywords may also be spelt as in `__const` and `__const__`.
    let underscored = word.strip_prefix("__");
    let bare = underscored.map_or(word, |rest| rest.trim_matches('_'));
    Some(match (word, bare) {
        (_, "const" | "volatile" | "restrict" | "register" | "auto") => Keyword::Qualifier,
        (_, "read_only" | "write_only" | "read_write") => Keyword::Qualifier,
        (_, "generic" | "pipe" | "nosvm") | ("__extension__", _) => Keyword::Qualifier,
        (_, "attribute" | "Alignas") if underscored.is_some() => Keyword::Attribute,
        (_, "inline") => Keyword::Inline,
        (_, "kernel") => Keyword::Kernel,
        (_, "kernel_exec") => Keyword::KernelMacro,
        (_, "typeof") => Keyword::Typeof,
        ("_Alignas", _) => Keyword::Attribute,
        ("typedef", _) => Keyword::Typedef,
        ("static" | "extern", _) => Keyword::Static,
        ("void", _) => Keyword::Void,
        ("signed" | "__signed__" | "unsigned", _) => Keyword::Integer,
        ("char" | "short" | "int" | "long" | "_Bool", _) => Keyword::Integer,
        ("struct" | "union", _) => Keyword::Record,
        ("enum", _) => Keyword::Enum,
        ("__auto_type", _) => Keyword::AutoType,
        _ => Keyword::Space(underscored.unwrap_or(word).parse().ok()?),
    })
}

/// The type that words such as `unsigned long int` name.
fn integer_type(words: &[&str]) -> Plain {
    let count = |word: &str| words.iter().filter(|own| **own == word).count();
    let has = |word| count(word) > 0;
    let (signed, unsigned) = match () {
        _ if has("Bool") => (Scalar::UChar, Scalar::UChar),
        _ if has("char") => (Scalar::Char, Scalar::UChar),
        _ if has("short") => (Scalar::Short, Scalar::UShort),
        _ if has("long") => (Scalar::Long, Scalar::ULong),
        _ => (Scalar::Int, Scalar::UInt),
    };
    Plain {
        is_lookalike: has("Bool") || count("long") > 1 || (has("char") && has("signed")),
        ..Plain::of(Some(if has("unsigned") { unsigned } else { signed }))
    }
}

impl Parser<'_> {
    /// Some of these words are keywords only in later versions, and names in earlier ones.
    fn keyword_ahead(&self, count: usize) -> Option<Keyword> {
        let word = self.ahead(count);
        let may_be_name = matches!(
            word,
            "generic" | "pipe" | "nosvm" | "typeof" | "kernel_exec"
        );
        let is_followed = self.kind_ahead(count + 1) == Some(TokenKind::Word)
            || (self.ahead(count + 1) == "(" && matches!(word, "typeof" | "kernel_exec"))
            || (self.ahead(count + 1) == "*" && word == "generic");
        if may_be_name && (!is_followed || self.meaning(word).is_some()) {
            return None;
        }
        keyword(word)
    }

    /// The type that a word names. One that nothing declares may be the driver's, as it must be if
    /// another name follows it.
    fn type_ahead(&self, count: usize) -> Option<Type> {
        let word = self.ahead(count);
        match self.meaning(word) {
            Some(Meaning::Type(ty)) => Some(ty.clone()),
            Some(_) => None,
            None => Type::built_in(word).or_else(|| {
                let is_word = |count| self.kind_ahead(count) == Some(TokenKind::Word);
                let is_operator = matches!(word, "sizeof" | "vec_step" | "__alignof__");
                (is_word(count) && is_word(count + 1) && !is_operator).then(Type::plain)
            }),
        }
    }

    pub(super) fn starts_type(&self, count: usize) -> bool {
        if self.ahead(count) == "__extension__" {
            return self.ahead(count + 1) != "__extension__" && self.starts_type(count + 1);
        }
        self.keyword_ahead(count).is_some() || self.type_ahead(count).is_some()
    }

    pub(super) fn specifiers(&mut self) -> ReadResult<(Type, Specifiers)> {
        let mut found = Specifiers::default();
        let (mut named, mut space, mut vector) = (None, AddressSpace::Unstated, None);
        let mut integer_words = Vec::new();
        loop {
            let Some(keyword) = self.keyword_ahead(0) else {
                match self.type_ahead(0) {
                    Some(ty) if named.is_none() => named = Some(ty),
                    _ => break,
                }
                self.at += 1;
                continue;
            };
            if keyword == Keyword::Attribute {
                vector = self.attributes()?.or(vector);
                continue;
            }
            let word = self.peek();
            self.at += 1;
            match keyword {
                Keyword::Qualifier | Keyword::Attribute => found.is_const |= word.contains("const"),
                Keyword::Space(stated) => space = stated,
                Keyword::Typedef => found.is_typedef = true,
                Keyword::Static => found.is_static = true,
                Keyword::Inline => self.unit.promises.push(self.at - 1),
                Keyword::Kernel => found.is_kernel = true,
                Keyword::KernelMacro => {
                    self.skip_brackets()?;
                    found.is_kernel = true;
                }
                Keyword::Void => named = Some(TypeKind::Void.into()),
                Keyword::Integer => {
                    integer_words.push(word.trim_matches('_'));
                    named = Some(integer_type(&integer_words).into());
                }
                Keyword::AutoType => (named, found.is_inferred) = (Some(Type::plain()), true),
                Keyword::Record => named = Some(self.nested(Self::record)?),
                Keyword::Enum => named = Some(self.enumeration()?),
                Keyword::Typeof => named = Some(self.nested(Self::type_of)?),
            }
        }
        let mut ty = named.unwrap_or_else(Type::plain).within(space);
        if let Some(vector) = vector {
            ty = vector.of(ty);
        }
        Ok((ty, found))
    }

    /// Reads the qualifiers that follow a `*`, and gives the address space among them.
    pub(super) fn qualifiers(&mut self) -> ReadResult<AddressSpace> {
        let mut space = AddressSpace::Unstated;
        loop {
            self.attributes()?;
            match self.keyword_ahead(0) {
                Some(Keyword::Space(stated)) => space = stated,
                Some(Keyword::Qualifier) => {}
                _ => return Ok(space),
            }
            self.at += 1;
        }
    }

    /// Passes over any attributes, and gives the one that makes a vector type.
    pub(super) fn attributes(&mut self) -> ReadResult<Option<VectorAttribute>> {
        let mut vector = None;
        while self.keyword_ahead(0) == Some(Keyword::Attribute) {
            self.at += 1;
            for at in self.skip_brackets()? {
                match self.tokens[at].text.trim_matches('_') {
                    "const" | "pure" if self.tokens[at + 1].kind != TokenKind::Word => {
                        self.unit.promises.push(at);
                    }
                    "ext_vector_type" => {
                        let count = self.tokens.get(at + 1..at + 4).and_then(constant::evaluate);
                        let lanes = count.and_then(|count| u8::try_from(count).ok());
                        vector = Some(VectorAttribute(lanes.filter(|lanes| *lanes > 1)));
                    }
                    "vector_size" => vector = Some(VectorAttribute(None)),
                    _ => {}
                }
            }
        }
        Ok(vector)
    }

    fn type_of(&mut self) -> ReadResult<Type> {
        self.expect("(")?;
        let ty = match self.starts_type(0) {
            true => self.type_name()?,
            false => self.expression()?.ty,
        };
        self.expect(")")?;
        Ok(ty)
    }

    fn enumeration(&mut self) -> ReadResult<Type> {
        self.attributes()?;
        self.accept_word();
        if self.accept("{") {
            let mut next = Some(0);
            while let Some(name) = self.accept_word() {
                self.attributes()?;
                if self.accept("=") {
                    let given = self.assignment()?;
                    next = self.unit.integer_of(&self.tokens[given.tokens]);
                }
                let known = next.map(|value| (name.clone(), value));
                self.unit.enumerators.extend(known);
                next = next.and_then(|value| value.checked_add(1));
                self.declare(&name, Meaning::Enumerator);
                self.accept(",");
            }
            self.expect("}")?;
        }
        Ok(Type::plain())
    }

    fn record(&mut self) -> ReadResult<Type> {
        let start = self.at - 1;
        self.attributes()?;
        let tag = self.accept_word();
        let is_defined_here = self.peek() == "{";
        // A definition is of a new type, unless its own scope has declared the tag.
        let visible = if is_defined_here { 1 } else { usize::MAX };
        let mut scopes = self.scopes.iter().rev().take(visible);
        let known = scopes.find_map(|scope| scope.tags.get(tag.as_ref()?).copied());
        let index = known.unwrap_or(self.unit.records.len());
        if known.is_none() {
            self.unit.records.push(Record {
                tag: tag.as_ref().map(|_| self.at - 1),
                is_union: self.tokens[start].is("union"),
                tokens: self.since(start),
                ..Record::default()
            });
            self.scope().tags.extend(tag.map(|tag| (tag, index)));
        }
        if self.accept("{") {
            let mut fields = Vec::new();
            while !self.accept("}") {
                if !self.accept(";") && !self.accept_pragma() {
                    self.fields(&mut fields)?;
                }
            }
            let sizes = fields.iter().map(|it| self.unit.smallest_scalar(&it.ty));
            let (smallest_scalar, tokens) = (sizes.min(), self.since(start));
            let record = &mut self.unit.records[index];
            (record.smallest_scalar, record.tokens) = (smallest_scalar, tokens);
            record.fields = Some(fields);
        }
        Ok(TypeKind::Record(index).into())
    }

    /// Reads one declaration within a struct.
    fn fields(&mut self, fields: &mut Vec<Field>) -> ReadResult<()> {
        let (base, _) = self.specifiers()?;
        if self.peek() == ";" {
            // The fields of a member without a name are reached as the enclosing type's own.
            if let TypeKind::Record(inner) = base.kind {
                let inner = &self.unit.records[inner];
                fields.extend(inner.fields.iter().flatten().map(|field| Field {
                    overlaps: field.overlaps || inner.is_union,
                    ..field.clone()
                }));
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(base.clone())?;
            let Some(at) = declarator.name else {
                return Err(self.expected("the name of a field"));
            };
            fields.push(Field {
                name: self.tokens[at].text.clone(),
                at,
                ty: declarator.ty,
                overlaps: false,
            });
            if !self.accept(",") {
                return Ok(());
            }
        }
    }
}
