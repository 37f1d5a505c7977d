//! A worker's own loop.

use crate::common::model::protocol::{self, Inbox, Message, Reply, Request};
use crate::common::sys::{self, Link};
use crate::worker::execute::Executor;
use crate::worker::opencl::{self, Context};
use std::sync::Arc;

/// Compilers recurse deeply, and so do arguments whose expressions use one another.
const STACK_BYTES: usize = 64 << 20;

/// Answers requests until the parent hangs up.
pub fn serve(link: Link) {
    let answer_all = move || {
        let (mut inbox, mut executor) = (Inbox::default(), None);
        while inbox.fill(&link) {
            while let Some(Ok(request)) = inbox.take() {
                let reply = answer(request, &mut executor, &link);
                sys::flush_c_streams();
                let _ = protocol::send(
                    &link,
                    &Message::Reply {
                        reply,
                        peak_memory: sys::peak_memory(),
                    },
                );
            }
        }
        // Releasing a context can hang, and the process is about to end.
        std::mem::forget(executor);
    };
    let _ = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(answer_all)
        .map(|thread| thread.join());
}

fn answer(request: Request, executor: &mut Option<Executor>, link: &Link) -> Reply {
    match (request, executor) {
        (Request::ListDevices, _) => {
            let mut inventory = opencl::list_devices();
            inventory.unloaded = sys::driver_libraries()
                .into_iter()
                .filter(|library| !sys::is_loaded(library))
                .collect();
            Reply::Devices(inventory)
        }
        (Request::Open(facts), executor) => match Context::open(&facts) {
            Ok(context) => {
                *executor = Some(Executor::new(context, Arc::unwrap_or_clone(facts)));
                Reply::Opened
            }
            Err(error) => Reply::Unable(error.to_string()),
        },
        (_, None) => Reply::Unable("no device is open".into()),
        (Request::Build { test, choice }, Some(executor)) => {
            Reply::Built(executor.build(test, choice).into())
        }
        (Request::SweepSizes { case, options }, Some(executor)) => executor
            .sweep_sizes(case, &options)
            .map_or_else(Reply::Ran, Reply::Sizes),
        (
            Request::Run {
                case,
                size,
                options,
            },
            Some(executor),
        ) => {
            let announce = |step| drop(protocol::send(link, &Message::Step(step)));
            Reply::Ran(
                executor
                    .run(case, size.as_ref(), &options, &announce)
                    .into(),
            )
        }
        (Request::Describe, Some(executor)) => executor
            .describe()
            .map_or(Reply::Unable("nothing is built".into()), Reply::Described),
        (Request::Score, Some(executor)) => {
            crate::common::model::measure_device(&executor.context, &executor.facts)
                .map_or_else(Reply::Unable, Reply::Scored)
        }
    }
}
