//! The passes over a whole graph, but for those on loops. Each runs only through [`Pass`].

mod check_groups;
mod counters;
mod dead_code;
mod dead_stores;
mod dot_products;
mod duplication;
mod escape;
mod forced_exits;
mod interleave;
mod keep_alive;
mod key_guesses;
mod lanes;
mod lower;
mod melding;
mod merges;
mod narrow_loads;
mod prefetch;
mod range_tests;
mod recurrences;
mod regrouping;
mod schedule;
mod selects;
mod simplify;
mod threading;
mod tidy;
mod values;
mod words;

use std::ops::RangeInclusive;

use crate::context::Context;
use crate::ir::Stage::{Boxed, Lowered, Parsed, Scheduled};
use crate::ir::{Cfg, Graph, Stage};

/// Declares an enum of passes with a list of them all, by which a test finds a pass that has no tests.
macro_rules! passes {
    ($name:ident { $($variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}
pub(crate) use passes;

passes!(Pass {
    Tidying,
    Simplification,
    DeadCode,
    EscapeAnalysis,
    PhiSplitting,
    Duplication,
    UnionSplitting,
    Boxing,
    Merges,
    IfConversion,
    Melding,
    TestJoining,
    Prefetching,
    Lanes,
    DotProducts,
    Lowering,
    KeepAlive,
    RangeTests,
    JumpThreading,
    CheckGroups,
    DeadStores,
    Words,
    NarrowLoads,
    KeyGuesses,
    Regrouping,
    Scheduling,
    Recurrences,
    Interleaving,
    Counters,
    ForcedExits,
});

impl Pass {
    /// The stages of the graphs that it takes.
    pub fn stages(self) -> RangeInclusive<Stage> {
        match self {
            Self::Tidying | Self::Simplification => Parsed..=Boxed,
            Self::DeadCode => Parsed..=Lowered,
            Self::EscapeAnalysis | Self::PhiSplitting | Self::Duplication => Parsed..=Parsed,
            Self::UnionSplitting | Self::Boxing => Parsed..=Parsed,
            Self::IfConversion | Self::TestJoining | Self::DotProducts | Self::Lowering => Boxed..=Boxed,
            Self::Merges | Self::Melding | Self::Prefetching | Self::Lanes => Boxed..=Boxed,
            Self::KeepAlive | Self::RangeTests | Self::JumpThreading => Lowered..=Lowered,
            Self::CheckGroups | Self::DeadStores | Self::Words => Lowered..=Lowered,
            Self::NarrowLoads | Self::KeyGuesses | Self::Regrouping | Self::Scheduling => Lowered..=Lowered,
            Self::Recurrences | Self::Interleaving | Self::Counters | Self::ForcedExits => Scheduled..=Scheduled,
        }
    }

    /// Leaves `cfg` and the graph's stage up to date.
    pub(crate) fn run(self, cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> Outcome {
        match self {
            Self::EscapeAnalysis => return escape::run(cx, graph, cfg),
            Self::PhiSplitting => return values::split_phis(cx, graph, cfg, values::Merging::OneClass).into(),
            Self::UnionSplitting => return values::split_phis(cx, graph, cfg, values::Merging::Unions).into(),
            Self::Duplication => return duplication::run(cx, graph, cfg).into(),
            Self::Boxing => return values::box_where_needed(cx, graph, cfg).into(),
            Self::IfConversion => return selects::convert(cx, graph, cfg).into(),
            Self::TestJoining => return selects::join_tests(cx, graph, cfg).into(),
            Self::Merges => return merges::run(graph, cfg).into(),
            Self::Melding => return melding::run(cx, graph, cfg).into(),
            Self::Prefetching => return prefetch::run(cx, graph, cfg).into(),
            Self::Lanes => return lanes::run(cx, graph, cfg).into(),
            Self::DotProducts => return dot_products::run(cx, graph, cfg).into(),
            Self::KeepAlive => return keep_alive::run(graph, cfg).into(),
            Self::RangeTests => return range_tests::run(graph, cfg).into(),
            Self::JumpThreading => return threading::run(graph, cfg).into(),
            Self::CheckGroups => return check_groups::run(cx, graph, cfg).into(),
            Self::DeadStores => return dead_stores::run(graph, cfg).into(),
            Self::Words => return words::run(graph, cfg).into(),
            Self::NarrowLoads => return narrow_loads::run(graph, cfg).into(),
            Self::KeyGuesses => return key_guesses::run(graph, cfg).into(),
            Self::Regrouping => return regrouping::run(graph, cfg).into(),
            Self::Recurrences => return recurrences::run(graph, cfg).into(),
            Self::Interleaving => return interleave::run(cx, graph, cfg).into(),
            Self::Tidying => *cfg = tidy::run(cx, graph),
            Self::Simplification => simplify::run(cx, graph, cfg),
            Self::DeadCode => dead_code::run(graph, cfg),
            Self::Lowering => lower::run(cx, graph, cfg),
            Self::Scheduling => schedule::run(graph, cfg),
            Self::Counters => counters::run(cx, graph, cfg),
            Self::ForcedExits => forced_exits::run(cx, graph, cfg),
        }
        Outcome::Edited
    }
}

/// What a pass knows of its own work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It has not written to any block.
    Untouched,
    Edited,
    /// It has found what it looks for, so other passes may now find more.
    Gained,
}

impl From<bool> for Outcome {
    fn from(has_gained: bool) -> Self {
        if has_gained { Self::Gained } else { Self::Untouched }
    }
}

/// Makes a graph of any shape, such as the builder's, fit for the other passes.
pub(crate) fn first_tidying(cx: &Context, graph: &mut Graph) -> Cfg {
    tidy::run(cx, graph)
}
