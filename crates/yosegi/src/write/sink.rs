//! What both writers share: building and encoding spreads on all cores, and appending them in order.

use std::{io::Write, sync::Arc};

use super::{encode::Encoder, key_census::KeyCensus};
use crate::{
    Error, Result, WriteOptions,
    column::Column,
    layout::assemble::{Assembler, EncodedSpread},
    pipeline::{Pipeline, can_use_threads},
};

/// Fewer rows than this are encoded sooner than other threads are woken.
const MIN_PARALLEL_ROWS: usize = 4096;

/// Takes the rows of one spread at a time.
pub(super) type Emit<'a> = dyn FnMut(Column) -> Result<()> + 'a;

/// Turns some input into spreads of rows. It runs again when an object turns out to need entries.
pub(super) trait Input {
    fn build(&self, census: &mut KeyCensus, emit: &mut Emit<'_>) -> Result<()>;
}

type SharedInput = Arc<dyn Input + Send + Sync>;

struct Built {
    spreads: Vec<EncodedSpread>,
    census: KeyCensus,
}

#[derive(Clone)]
struct Recipe {
    options: Arc<WriteOptions>,
    schema: Option<Arc<[u8]>>,
}

impl Recipe {
    /// `is_alone` means that no other input keeps the cores busy, so this one's columns are spread over them.
    fn cook(&self, input: &dyn Input, mut census: KeyCensus, is_alone: bool) -> Result<Built> {
        let spreads = census.settle(|census| {
            let mut spreads = Vec::new();
            input.build(census, &mut |rows| {
                let in_parallel =
                    is_alone && self.options.threads && rows.len >= MIN_PARALLEL_ROWS && can_use_threads();
                Encoder::new(&self.options, in_parallel).spreads(&rows, self.schema.as_ref(), &mut spreads)
            })?;
            Ok(spreads)
        })?;
        Ok(Built { spreads, census })
    }
}

pub(super) struct SpreadSink<W: Write> {
    assembler: Assembler<W>,
    recipe: Recipe,
    census: KeyCensus,
    jobs: Pipeline<(SharedInput, Result<Built>)>,
    /// Rows have been lost, so the file must not be finished.
    has_failed: bool,
}

impl<W: Write> SpreadSink<W> {
    pub fn new(sink: W, options: WriteOptions, schema: Option<Arc<[u8]>>) -> Self {
        let (assembler, jobs) =
            (Assembler::new(sink, options.block_size, options.tree_compressor()), Pipeline::new(options.threads));
        Self {
            assembler,
            recipe: Recipe { options: options.into(), schema },
            census: KeyCensus::default(),
            jobs,
            has_failed: false,
        }
    }

    pub fn options(&self) -> &WriteOptions {
        &self.recipe.options
    }

    /// Runs a step after which the file is only whole if it succeeded.
    pub fn guarded(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.has_failed {
            return Err(Error::input("the writer cannot go on after an error"));
        }
        let outcome = step(self);
        self.has_failed |= outcome.is_err();
        outcome
    }

    pub fn submit(&mut self, input: impl Input + Send + Sync + 'static, is_last: bool) -> Result<()> {
        if is_last && self.jobs.is_idle() {
            return self.append_now(&input);
        }
        let (input, recipe, census): (SharedInput, _, _) = (Arc::new(input), self.recipe.clone(), self.census.fresh());
        self.jobs.push(move || {
            let built = recipe.cook(&*input, census, false);
            (input, built)
        });
        while self.jobs.is_full() {
            self.append_oldest()?;
        }
        Ok(())
    }

    /// Builds on this thread, for input that cannot leave it.
    pub fn append_now(&mut self, input: &dyn Input) -> Result<()> {
        self.drain()?;
        let built = self.recipe.cook(input, self.census.fresh(), true)?;
        self.append(input, built)
    }

    pub fn drain(&mut self) -> Result<()> {
        self.drain_to(0)
    }

    /// Waits until at most so many inputs are held.
    pub fn drain_to(&mut self, inputs: usize) -> Result<()> {
        while self.jobs.len() > inputs {
            self.append_oldest()?;
        }
        Ok(())
    }

    fn append_oldest(&mut self) -> Result<()> {
        let (input, built) = self.jobs.pop().ok_or_else(|| Error::input("an encoding job was lost"))?;
        self.append(&*input, built?)
    }

    fn append(&mut self, input: &dyn Input, mut built: Built) -> Result<()> {
        while !self.census.admit(&built.census)? {
            built = self.recipe.cook(input, self.census.fresh(), true)?;
        }
        built.spreads.into_iter().try_for_each(|spread| self.assembler.add(spread))
    }

    pub fn finish(mut self) -> Result<W> {
        self.guarded(Self::drain)?;
        self.assembler.finish()
    }
}
