//! Keeps many viewers, or one eager one, from taking the store away from the jobs.

use std::time::{Duration, Instant};

/// An answer that came this quickly is asked for again each time.
const CHEAP: Duration = Duration::from_millis(10);
/// A dearer one is reused for this many times as long as it took.
const REST_FACTOR: u32 = 20;
const LONGEST: Duration = Duration::from_secs(5);

/// The latest answer to one kind of question, which is put to the store by one caller at a time.
pub(super) struct Cache<Q, A>(tokio::sync::Mutex<Option<(Q, A, Instant)>>);

impl<Q, A> Default for Cache<Q, A> {
    fn default() -> Self {
        Self(tokio::sync::Mutex::default())
    }
}

impl<Q: PartialEq, A: Clone> Cache<Q, A> {
    pub(super) async fn get(&self, question: Q, ask: impl Future<Output = A>) -> A {
        let mut kept = self.0.lock().await;
        let began = Instant::now();
        if let Some((_, answer, _)) = kept.as_ref().filter(|(asked, _, until)| *asked == question && began < *until) {
            return answer.clone();
        }
        let answer = ask.await;
        let took = began.elapsed();
        *kept = (took > CHEAP).then(|| (question, answer.clone(), Instant::now() + (took * REST_FACTOR).min(LONGEST)));
        answer
    }
}
