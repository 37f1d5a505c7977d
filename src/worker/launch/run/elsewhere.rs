//! Keeps what a driver writes during a launch out of the test's folder.

use std::env;
use std::path::PathBuf;

/// The worker is in the temporary folder for as long as this lasts.
pub struct Elsewhere {
    home: PathBuf,
}

impl Elsewhere {
    /// It is `None` if the worker stays where it is. No launch depends on that.
    pub fn go() -> Option<Self> {
        let home = env::current_dir().ok()?;
        env::set_current_dir(env::temp_dir()).ok()?;
        Some(Elsewhere { home })
    }
}

impl Drop for Elsewhere {
    fn drop(&mut self) {
        let _ = env::set_current_dir(&self.home);
    }
}
