//! One batching evaluator for all threads.
//!
//! A thread encodes its leaves and queues them. Whichever thread finds a net free takes the whole
//! queue as one batch, and hands the others their answers. So with one net on a GPU, the threads
//! search while it computes, and the batches grow to what keeps it busy.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules};
use inarow_replay::{Encoder, Encoding};
use inarow_search::{BatchEvaluator, EvalError};
use inarow_train::{Answers, BatchNet};

type Ticket = u64;

/// The answers of a whole batch, and the row at which one thread's begin.
type Reply = Result<(Arc<Answers>, usize), String>;

struct State {
    free_nets: Vec<Box<dyn BatchNet>>,
    queue: Vec<(Ticket, Encoder)>,
    replies: HashMap<Ticket, Reply>,
    tickets: Ticket,
}

pub(crate) struct SharedNets {
    rules: Rules,
    encoding: Encoding,
    state: Mutex<State>,
    batch_done: Condvar,
}

impl SharedNets {
    pub fn new(rules: Rules, nets: Vec<Box<dyn BatchNet>>) -> Result<SharedNets> {
        let first = nets.first().ok_or_else(|| Error::usage("batched self-play needs a net"))?;
        let encoding = first.encoding();
        let state =
            State { free_nets: nets, queue: Vec::new(), replies: HashMap::new(), tickets: 0 };
        Ok(SharedNets { rules, encoding, state: Mutex::new(state), batch_done: Condvar::new() })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(&self, leaves: Encoder) -> Reply {
        let mut state = self.lock();
        state.tickets += 1;
        let ticket = state.tickets;
        state.queue.push((ticket, leaves));
        loop {
            if let Some(reply) = state.replies.remove(&ticket) {
                return reply;
            }
            let free_net = if state.queue.is_empty() { None } else { state.free_nets.pop() };
            let Some(mut net) = free_net else {
                state = self.batch_done.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let requests = std::mem::take(&mut state.queue);
            drop(state);
            let replies = self.answer_together(net.as_mut(), requests);
            state = self.lock();
            state.free_nets.push(net);
            state.replies.extend(replies);
            self.batch_done.notify_all();
        }
    }

    fn answer_together(
        &self,
        net: &mut dyn BatchNet,
        requests: Vec<(Ticket, Encoder)>,
    ) -> Vec<(Ticket, Reply)> {
        let mut batch = Encoder::new(self.rules, self.encoding);
        let mut first_rows = Vec::new();
        for (ticket, leaves) in &requests {
            first_rows.push((*ticket, batch.count()));
            batch.append(leaves);
        }
        // Other threads wait for this batch, so even a panic must give them an answer.
        let answers = match catch_unwind(AssertUnwindSafe(|| Answers::ask(net, batch))) {
            Ok(answers) => answers.map(Arc::new).map_err(|error| error.to_string()),
            Err(_) => Err("the net panicked".to_owned()),
        };
        let reply = |(ticket, row)| (ticket, answers.clone().map(|answers| (answers, row)));
        first_rows.into_iter().map(reply).collect()
    }
}

impl BatchEvaluator for &SharedNets {
    fn evaluate_all(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<(f32, Vec<f32>)>, EvalError> {
        let mut encoder = Encoder::new(self.rules, self.encoding);
        leaves.iter().for_each(|(position, _)| encoder.push(position));
        let (answers, first_row) = self.ask(encoder)?;
        Ok(answers.for_leaves(first_row, leaves))
    }
}
