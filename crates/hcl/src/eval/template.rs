//! Rendering templates.

use gkeel_diag::Span;

use super::expr::{Known, LONGEST_NAME};
use super::{Evaluator, Scope, failed};
use crate::syntax::{Expr, Part, parse_template_text};
use crate::value::{Data, Str, StrBuilder, Value};

/// How deep template files may include each other.
const DEEPEST_TEMPLATE: usize = 32;

/// Text under construction, some of which may be unknown.
#[derive(Default)]
pub(crate) struct Rendering {
    text: StrBuilder,
    unknown: Option<Value>,
    /// Some of the text is known, so the whole is not empty.
    has_text: bool,
    /// The text does not show all that is missing.
    shapeless: bool,
    sensitive: bool,
}

impl Rendering {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn push(&mut self, text: &str) {
        self.has_text |= !text.is_empty();
        self.text.push(text, None);
    }

    fn append(&mut self, text: &Str) {
        self.has_text |= !text.is_empty();
        self.text.append(text);
    }

    pub fn push_unknown(&mut self, unknown: &Value) {
        match &unknown.data {
            Data::Unknown(what) if what.contains("${") => self.push(what),
            Data::Unknown(what) => self.text.push(&format!("${{{what}}}"), None),
            _ => {}
        }
        self.unknown.get_or_insert_with(|| unknown.clone());
    }

    pub fn finish(self, sensitive: bool) -> Value {
        let (text, sensitive) = (self.text.finish(), self.sensitive || sensitive);
        let short = text.len() <= LONGEST_NAME && !text.contains('\n');
        let value = match self.unknown {
            None => text.into(),
            Some(_) if short && self.has_text && !self.shapeless && !sensitive => {
                Value::unknown(&*text)
            }
            Some(unknown) => unknown.without_shape(),
        };
        value.marked(sensitive)
    }
}

impl Value {
    /// The string that a template of these parts would give.
    pub fn concat(parts: &[Self]) -> Self {
        let mut rendering = Rendering::default();
        for part in parts {
            match part.to_text() {
                Some(text) => rendering.append(&text),
                None if part.is_unknown() => rendering.push_unknown(part),
                None => rendering.push_unknown(&failed()),
            }
        }
        rendering.finish(parts.iter().any(|part| part.sensitive))
    }

    /// An unknown that was computed from this one, and so no longer has its known text.
    pub(crate) fn without_shape(&self) -> Self {
        match &self.data {
            Data::Unknown(what) if what.contains("${") => {
                self.with(Self::unknown(what.replace("${", "{")))
            }
            _ => self.clone(),
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn template(&self, parts: &[Part], span: Span, scope: &Scope) -> Value {
        let mut rendering = Rendering::default();
        self.render(parts, span, scope, &mut rendering);
        if self.is_exhausted() { failed() } else { rendering.finish(false) }
    }

    /// Evaluates a string as a template, as `templatestring` does.
    pub fn render_text(&self, text: &Str, span: Span, variables: Value) -> Value {
        self.settle(None, || match parse_template_text(text, span) {
            Ok(template) => self.include(&template, variables, &Scope::of(self.root())),
            Err(error) => self.raise(*error),
        })
    }

    /// Evaluates a template file, which sees `variables` and nothing else.
    pub(crate) fn include(&self, template: &Expr, variables: Value, scope: &Scope) -> Value {
        if scope.templates >= DEEPEST_TEMPLATE {
            let message =
                format!("templates include each other past the limit of {DEEPEST_TEMPLATE} levels");
            self.exceed(Some(template.span), message);
        }
        self.eval(template, &scope.for_template().bind_all(variables))
    }

    fn render(&self, parts: &[Part], span: Span, scope: &Scope, into: &mut Rendering) {
        for part in parts {
            let before = into.len();
            if let Err(unknown) = crate::with_stack(|| self.render_part(part, span, scope, into)) {
                into.shapeless |= !matches!(part, Part::Insert(_));
                into.push_unknown(&unknown);
            }
            let too_long = into.len() > gkeel_diag::limits::FILE_BYTES;
            if !self.afford_text(if too_long { into.len() } else { into.len() - before }, span) {
                return;
            }
        }
    }

    fn render_part(
        &self,
        part: &Part,
        span: Span,
        scope: &Scope,
        into: &mut Rendering,
    ) -> Known<()> {
        match part {
            Part::Text(text) => into.append(text),
            Part::Insert(expr) => {
                let value = self.eval(expr, scope);
                into.sensitive |= value.sensitive;
                if value.is_unknown() {
                    return Err(value);
                }
                let wanted = ("what is put in a string", "a string, a number or a bool");
                into.append(&*self.need((&value, expr.span), wanted, Value::to_text)?);
            }
            Part::If(condition, then, otherwise) => {
                let (truth, sensitive) = self.condition(condition, scope)?;
                into.sensitive |= sensitive;
                self.render(if truth { then } else { otherwise }, span, scope, into);
            }
            Part::For(over, body) => {
                let (turns, sensitive) = self.turns(over, scope)?;
                into.sensitive |= sensitive;
                for scope in turns.take_while(|_| !self.is_exhausted()) {
                    self.render(body, span, &scope, into);
                }
            }
        }
        Ok(())
    }
}
