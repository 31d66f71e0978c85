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

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Receiver, Sender};

    use inarow_replay::Input;

    use super::*;

    /// Its value is the number of stones. It tells each batch's size, and then waits to be let go.
    struct CountsStones {
        sizes: Sender<usize>,
        go: Receiver<()>,
    }

    impl BatchNet for CountsStones {
        fn forward(&mut self, input: &Input) -> Result<Answers> {
            self.sizes.send(input.positions()).unwrap();
            self.go.recv().unwrap();
            let planes = input.planes().unwrap();
            let stones = planes
                .outer_iter()
                .map(|board| f32::from(board.slice(ndarray::s![1..3, .., ..]).sum()));
            Ok(Answers::new(ndarray::Array2::zeros((input.positions(), 42)), stones.collect()))
        }
    }

    #[test]
    fn threads_that_wait_share_one_batch_and_get_their_own_answers() {
        let (sizes, batch_sizes) = mpsc::channel();
        let (let_go, go) = mpsc::channel();
        let shared =
            SharedNets::new(Rules::CONNECT4, vec![Box::new(CountsStones { sizes, go })]).unwrap();
        let ask = |moves: &str| {
            let position = Position::from_notation(Rules::CONNECT4, moves).unwrap();
            (&shared).evaluate_all(&[(&position, &[][..]); 2]).map(|answers| answers[1].0).ok()
        };
        std::thread::scope(|scope| {
            let first = scope.spawn(|| ask("1"));
            assert_eq!(batch_sizes.recv(), Ok(2));
            let others = ["12", "123", "1234"].map(|moves| scope.spawn(move || ask(moves)));
            while shared.lock().queue.len() < 3 {
                std::thread::yield_now();
            }
            (0..2).for_each(|_| let_go.send(()).unwrap());
            assert_eq!(batch_sizes.recv(), Ok(6));
            assert_eq!(first.join().unwrap(), Some(1.0));
            assert_eq!(others.map(|thread| thread.join().unwrap()), [2.0, 3.0, 4.0].map(Some));
        });
        // The net now panics, which must come back as an error.
        drop(let_go);
        assert_eq!(ask("1"), None);
    }
}
