//! The one kind of background job: a thread that answers only the latest question.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

/// Dropping it withdraws the question, and the thread ends.
pub struct Latest<Question, Answer> {
    questions: Sender<(usize, Question)>,
    answers: Receiver<(usize, Answer)>,
    /// Counts the changes of `asked`, so that the thread can tell when its work is of no use.
    turn: Arc<AtomicUsize>,
    asked: Option<Question>,
    answer: Option<Answer>,
}

impl<Question: Clone + PartialEq + Send + 'static, Answer: Send + 'static>
    Latest<Question, Answer>
{
    /// `work` is given a way to ask whether its question is stale. Only then may it return `None`.
    pub fn new(
        mut work: impl FnMut(Question, &dyn Fn() -> bool) -> Option<Answer> + Send + 'static,
    ) -> Self {
        let ((questions, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        let turn = Arc::<AtomicUsize>::default();
        let current = turn.clone();
        std::thread::spawn(move || {
            for (own, question) in inbox {
                let is_stale = || current.load(Ordering::Relaxed) != own;
                if !is_stale()
                    && let Some(answer) = work(question, &is_stale)
                {
                    // Nobody listens once the job is dropped, and then the questions end too.
                    _ = outbox.send((own, answer));
                }
            }
        });
        Latest { questions, answers, turn, asked: None, answer: None }
    }

    /// Replaces the open question, unless it is the same.
    pub fn ask(&mut self, question: Question) {
        if self.asked.as_ref() != Some(&question) {
            self.withdraw();
            self.asked = Some(question.clone());
            let turn = self.turn.load(Ordering::Relaxed);
            self.questions.send((turn, question)).expect("a background job's thread is running");
        }
    }
}

impl<Question, Answer> Latest<Question, Answer> {
    pub fn asked(&self) -> Option<&Question> {
        self.asked.as_ref()
    }

    pub fn withdraw(&mut self) {
        self.turn.fetch_add(1, Ordering::Relaxed);
        (self.asked, self.answer) = (None, None);
    }

    /// Says whether the open question has its answer.
    pub fn wait(&mut self, patience: Duration) -> bool {
        while self.asked.is_some() && self.answer.is_none() {
            match self.answers.recv_timeout(patience) {
                Ok((turn, answer)) if turn == self.turn.load(Ordering::Relaxed) => {
                    self.answer = Some(answer)
                }
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => {
                    panic!("a background job's thread has ended")
                }
            }
        }
        self.answer.is_some()
    }

    /// Closes the open question, if it has its answer. It never waits.
    pub fn take(&mut self) -> Option<(Question, Answer)> {
        self.wait(Duration::ZERO).then(|| self.asked.take().zip(self.answer.take()))?
    }
}

impl<Question, Answer> Drop for Latest<Question, Answer> {
    fn drop(&mut self) {
        self.withdraw();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_question_stops_the_old_one_and_hides_its_answer() {
        let (started, has_started) = mpsc::channel();
        let mut job = Latest::new(move |number: u32, is_stale| {
            started.send(()).unwrap();
            while number == 1 && !is_stale() {
                std::thread::yield_now();
            }
            Some(number * 10)
        });
        job.ask(1);
        has_started.recv().unwrap();
        assert_eq!(job.take(), None);
        job.ask(2);
        assert!(job.wait(Duration::MAX));
        assert_eq!((job.take(), job.take()), (Some((2, 20)), None));
    }
}
