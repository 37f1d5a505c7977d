//! Shares pieces of work out among workers, which it keeps from one stage to the next.

use crate::common::parallel::on_own_threads;
use crate::parent::client::{Client, NoReply, StopFlag};
use crate::parent::settings::Settings;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Crew {
    /// For each thread, one client for each device. A worker starts only when it is first needed.
    hands: Vec<Vec<Client>>,
}

impl Crew {
    /// `first` has a client for each device.
    pub fn new(first: Vec<Client>, settings: &Settings, stop: &StopFlag) -> Self {
        let threads = (settings.jobs / first.len()).max(1);
        Crew::of_threads(threads, first, settings, stop)
    }

    pub fn of_threads(
        threads: usize,
        first: Vec<Client>,
        settings: &Settings,
        stop: &StopFlag,
    ) -> Self {
        let like = |client: &Client| Client::new(&client.device, settings.worker_memory, stop);
        let mut hands = Vec::from_iter((1..threads).map(|_| first.iter().map(like).collect()));
        hands.insert(0, first);
        Crew { hands }
    }

    /// Gives the results in the order of the `pieces`. The first piece goes to the first worker,
    /// which is the likeliest to hold its program.
    pub fn each<'p, P: Sync, T: Send>(
        &mut self,
        pieces: &'p [P],
        work: impl Fn(&mut [Client], &'p P) -> Result<T, NoReply> + Sync,
    ) -> Result<Vec<T>, NoReply> {
        let next = AtomicUsize::new(self.hands.len());
        let serve = |mut index: usize, clients: &mut [Client]| {
            let mut done = Vec::new();
            while let Some(piece) = pieces.get(index) {
                let result = work(clients, piece);
                if result.is_err() {
                    next.store(pieces.len(), Ordering::Relaxed);
                }
                done.push((index, result));
                index = next.fetch_add(1, Ordering::Relaxed);
            }
            done
        };
        let hands = self.hands.iter_mut().take(pieces.len()).enumerate();
        let done = on_own_threads(hands, |(index, clients)| serve(index, clients));
        let mut all = Vec::from_iter(done.into_iter().flatten());
        all.sort_by_key(|(index, _)| *index);
        all.into_iter().map(|(_, result)| result).collect()
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.hands
            .iter_mut()
            .flatten()
            .for_each(Client::dismiss_worker);
    }
}
