//! One batching evaluator for all threads.
//!
//! A thread encodes its leaves and queues them. Whenever a net is free, the first thread in the
//! queue takes the queue as one batch, and hands the others their answers. So with one net on a
//! GPU, the threads search while it computes, and the batches grow to what keeps it busy.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules};
use inarow_search::{BatchEvaluator, Batching, EvalError, Evaluation};

use crate::own_search::SearchNet;
use crate::replay::{Encoder, Encoding};
use crate::train::models::{Answers, BatchNet};

/// A batch that is not full goes once no thread has joined it for so long.
const QUIET: Duration = Duration::from_micros(500);

/// The answers of a whole batch, and the row at which one thread's begin.
type Reply = Result<(Arc<Answers>, usize), String>;

struct Request {
    leaves: Encoder,
    thread: Sender<Message>,
}

/// What wakes a thread that waits.
enum Message {
    /// It is to answer these, of which the first is its own.
    Work(Box<dyn BatchNet>, Vec<Request>),
    Reply(Reply),
}

struct State {
    free_nets: Vec<Box<dyn BatchNet>>,
    queue: VecDeque<Request>,
    /// Whether the queue waits for no more threads.
    is_due: bool,
}

pub struct SharedNets {
    rules: Rules,
    encoding: Encoding,
    most_requests: usize,
    awaited_requests: usize,
    state: Mutex<State>,
}

impl SharedNets {
    /// A batch joins the leaves of at most `most_requests` threads.
    pub fn new(
        rules: Rules,
        nets: Vec<Box<dyn BatchNet>>,
        most_requests: usize,
    ) -> Result<SharedNets> {
        let first = nets.first().ok_or_else(|| Error::usage("batched play needs a net"))?;
        let encoding = first.encoding();
        let state = Mutex::new(State { free_nets: nets, queue: VecDeque::new(), is_due: false });
        Ok(SharedNets { rules, encoding, most_requests, awaited_requests: 1, state })
    }

    /// A batch waits for so many `threads`. Searches that take turns on one core, as Python's do,
    /// would otherwise find a net free for each single leaf.
    pub(crate) fn awaiting(
        rules: Rules,
        nets: Vec<Box<dyn BatchNet>>,
        threads: usize,
    ) -> Result<SharedNets> {
        Ok(SharedNets { awaited_requests: threads, ..SharedNets::new(rules, nets, usize::MAX)? })
    }

    /// For matches, where each thread plays one game. A batch holds at most `batch` positions.
    pub fn batching(rules: Rules, nets: Vec<Box<dyn BatchNet>>, batch: usize) -> Result<Batching> {
        // One more batch gathers while each net works on one.
        let games_at_once = batch * (nets.len() + 1);
        let shared = Arc::new(SharedNets::new(rules, nets, batch)?);
        Ok(Batching::new(
            Arc::new(move || Box::new(SearchNet::in_batches(shared.clone()))),
            games_at_once,
        ))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and then puts a free net to work if any thread waits.
    fn dispatch_after(&self, change: impl FnOnce(&mut State)) {
        let state = &mut *self.lock();
        change(state);
        state.is_due |= state.queue.len() >= self.awaited_requests;
        if state.is_due
            && let Some(first) = state.queue.front().map(|request| request.thread.clone())
            && let Some(net) = state.free_nets.pop()
        {
            let count = state.queue.len().min(self.most_requests);
            send(&first, Message::Work(net, state.queue.drain(..count).collect()));
            state.is_due = false;
        }
    }

    /// For the first thread in the queue, until it gets a message or no more threads come.
    fn wait_for_company(&self, inbox: &Receiver<Message>) -> Option<Message> {
        let mut waiting = 1;
        loop {
            if let Ok(message) = inbox.recv_timeout(QUIET) {
                return Some(message);
            }
            let before = std::mem::replace(&mut waiting, self.lock().queue.len());
            if waiting == before {
                self.dispatch_after(|state| state.is_due = !state.queue.is_empty());
                return None;
            }
        }
    }

    fn ask(&self, leaves: Encoder) -> Reply {
        let (thread, inbox) = mpsc::channel();
        let mut is_first = false;
        self.dispatch_after(|state| {
            is_first = state.queue.is_empty();
            state.queue.push_back(Request { leaves, thread });
        });
        let gathers = is_first && self.awaited_requests > 1;
        let mut early = gathers.then(|| self.wait_for_company(&inbox)).flatten();
        loop {
            match early
                .take()
                .map_or_else(|| inbox.recv(), Ok)
                .map_err(|cause| cause.to_string())?
            {
                Message::Reply(reply) => return reply,
                Message::Work(mut net, requests) => {
                    let answers = self.answer_together(net.as_mut(), &requests);
                    self.dispatch_after(|state| state.free_nets.push(net));
                    hand_out(&answers, &requests);
                }
            }
        }
    }

    fn answer_together(
        &self,
        net: &mut dyn BatchNet,
        requests: &[Request],
    ) -> Result<Arc<Answers>, String> {
        let mut batch = Encoder::new(self.rules, self.encoding);
        requests.iter().for_each(|request| batch.append(&request.leaves));
        // Other threads wait for this batch, so even a panic must give them an answer.
        match catch_unwind(AssertUnwindSafe(|| Answers::ask(net, batch))) {
            Ok(answers) => answers.map(Arc::new).map_err(|error| error.to_string()),
            Err(_) => Err("the net panicked".to_owned()),
        }
    }
}

fn send(thread: &Sender<Message>, message: Message) {
    thread.send(message).expect("a thread waits until it has its reply");
}

fn hand_out(answers: &Result<Arc<Answers>, String>, requests: &[Request]) {
    let mut first_row = 0;
    for request in requests {
        send(&request.thread, Message::Reply(answers.clone().map(|all| (all, first_row))));
        first_row += request.leaves.count();
    }
}

impl BatchEvaluator for &SharedNets {
    fn evaluate_all(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<(f32, Vec<f32>)>, EvalError> {
        let evaluations = self.evaluate_all_with_draws(leaves)?;
        Ok(evaluations.into_iter().map(|one| (one.value, one.logits)).collect())
    }

    fn evaluate_all_with_draws(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<Evaluation>, EvalError> {
        let mut encoder = Encoder::new(self.rules, self.encoding);
        leaves.iter().for_each(|(position, _)| encoder.push(position));
        let (answers, first_row) = self.ask(encoder)?;
        Ok(answers.for_leaves(first_row, leaves))
    }
}

#[cfg(test)]
mod tests {
    use crate::replay::Input;

    use super::*;

    /// Its value is the stones, in eighths. It tells each batch's size, and then waits to be let go.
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
                .map(|board| f32::from(board.slice(ndarray::s![1..3, .., ..]).sum()) / 8.0);
            Ok(Answers::new(ndarray::Array2::zeros((input.positions(), 42)), stones.collect()))
        }
    }

    #[test]
    fn threads_that_wait_share_one_batch_and_get_their_own_answers() {
        let (sizes, batch_sizes) = mpsc::channel();
        let (let_go, go) = mpsc::channel();
        let net = Box::new(CountsStones { sizes, go });
        let shared = SharedNets::new(Rules::CONNECT4, vec![net], 3).unwrap();
        let ask = |moves: &str| {
            let position = Position::from_notation(Rules::CONNECT4, moves).unwrap();
            (&shared)
                .evaluate_all(&[(&position, &[][..]); 2])
                .map(|answers| answers[1].0 * 8.0)
                .ok()
        };
        std::thread::scope(|scope| {
            let first = scope.spawn(|| ask("1"));
            assert_eq!(batch_sizes.recv(), Ok(2));
            let others =
                ["12", "123", "1234", "12345"].map(|moves| scope.spawn(move || ask(moves)));
            while shared.lock().queue.len() < 4 {
                std::thread::yield_now();
            }
            (0..3).for_each(|_| let_go.send(()).unwrap());
            assert_eq!([batch_sizes.recv(), batch_sizes.recv()], [Ok(6), Ok(2)]);
            assert_eq!(first.join().unwrap(), Some(1.0));
            assert_eq!(others.map(|thread| thread.join().unwrap()), [2.0, 3.0, 4.0, 5.0].map(Some));
        });
        // The net now panics, which must come back as an error.
        drop(let_go);
        assert_eq!(ask("1"), None);
    }
}
