//! What the handlers of keys write to while a section is read.
//!
//! Each type holds only what its keys may set. A section inherits by starting from a copy of what
//! the section above it left: `[test]` from `[config]`, and `[launch]` from `[test]`.

use super::patterns::Patterns;
use crate::diagnostics::Spanned;
use crate::model::{Acceptance, Argument, CaseSettings, Config, Definitions, Expr, WorkSpec};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What the keys for a whole file have set.
pub(crate) struct FileKeys<'a> {
    pub config: Config,
    pub patterns: &'a mut Patterns,
}

/// What one section's keys for a whole case have set.
#[derive(Default)]
pub(crate) struct CaseKeys {
    /// The section's own name. A name is not inherited.
    pub name: Option<String>,
    pub settings: CaseSettings,
    /// The section's own `expect_stdout` lines.
    pub printed_lines: Vec<Spanned<String>>,
    /// Those of the section's own `allow` lines.
    pub acceptances: Vec<Acceptance>,
}

impl CaseKeys {
    /// The lists start empty, because `inherit` adds those of `[config]` to them afterwards.
    pub fn inheriting(settings: &CaseSettings) -> Self {
        CaseKeys {
            name: None,
            settings: CaseSettings {
                device_extensions: Arc::default(),
                platform_extensions: Arc::default(),
                device_features: Arc::default(),
                expect_stdout: Arc::default(),
                tags: Arc::default(),
                allowed_warnings: Arc::default(),
                acceptances: Arc::default(),
                ..*settings
            },
            printed_lines: Vec::new(),
            acceptances: Vec::new(),
        }
    }

    /// The name and the settings, once the section's last key has been read.
    pub fn finish(mut self) -> (Option<String>, CaseSettings) {
        if !self.printed_lines.is_empty() {
            self.settings.expect_stdout = self.printed_lines.into();
        }
        if !self.acceptances.is_empty() {
            self.settings.acceptances = self.acceptances.into();
        }
        (self.name, self.settings)
    }
}

/// What the keys for a launch have set, apart from its arguments.
#[derive(Clone, Default)]
pub(crate) struct LaunchKeys {
    pub kernel: Option<Arc<Spanned<String>>>,
    pub work: WorkSpec,
    pub other_args: Option<Arc<Argument>>,
    pub build_options: Vec<Arc<str>>,
    pub definitions: Definitions,
    /// The `let` keys of the section that is being read.
    pub own_definitions: BTreeMap<String, Expr>,
}

impl LaunchKeys {
    /// Call this once the section's last key has been read.
    pub fn finish(&mut self) {
        let own = std::mem::take(&mut self.own_definitions);
        self.definitions.add_level(own);
    }
}
