//! From what the engine tells during a call to entries of the log.

use detent_core::{
    Error, ErrorKind, Fsm,
    host::{Chart, Trace, Tracer, View},
};

use crate::{
    machine::Watchers,
    mistakes::{self, is_mistake},
    react::{self, Settings},
    state_ref::Label,
    transitions::{Item, Writer},
};

/// Writes what the engine tells of a machine to the log, and to those who watch it.
pub(super) struct LogTracer<'a, M> {
    writer: Writer<'a>,
    pub(super) watchers: Option<&'a mut Watchers>,
    /// Whether a state at the top level has been entered.
    pub(super) enters_top: bool,
    pub(super) static_chart: Option<&'static Chart>,
    #[cfg(feature = "studio")]
    has_studio: bool,
    marker: std::marker::PhantomData<M>,
}

impl<'a, M: Fsm> LogTracer<'a, M> {
    #[inline(always)]
    pub(super) fn new(writer: Writer<'a>, _settings: Settings) -> Self {
        Self {
            writer,
            watchers: None,
            enters_top: false,
            static_chart: None,
            #[cfg(feature = "studio")]
            has_studio: _settings.has_studio,
            marker: std::marker::PhantomData,
        }
    }
}

impl<M: Fsm> Tracer for LogTracer<'_, M> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        let Self { writer, .. } = *self;
        let entity = writer.entity;
        if let Some(line) = self.watchers.as_mut().and_then(|it| it.tell(view, trace)) {
            writer.job(move |world| log::info!("{}: {line}", mistakes::who::<M>(world, entity)));
        }
        if let Trace::Moved(step) = trace {
            self.enters_top |= step.enters_top();
            return writer.push(Item::Moved(Label::new(view, self.static_chart, 0), *step));
        }
        #[cfg(feature = "studio")]
        if self.has_studio {
            let add = |observation| {
                writer.push(Item::Traced(detent_trace::studio::table_key(view), observation));
            };
            detent_trace::studio::Observation::each(view, trace, add);
        }
        if matches!(trace, Trace::Dropped(ErrorKind::CallbackFailed, _))
            && (view.is_incomplete() || !view.cursor.is_running())
        {
            writer.cut_short(view);
        }
        if !matches!(trace, Trace::Dropped(kind, _) if !is_mistake(kind))
            && let Some(mut error) = trace.error(view).filter(|error| is_mistake(error.kind()))
        {
            if error.kind() == ErrorKind::Loop
                && let states @ [_, ..] = &writer
                    .recent_leaves()
                    .into_iter()
                    .filter_map(|row| view.name(row))
                    .collect::<Vec<_>>()[..]
            {
                error = Error::naming(ErrorKind::Loop, &states.join(", "), []);
            }
            let state = view.name(view.cursor.current).map(String::from);
            writer.job(move |world| {
                react::report::<M>(world, entity, state.as_deref(), &error);
            });
        }
    }
}
