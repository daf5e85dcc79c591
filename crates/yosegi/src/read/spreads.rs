//! The spreads of a split that the pruner leaves, a block at a time.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, atomic::Ordering},
};

use super::{
    YosegiFile,
    block_reader::BlockReader,
    load::SpreadLoader,
    predicate::Predicate,
    prune, request,
    rows::{Rows, Spread},
};
use crate::{Dialect, Result, Source};

/// Where requests are dear, this many matching spreads are found before their other columns are fetched together.
const LOOKAHEAD: usize = 16;

pub(super) enum Candidate {
    /// Its filter has yet to run.
    Unsifted(Arc<Spread>),
    Chosen(Rows),
}

pub(super) struct Spreads {
    pub file: YosegiFile,
    pub blocks: Range<u64>,
    pub predicate: Option<Arc<Predicate>>,
    pub dialect: Dialect,
    /// Fetching ahead stops at the spread that holds this many rows.
    pub limit: Option<usize>,
    pub queue: VecDeque<Candidate>,
}

impl Spreads {
    pub fn next_candidate(&mut self) -> Result<Option<Candidate>> {
        while self.queue.is_empty() {
            let Some(ordinal) = self.blocks.next() else { break };
            self.open(ordinal).map_err(|error| error.in_file(self.file.name()))?;
        }
        Ok(self.queue.pop_front())
    }

    /// Whether the number of rows in a spread is known without decoding it.
    pub fn knows_row_counts(&self) -> bool {
        self.predicate.is_none() && self.file.options.reshape.expand.is_empty()
    }

    fn open(&mut self, ordinal: u64) -> Result<()> {
        let reader = Arc::new(self.file.block(ordinal)?);
        let mut spreads: Vec<usize> =
            (0..reader.block.spread_rows.len()).filter(|&spread| reader.block.spread_rows[spread] > 0).collect();
        if let Some(predicate) = self.predicate.as_ref().filter(|_| !spreads.is_empty()) {
            spreads = self.prune(predicate, &reader, spreads)?;
        }
        *reader.upcoming() = self.within_limit(&reader, &spreads);
        let mut pending =
            spreads.iter().map(|&spread| Spread::new(SpreadLoader::new(reader.clone(), spread), self.dialect));
        if self.predicate.is_some() && self.file.merge_gap().is_some() && self.limit.is_none() {
            while self.queue.len() < LOOKAHEAD {
                let Some(spread) = pending.next() else { break };
                let index = spread.loader.spread;
                match spread.choose(self.predicate.as_deref())? {
                    rows if rows.is_empty() => reader.upcoming().retain(|&upcoming| upcoming != index),
                    rows => self.queue.push_back(Candidate::Chosen(rows)),
                }
            }
        }
        self.queue.extend(pending.map(Candidate::Unsifted));
        Ok(())
    }

    fn within_limit(&self, reader: &BlockReader, spreads: &[usize]) -> Vec<usize> {
        let mut missing = self.limit.filter(|_| self.knows_row_counts()).unwrap_or(usize::MAX);
        let is_needed = |&spread: &usize| {
            let was_missing = missing > 0;
            missing = missing.saturating_sub(reader.block.spread_rows[spread]);
            was_missing
        };
        spreads.iter().copied().take_while(is_needed).collect()
    }

    /// Judges by the head first, and then by the bounds that Java keeps only in its chunks.
    fn prune(&self, predicate: &Predicate, reader: &Arc<BlockReader>, mut spreads: Vec<usize>) -> Result<Vec<usize>> {
        for reads_prefixes in [false, true] {
            if reads_prefixes {
                let Some(&first) = spreads.first().filter(|_| reader.block.extension.is_none()) else { break };
                let (options, checks) = (&self.file.options, predicate.checks());
                let columns = request::of_paths(checks.iter().map(|check| &check.operand.path[..]), options.case);
                reader.upcoming().clone_from(&spreads);
                SpreadLoader::new(reader.clone(), first)
                    .fetch_ahead(&options.reshape.stored_projection(&columns, options.case))?;
            }
            for spread in std::mem::take(&mut spreads) {
                match prune::may_match(predicate, reader, spread, reads_prefixes)? {
                    true => spreads.push(spread),
                    false => self.file.metrics.count_filtered(reader.block.spread_rows[spread], 0),
                }
            }
        }
        self.file.metrics.blocks_skipped.fetch_add(spreads.is_empty().into(), Ordering::Relaxed);
        Ok(spreads)
    }
}
