//! A case: one table under one workload. It holds only what bears on it, so that equal cases have
//! equal names.

use cacheline_base::terms::{
    Ability, Bytes, Filter, InsertRule, KeySet, Mode, Operation, Pages, Skew, TagSource,
};
use cacheline_record::Params;
use cacheline_subjects::workload::ChurnOp;
use cacheline_subjects::{Registry, Spec};
use cacheline_table::raw::LoopKind;
use cacheline_table::{Design, Kick};
use itertools::Itertools;

use crate::failure::Failure;
use crate::request::Request;

/// The kicks that a churned table gets unless told otherwise.
const USUAL_CAP: u32 = 2;

/// A table that holds nothing has no size. Its lookups are drawn as for these entries and keys.
const UNHELD: (usize, Amount) = (16, Amount::Keys(1 << 20));

/// One table under one workload. Only [`Case::new`] makes one, so each of its values is in range.
#[derive(Clone, Copy, PartialEq)]
pub struct Case {
    pub(crate) table: Spec,
    pub(crate) width: usize,
    pub(crate) buckets: Option<Buckets>,
    pub(crate) tags: Option<Tags>,
    pub(crate) amount: Amount,
    pub(crate) load: Load,
    pub(crate) pages: Pages,
    pub(crate) key_set: KeySet,
    pub(crate) work: Work,
    /// Whether it repeats another case on a second table, to show the noise between equals.
    pub(crate) twin: bool,
}

/// The choices of a cuckoo table.
#[derive(Clone, Copy, PartialEq)]
pub struct Buckets {
    pub slots: usize,
    pub insert: InsertRule,
    pub kick: Kick,
    /// Only for the policy that spares kicked keys.
    pub spare: Option<u32>,
    pub filter: Filter,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Tags {
    pub bits: usize,
    pub source: TagSource,
}

/// How large the table is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Amount {
    /// A multiple of the LLC, which the plan decides.
    Usual,
    Entries(Bytes),
    Keys(u64),
}

/// How full it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Own(f64),
    /// It gets the keys that would fill hashbrown to this load.
    OfHashbrown(f64),
}

/// What is timed. A table with a `cap` on its kicks is churned to a steady state first.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// There is no skew if the table is churned and every key is absent.
    Lookups {
        mode: Mode,
        absent: f64,
        skew: Option<Skew>,
        cap: Option<u32>,
    },
    /// Filling an empty table.
    Build {
        mode: Mode,
    },
    Churn {
        timed: ChurnOp,
        cap: u32,
    },
}

/// A value that no case can have. Flags refuse these first, so it comes from an edited record.
#[derive(Debug, thiserror::Error)]
#[error("a case has an unknown or impossible {0}")]
pub struct InvalidCase(&'static str);

impl Case {
    /// The case that `asked` comes to, with a table from `tables`.
    pub fn new(asked: &Request, tables: &Registry) -> Result<Self, InvalidCase> {
        let table = tables.find(asked.table, asked.width).ok_or(InvalidCase("layout"))?;
        let checks = [
            ("width", Design::WIDTHS.contains(&asked.width)),
            ("absent", (0.0..=1.0).contains(&asked.absent)),
            ("load", Request::LOADS.contains(&asked.load)),
            (
                "load",
                asked.hashbrown_load.is_none_or(|load| Request::HASHBROWN_LOADS.contains(&load)),
            ),
            ("mix", Request::MIXES.contains(&asked.mix)),
        ];
        if let Some((name, _)) = checks.into_iter().find(|(_, holds)| !holds) {
            return Err(InvalidCase(name));
        }
        let features = table.features();
        let buckets = features.filter(|has| has.buckets).map(|has| Buckets {
            slots: asked.bucket,
            insert: asked.insert,
            kick: asked.kick,
            spare: (asked.kick == Kick::OldestSpare).then_some(asked.spare),
            filter: asked.filter.unwrap_or(has.filter),
        });
        let tags = Tags { bits: asked.tag_bits, source: asked.tag_source };
        let (width, amount) = match (asked.keys, asked.size) {
            _ if !table.can(Ability::Hold) => UNHELD,
            (Some(keys), _) => (asked.width, Amount::Keys(keys)),
            (None, size) => (asked.width, size.map_or(Amount::Usual, Amount::Entries)),
        };
        let hashbrown_load = asked.hashbrown_load.filter(|_| asked.keys.is_none());
        Ok(Self {
            table,
            width,
            buckets,
            tags: features.filter(|has| has.tag_bits).map(|_| tags),
            amount,
            load: hashbrown_load.map_or(Load::Own(asked.load), Load::OfHashbrown),
            pages: asked.pages,
            key_set: asked.key_set,
            work: Work::new(asked, table.can(Ability::Batch))?,
            twin: false,
        })
    }

    /// The cases of `requests` in order, each once.
    pub fn distinct(requests: &[Request], tables: &Registry) -> Result<Vec<Self>, InvalidCase> {
        let cases: Vec<_> = requests.iter().map(|asked| Self::new(asked, tables)).try_collect()?;
        Ok(cases.into_iter().unique_by(Self::id).collect())
    }

    /// The case that was saved as `params`.
    pub(crate) fn saved_as(params: &Params, tables: &Registry) -> Result<Self, InvalidCase> {
        let case =
            Self { twin: params.twin.is_some(), ..Self::new(&Request::saved_as(params), tables)? };
        (case.params() == *params).then_some(case).ok_or(InvalidCase("parameter"))
    }

    pub fn table_name(&self) -> &'static str {
        self.table.name()
    }

    pub fn has_a_width_of_its_table(&self) -> bool {
        self.table.takes_width(self.width)
    }

    /// Why its table cannot take it at any size, if it cannot.
    pub(crate) fn misfit(&self) -> Option<Failure> {
        if !self.has_a_width_of_its_table() {
            Some(Failure::OtherWidth(self.table.name(), self.width))
        } else if self.work.cap().is_some() && !self.table.can(Ability::Churn) {
            Some(Failure::CannotChurn(self.table.name()))
        } else {
            None
        }
    }

    /// Its name, such as `lookup/tagged/independent/width=32/…`.
    pub fn id(&self) -> String {
        self.params().id()
    }

    /// The case as a record holds it, which leaves out the defaults of the rarer parameters.
    pub fn params(&self) -> Params {
        fn unless<T: PartialEq>(field: &mut Option<T>, default: T) {
            field.take_if(|value| *value == default);
        }
        let (mut params, usual) = (self.every_param(), Request::default());
        if params.cap.is_none() {
            unless(&mut params.kick, usual.kick.to_string());
        }
        unless(&mut params.key_set, usual.key_set);
        unless(&mut params.skew, usual.skew);
        unless(&mut params.insert, usual.insert);
        unless(&mut params.tag_source, usual.tag_source);
        unless(&mut params.spare, usual.spare);
        params
            .filter
            .take_if(|filter| self.table.features().is_some_and(|own| own.filter == *filter));
        params
    }

    /// The names and values of the parameters that bear on it.
    pub fn heeded(&self) -> Vec<(&'static str, String)> {
        let mut params = self.every_param();
        // Such a table chooses its own slots. The load stays in its name, which pairs it with the others.
        if params.keys.is_some() && self.table.features().is_none() {
            params.load = None;
        }
        params.fields()
    }

    /// What a case must be like for `parameter` to bear on it: the rules of `new`, in words.
    pub fn needs(parameter: &str) -> &'static str {
        match parameter {
            "mode" => {
                "lookups have every mode, builds are independent or batched, and rivals and custom tables have no batch call"
            }
            "absent" => "it is for `--op lookup`",
            "skew" => "it is for `--op lookup`, and with `--cap` only if some keys are present",
            "mix" => "it is for `--op mix`",
            "cap" => "a build is never churned",
            "spare" => "it is for `--kick oldest-spare`",
            "tag_bits" | "tag_source" => "it is for our layouts that have tags",
            "load" => "given the keys, rivals, auto and custom tables choose their own load",
            _ => "it is for our cuckoo layouts",
        }
    }

    fn every_param(&self) -> Params {
        let mut params = Params {
            layout: Some(self.table.name().to_owned()),
            mode: Some(self.work.mode()),
            cap: self.work.cap(),
            bucket: self.buckets.map(|buckets| buckets.slots),
            insert: self.buckets.map(|buckets| buckets.insert),
            kick: self.buckets.map(|buckets| buckets.kick.to_string()),
            spare: self.buckets.and_then(|buckets| buckets.spare),
            filter: self.buckets.map(|buckets| buckets.filter),
            tag_bits: self.tags.map(|tags| tags.bits),
            tag_source: self.tags.map(|tags| tags.source),
            twin: self.twin.then_some(true),
            ..Params::default()
        };
        match self.work {
            Work::Lookups { absent, skew, .. } => {
                (params.absent, params.skew) = (Some(absent), skew)
            }
            Work::Build { .. } => params.op = Operation::Build,
            Work::Churn { timed: ChurnOp::Insertions, .. } => params.op = Operation::Insert,
            Work::Churn { timed: ChurnOp::Removals, .. } => params.op = Operation::Remove,
            Work::Churn { timed: ChurnOp::Mix(mix), .. } => {
                (params.op, params.mix) = (Operation::Mix, Some(mix));
            }
        }
        if !self.table.can(Ability::Hold) {
            return params;
        }
        match self.amount {
            Amount::Usual => {}
            Amount::Entries(size) => params.size = Some(size),
            Amount::Keys(keys) => params.keys = Some(keys),
        }
        match self.load {
            Load::Own(load) => params.load = Some(load),
            Load::OfHashbrown(load) => params.hashbrown_load = Some(load),
        }
        Params {
            width: Some(self.width),
            pages: Some(self.pages),
            key_set: Some(self.key_set),
            ..params
        }
    }

    /// Whether its lookups favour some keys.
    pub(crate) fn is_skewed(&self) -> bool {
        matches!(self.work, Work::Lookups { skew: Some(skew), .. } if skew != Skew::Uniform)
    }

    /// Whether the keys of its lookups are read from a list, and not computed.
    pub(crate) fn lists_its_keys(&self) -> bool {
        let Work::Lookups { absent, cap, .. } = self.work else { return false };
        self.is_skewed() || self.key_set == KeySet::Colliding || (cap.is_some() && absent < 1.0)
    }
}

impl Work {
    fn new(asked: &Request, has_batch_call: bool) -> Result<Self, InvalidCase> {
        let Request { absent, cap, .. } = *asked;
        let mode = match asked.mode {
            Mode::Batched if !has_batch_call => Mode::Independent,
            Mode::Dependent if asked.op == Operation::Build => Mode::Independent,
            mode => mode,
        };
        let churn = |timed| Self::Churn { timed, cap: cap.unwrap_or(USUAL_CAP) };
        Ok(match asked.op {
            Operation::Lookup => {
                let skew = (cap.is_none() || absent < 1.0).then_some(asked.skew);
                Self::Lookups { mode, absent, skew, cap }
            }
            Operation::Build => Self::Build { mode },
            Operation::Insert => churn(ChurnOp::Insertions),
            Operation::Remove => churn(ChurnOp::Removals),
            Operation::Mix => churn(ChurnOp::Mix(asked.mix)),
            Operation::ModelLines | Operation::ModelChurn => return Err(InvalidCase("operation")),
        })
    }

    pub fn mode(self) -> Mode {
        match self {
            Self::Lookups { mode, .. } | Self::Build { mode } => mode,
            Self::Churn { .. } => Mode::Independent,
        }
    }

    pub fn cap(self) -> Option<u32> {
        match self {
            Self::Lookups { cap, .. } => cap,
            Self::Build { .. } => None,
            Self::Churn { cap, .. } => Some(cap),
        }
    }

    pub fn is_lookups(self) -> bool {
        matches!(self, Self::Lookups { .. })
    }

    /// Which kind of loop is timed.
    pub fn loop_kind(self) -> LoopKind {
        if self.is_lookups() { LoopKind::Lookups } else { LoopKind::Changes }
    }
}

#[cfg(test)]
mod tests;
