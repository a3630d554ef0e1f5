//! State machines on Bevy entities.
