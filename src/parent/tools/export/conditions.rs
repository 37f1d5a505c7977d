//! Writes a `check` or an `until`.

use super::c_text::{self, Fields};
use super::fixed::Need;
use super::writer::CWriter;
use crate::common::model::transcript::{ConditionInC, ConditionInput};
use itertools::Itertools;
use kernlit_parser::Type;

impl CWriter<'_> {
    /// The address of its `struct condition`.
    pub fn condition(&mut self, condition: &ConditionInC) -> String {
        self.needs.insert(Need::Conditions);
        self.counters = self.counters.max(condition.counters.len());
        let text = &self.parsed.source.text()[condition.span.range()];
        let text = text
            .split_whitespace()
            .filter(|word| *word != "\\")
            .join(" ");
        let inputs = condition.inputs.iter();
        let inputs = Vec::from_iter(inputs.map(|(ty, input)| self.condition_input(ty, input)));
        let counters = Vec::from_iter(condition.counters.iter().map(|name| c_text::string(name)));
        let mut fields = Fields::default();
        fields.set("text", c_text::string(&text));
        fields.set("holds", self.add_functions(condition, &text));
        let inputs = self.array("struct condition_input", "inputs", &inputs);
        fields.list("inputs", inputs);
        let counters = self.array("const char *const", "counters", &counters);
        fields.list("counters", counters);
        self.constant("struct condition", "condition", &fields.block())
    }

    /// Gives the name of the one that is the whole condition.
    fn add_functions(&mut self, condition: &ConditionInC, text: &str) -> String {
        self.tables += &format!("/* The parts of `{}`. */\n", c_text::comment(text));
        let mut names: Vec<String> = Vec::new();
        for function in &condition.functions {
            let mut body = function.body.clone();
            // `$1` must not take the start of `$10`.
            for (number, name) in names.iter().enumerate().rev() {
                body = body.replace(&format!("${number}"), name);
            }
            let (ty, name) = (
                if function.is_real { "double" } else { "whole" },
                self.new_name("term"),
            );
            self.tables += &format!("static {ty} {name}(void)\n{{\n    {body}\n}}\n");
            names.push(name);
        }
        names.pop().expect("the condition itself is a function")
    }

    fn condition_input(&mut self, ty: &Type, input: &ConditionInput) -> String {
        let mut fields = Fields::default();
        fields.set("type", self.type_of(ty));
        match input {
            ConditionInput::Given(bytes) => (fields.set("kind", "GIVEN"))
                .set("number", bytes.len())
                .set("data", self.data("for check", ty, bytes)),
            ConditionInput::Argument(index) => {
                fields.set("kind", "FINAL_ARGUMENT").set("number", index)
            }
            ConditionInput::Named(buffer) => {
                fields.set("kind", "FINAL_NAMED").set("number", buffer)
            }
        };
        fields.text()
    }
}
