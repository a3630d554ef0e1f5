//! The checker's search of each open chart. It runs on a thread of its own, so that no edit waits for it.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

use detent_chart::{Checked, Claims, Findings};

/// Most searches end within this, so that their findings come with the edit.
const WAIT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Searches {
    /// By chart, the stamp of what was last searched, and the findings once there are any.
    last: BTreeMap<String, (u64, Arc<OnceLock<Findings>>)>,
    ended: Arc<AtomicU64>,
}

impl Searches {
    /// It grows whenever [`findings`](Self::findings) may give more.
    pub fn ended(&self) -> u64 {
        self.ended.load(SeqCst)
    }

    /// `None` while they are under way. A chart has one search at a time.
    pub fn findings(&mut self, chart: &str, stamp: u64, checked: &Checked) -> Option<&Findings> {
        let last = self.last.get(chart);
        if last.is_none_or(|(old, findings)| *old != stamp && findings.get().is_some()) {
            let findings = Arc::<OnceLock<_>>::default();
            self.last.insert(chart.into(), (stamp, Arc::clone(&findings)));
            let (claims, ended) = (checked.claims().limit(Claims::QUICK), Arc::clone(&self.ended));
            let (sender, has_ended) = mpsc::channel();
            thread::spawn(move || {
                findings.get_or_init(|| claims.check().certain());
                ended.fetch_add(1, SeqCst);
                _ = sender.send(());
            });
            _ = has_ended.recv_timeout(WAIT);
        }
        self.last.get(chart).filter(|(searched, _)| *searched == stamp)?.1.get()
    }
}
