use core::fmt;

/// Why a transition happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Cause {
    /// The machine was not running.
    // Leaves 0 for the `None` of an `Option<Cause>`, which is cheaper to store and to test.
    Start = 1,
    /// A request from outside or from an `update` callback.
    Request,
    /// A request that waited for the next update.
    Deferred,
    /// A request from an `enter` or `exit` callback, or from an action.
    Chain,
    /// An `on` rule.
    Event,
    /// A `when` rule.
    Guard,
    /// An `after` or `every` rule.
    Timeout,
    /// A push, asked for or declared.
    Push,
    /// A pop, asked for or declared.
    Pop,
    /// The current state was restarted, or an active state re-entered.
    Restart,
    /// The machine was stopped.
    Stop,
    /// A chart file was reloaded without the state that the machine was in.
    Reload,
    /// An `always` rule.
    Always,
    /// A `done` rule.
    Done,
    /// The machine is a replica, and has been overwritten with one that is elsewhere.
    #[cfg(feature = "alloc")]
    Replicated,
}

impl Cause {
    /// The cause as one lower-case word.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Request => "request",
            Self::Deferred => "deferred",
            Self::Chain => "chain",
            Self::Event => "event",
            Self::Guard => "guard",
            Self::Timeout => "timeout",
            Self::Push => "push",
            Self::Pop => "pop",
            Self::Restart => "restart",
            Self::Stop => "stop",
            Self::Reload => "reload",
            Self::Always => "always",
            Self::Done => "done",
            #[cfg(feature = "alloc")]
            Self::Replicated => "replicated",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
