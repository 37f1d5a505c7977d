//! Parses declarations, their declarators and initializers, and the definitions of functions.

use super::specifiers::Specifiers;
use super::{Meaning, Parser, ReadResult};
use crate::constant;
use crate::token::TokenKind;
use crate::tree::{Declared, Expr, Function, Tokens, Typedef, Variable, VariableId};
use crate::types::{AddressSpace, Length, Signature, Type, TypeKind};
use std::rc::Rc;

pub struct Declarator {
    /// The token of its name, if it has one.
    pub name: Option<usize>,
    pub ty: Type,
}

/// One step from a type to the one that a declarator gives its name.
enum Derivation {
    Pointer(AddressSpace),
    Array(Length),
    Function(Vec<VariableId>, Tokens),
}

impl Parser<'_> {
    /// Reads up to the semicolon or the end of a function, and gives the variables.
    pub(super) fn declaration(&mut self) -> ReadResult<Vec<Declared>> {
        let start = self.at;
        let mut declared = Vec::new();
        if self.accept("_Static_assert") {
            self.skip_brackets()?;
            return self.expect(";").map(|()| declared);
        }
        let (base, specifiers) = self.specifiers()?;
        while !self.accept(";") {
            let Declarator { name, ty } = self.declarator(base.clone())?;
            let Some(at) = name else {
                return Err(self.expected("a name"));
            };
            match ty.kind {
                _ if specifiers.is_typedef => {
                    self.declare(&self.tokens[at].text, Meaning::Type(ty.clone()));
                    let tokens = self.since(start);
                    self.unit.typedefs.push(Typedef { at, tokens, ty });
                }
                TypeKind::Function(signature) => {
                    if self.function(start, at, signature, specifiers.is_kernel)? {
                        break;
                    }
                }
                _ => declared.push(self.variable(at, ty, &specifiers)?),
            }
            if self.peek() != ";" {
                self.expect(",")?;
            }
        }
        Ok(declared)
    }

    /// Reads the body that may follow a function's declarator, and says whether there was one.
    fn function(
        &mut self,
        start: usize,
        at: usize,
        signature: Rc<Signature>,
        is_kernel: bool,
    ) -> ReadResult<bool> {
        let name = self.tokens[at].text.clone();
        let mut result = signature.result.clone();
        // Only the compiler can tell which overload a call means.
        let mut head = self.tokens[start..self.at].iter();
        let is_overloadable = head.any(|word| word.text.trim_matches('_') == "overloadable");
        if is_overloadable && let TypeKind::Plain(plain) = &mut result.kind {
            plain.scalar = None;
        }
        self.declare(&name, Meaning::Function(result));
        let mut body = None;
        if self.peek() == "{" && self.scopes.len() == 1 {
            self.touches_memory = false;
            body = Some(self.scoped(|parser| {
                for &id in &signature.parameters {
                    let name = parser.unit.variable(id).name.clone();
                    parser.declare(&name, Meaning::Variable(id));
                }
                parser.statement()
            })?);
        }
        let has_body = body.is_some();
        self.unit.functions.push(Function {
            name,
            at,
            tokens: self.since(start),
            signature,
            is_kernel,
            is_overloadable,
            body,
            touches_memory: has_body && self.touches_memory,
        });
        Ok(has_body)
    }

    fn variable(&mut self, at: usize, ty: Type, specifiers: &Specifiers) -> ReadResult<Declared> {
        let is_automatic = self.scopes.len() > 1
            && !specifiers.is_static
            && matches!(ty.space, AddressSpace::Unstated | AddressSpace::Private);
        // Before a pointer, `const` is about what it points to.
        let is_const = specifiers.is_const && !ty.innermost().0.is_pointer();
        let is_fixed = is_const || ty.space == AddressSpace::Constant;
        let is_sampler = matches!(ty.kind, TypeKind::Sampler);
        self.touches_memory |= ty.space == AddressSpace::Local;
        let variable = self.add_variable(Some(at), ty, is_automatic);
        let mut values = Vec::new();
        if self.accept("=") {
            self.initializer(&mut values)?;
        }
        if let (true, [value]) = (specifiers.is_inferred, &values[..]) {
            let ty = &mut self.unit.variables[variable.0].ty;
            *ty = value.ty.as_value().within(ty.space);
        }
        let is_known = matches!(&values[..], [value] if self.unit.is_constant(value));
        self.unit.variables[variable.0].is_constant = is_fixed && is_known;
        // A sampler that is initialized with itself has no value.
        if is_sampler && values.iter().all(|own| own.variable() != Some(variable)) {
            self.unit.variables[variable.0].sampler = values.first().cloned();
        }
        Ok(Declared {
            variable,
            values,
            end: self.at,
        })
    }

    fn add_variable(&mut self, at: Option<usize>, ty: Type, is_automatic: bool) -> VariableId {
        let id = VariableId(self.unit.variables.len());
        let name = at.map_or("".into(), |at| self.tokens[at].text.clone());
        if at.is_some() {
            self.declare(&name, Meaning::Variable(id));
        }
        self.unit.variables.push(Variable {
            name,
            at: at.unwrap_or(self.at - 1),
            ty,
            is_automatic,
            is_address_taken: false,
            is_constant: false,
            sampler: None,
        });
        id
    }

    /// Adds the initializer's expressions to `values`, however deep its braces are.
    pub(super) fn initializer(&mut self, values: &mut Vec<Expr>) -> ReadResult<()> {
        if !self.accept("{") {
            values.push(self.assignment()?);
            return Ok(());
        }
        while !self.accept("}") {
            self.designators()?;
            self.nested(|parser| parser.initializer(values))?;
            if self.peek() != "}" {
                self.expect(",")?;
            }
        }
        Ok(())
    }

    fn designators(&mut self) -> ReadResult<()> {
        loop {
            match self.peek() {
                "." => self.at += 2,
                "[" => _ = self.skip_brackets()?,
                "=" => self.at += 1,
                _ if self.ahead(1) == ":" => self.at += 2,
                _ => return Ok(()),
            }
        }
    }

    pub(super) fn type_name(&mut self) -> ReadResult<Type> {
        let (base, _) = self.specifiers()?;
        Ok(self.declarator(base)?.ty)
    }

    pub(super) fn declarator(&mut self, mut ty: Type) -> ReadResult<Declarator> {
        let mut derivations = Vec::new();
        let name = self.nested(|parser| parser.derivations(&mut derivations))?;
        for derivation in derivations {
            ty = match derivation {
                Derivation::Pointer(space) => Type::pointer_to(ty).within(space),
                Derivation::Array(length) => Type::array_of(ty, length),
                Derivation::Function(parameters, tokens) => {
                    let signature = Signature {
                        result: ty,
                        parameters,
                        tokens,
                    };
                    TypeKind::Function(signature.into()).into()
                }
            };
        }
        if let Some(vector) = self.attributes()? {
            ty = vector.of(ty);
        }
        Ok(Declarator { name, ty })
    }

    /// Adds the steps in the order in which they apply, and gives the token of the name.
    fn derivations(&mut self, steps: &mut Vec<Derivation>) -> ReadResult<Option<usize>> {
        self.attributes()?;
        while self.accept("*") {
            self.deepen()?;
            steps.push(Derivation::Pointer(self.qualifiers()?));
        }
        let mut inner = Vec::new();
        let mut name = None;
        if self.kind_ahead(0) == Some(TokenKind::Word) {
            name = Some(self.at);
            self.at += 1;
        } else if self.peek() == "(" && self.ahead(1) != ")" && !self.starts_type(1) {
            self.at += 1;
            name = self.nested(|parser| parser.derivations(&mut inner))?;
            self.expect(")")?;
        }
        let mut suffixes = Vec::new();
        loop {
            self.deepen()?;
            match self.peek() {
                "[" => suffixes.push(self.array_length()?),
                "(" => suffixes.push(self.scoped(Self::parameters)?),
                _ => break,
            }
        }
        steps.extend(suffixes.into_iter().rev());
        steps.extend(inner);
        Ok(name)
    }

    fn array_length(&mut self) -> ReadResult<Derivation> {
        let brackets = self.skip_brackets()?;
        let inside = &self.tokens[brackets.start + 1..brackets.end - 1];
        Ok(Derivation::Array(match constant::evaluate(inside) {
            Some(length) => Length::Known(length),
            None if inside.is_empty() => Length::Open,
            None => Length::Unknown,
        }))
    }

    fn parameters(&mut self) -> ReadResult<Derivation> {
        let start = self.at;
        self.expect("(")?;
        let mut parameters = Vec::new();
        while !self.accept(")") {
            if !self.accept("...") {
                let (base, _) = self.specifiers()?;
                let Declarator { name, ty } = self.declarator(base)?;
                if !ty.is_void() {
                    parameters.push(self.add_variable(name, ty.as_value(), true));
                }
            }
            if self.peek() != ")" {
                self.expect(",")?;
            }
        }
        Ok(Derivation::Function(parameters, self.since(start)))
    }
}
