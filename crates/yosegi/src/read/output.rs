//! A scan's results in file order, made on all cores or on the caller's thread.

use std::{collections::VecDeque, sync::Arc};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::{
    Rows,
    spreads::{Candidate, Spreads},
};
use crate::{Result, pipeline::Pipeline};

type Render<T> = Arc<dyn Fn(&Rows) -> Result<T> + Send + Sync>;

/// A job's first result, and the rows that it left for later so that memory stays bounded.
type Progress<T> = (Option<T>, VecDeque<Rows>);

pub(super) struct Output<T> {
    spreads: Spreads,
    render: Render<T>,
    /// The most rows in one result.
    piece_rows: usize,
    /// Chosen rows that have no job yet.
    chosen: VecDeque<Rows>,
    jobs: Pipeline<Result<Progress<T>>>,
    /// Rows that come before those of every job.
    overdue: VecDeque<Rows>,
    is_exhausted: bool,
}

impl<T: Send + 'static> Output<T> {
    pub fn new(
        spreads: Spreads,
        threads: bool,
        piece_rows: usize,
        render: impl Fn(&Rows) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let (chosen, overdue) = Default::default();
        Self {
            spreads,
            render: Arc::new(render),
            piece_rows,
            chosen,
            jobs: Pipeline::new(threads),
            overdue,
            is_exhausted: false,
        }
    }

    fn advance(&mut self) -> Result<Option<T>> {
        loop {
            let (result, rest) = if self.overdue.is_empty() {
                while !self.jobs.is_full() && !self.is_exhausted {
                    if let Err(error) = self.start_job() {
                        // The error waits its turn behind the rows before it.
                        self.jobs.push_done(Err(error));
                        self.is_exhausted = true;
                    }
                }
                let Some(progress) = self.jobs.pop() else { return Ok(None) };
                progress?
            } else {
                render_first(std::mem::take(&mut self.overdue), &self.render)?
            };
            self.overdue = rest;
            if result.is_some() {
                return Ok(result);
            }
        }
    }

    fn start_job(&mut self) -> Result<()> {
        let (render, piece_rows, predicate) = (self.render.clone(), self.piece_rows, self.spreads.predicate.clone());
        if let Some(rows) = self.chosen.pop_front() {
            let job = move || render_first([rows].into(), &render);
            // A small file is done before another thread could be woken.
            let is_only = self.chosen.is_empty() && self.spreads.queue.is_empty() && self.spreads.blocks.is_empty();
            if is_only && self.jobs.is_idle() {
                self.jobs.push_done(job())
            } else {
                self.jobs.push(job)
            }
            return Ok(());
        }
        let candidate = if self.spreads.limit == Some(0) { None } else { self.spreads.next_candidate()? };
        let mut rows = match candidate {
            None => {
                self.is_exhausted = true;
                return Ok(());
            }
            Some(Candidate::Chosen(rows)) => rows,
            Some(Candidate::Unsifted(spread)) if self.spreads.knows_row_counts() || self.spreads.limit.is_some() => {
                spread.choose(predicate.as_deref())?
            }
            Some(Candidate::Unsifted(spread)) => {
                self.jobs
                    .push(move || render_first(pieces(&spread.choose(predicate.as_deref())?, piece_rows), &render));
                return Ok(());
            }
        };
        if let Some(limit) = &mut self.spreads.limit {
            rows = rows.slice(0..rows.len().min(*limit));
            *limit -= rows.len();
        }
        self.chosen = pieces(&rows, piece_rows);
        Ok(())
    }
}

fn pieces(rows: &Rows, most: usize) -> VecDeque<Rows> {
    (0..rows.len()).step_by(most).map(|start| rows.slice(start..rows.len().min(start + most))).collect()
}

/// Halves rows that are too large for one result, such as those with over 2 GiB of strings.
fn render_first<T>(mut queue: VecDeque<Rows>, render: &Render<T>) -> Result<Progress<T>> {
    while let Some(rows) = queue.pop_front() {
        match render(&rows) {
            Ok(result) => return Ok((Some(result), queue)),
            Err(error) if error.fewer_rows_would_fit() && rows.len() > 1 => {
                pieces(&rows, rows.len().div_ceil(2)).into_iter().rev().for_each(|half| queue.push_front(half));
            }
            Err(error) => return Err(rows.spread.named(error)),
        }
    }
    Ok((None, queue))
}

impl<T: Send + 'static> Iterator for Output<T> {
    type Item = Result<T>;

    /// Ends after an error.
    fn next(&mut self) -> Option<Result<T>> {
        let next = self.advance();
        if next.is_err() {
            (self.is_exhausted, self.jobs, self.overdue) = (true, Pipeline::new(false), VecDeque::new());
        }
        next.transpose()
    }
}

/// The record batches of a [`Scan`](crate::Scan).
pub struct Reader {
    pub(super) schema: SchemaRef,
    pub(super) output: Output<RecordBatch>,
    pub(super) batch_size: usize,
    pub(super) remainder: Option<RecordBatch>,
}

impl Reader {
    /// As [`Iterator::next`], with this crate's error type.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(batch) = self.remainder.take().map(Ok).or_else(|| self.output.next()).transpose()? else {
            return Ok(None);
        };
        if batch.num_rows() <= self.batch_size {
            return Ok(Some(batch));
        }
        self.remainder = Some(batch.slice(self.batch_size, batch.num_rows() - self.batch_size));
        Ok(Some(batch.slice(0, self.batch_size)))
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(Into::into).transpose()
    }
}

impl RecordBatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
