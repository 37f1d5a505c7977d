//! Why a launch cannot be made a test.

use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// It prints as what the user is told of the launch.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Loss {
    #[error("its program was never seen to be built")]
    UnseenProgram,
    #[error("its program is linked from parts that have no source")]
    LinkedWithoutSource,
    #[error("its program could not be saved: {0}")]
    UnsavedProgram(Arc<io::Error>),
    #[error("the driver refused it with the code {0}")]
    Refused(i32),
    #[error("its queue was held up, and the host's memory cannot be read later on")]
    HeldUp,
    #[error("it may wait for a user event that the application had not set yet")]
    Gated,
    #[error("argument {0} was not set through `clSetKernelArg`")]
    UnsetArgument(usize),
    #[error("argument {0} is shared virtual memory")]
    SharedMemory(usize),
    #[error("argument {0} is a buffer in shared virtual memory")]
    BufferInSharedMemory(usize),
    #[error(
        "argument {0} could not be cleared when it was made, so it may hold data that is not for \
         a test"
    )]
    Uncleared(usize),
    #[error("the driver gave the code {code} in place of its {data}")]
    UnreadData { data: &'static str, code: i32 },
    #[error("its {data} could not be saved: {error}")]
    UnsavedData {
        data: &'static str,
        error: Arc<io::Error>,
    },
}

/// A loss as the ledger has it. It is kept in words, so that any version of kernlit can show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct NotedLoss(String);

impl Loss {
    pub fn of_program(error: io::Error) -> Self {
        Loss::UnsavedProgram(error.into())
    }

    pub fn noted(&self) -> NotedLoss {
        NotedLoss(self.to_string())
    }
}

#[test]
fn the_ledger_has_a_loss_as_plain_text() {
    let outputs: Result<(), _> = Err(Loss::SharedMemory(2).noted());
    let stored = r#"{"Err":"argument 2 is shared virtual memory"}"#;
    assert_eq!(serde_json::to_string(&outputs).unwrap(), stored);
    assert_eq!(serde_json::from_str(stored).ok(), Some(outputs));
}
