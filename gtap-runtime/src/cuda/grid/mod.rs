//! Fitting workers and their private tiers onto a GPU. A persistent kernel needs all resident at once.

use gtap_kernels::abi::registers::{ENOUGH_WARPS, REGISTERS};
use gtap_kernels::abi::{Capacity, Shape};

use crate::error::{Error, Result};
use crate::settings::plan::{self, Geometry, Plan, WorkerLimit};
use crate::settings::{Budget, Config};

/// The device attribute for the shared memory that one block can opt in to.
pub const MOST_SHARED_BYTES: u32 = 97;
/// The tier is made shallower, down to this depth, until enough warps fit on a multiprocessor.
const SHALLOW: u32 = 2;
/// Enough for a program of many paths, which loses more by spills than it would gain by warps.
const WARPS_FOR_MANY_PATHS: u32 = 8;
/// About how many batches of frames a worker has alive, in its tier or not, on its way down a tree.
const LIVE_BATCHES: u64 = 18;
/// The warps on a multiprocessor for which a pool is meant to grow. More such large futures only crowd the cache.
const WARPS_WORTH_GROWING: u64 = 8;

#[derive(Clone, Copy)]
pub struct Limits {
    pub sms: u32,
    pub shared_bytes: u32,
    pub memory_bytes: u64,
}

pub struct Fitter<'a> {
    pub config: &'a Config,
    pub shape: &'a Shape,
    pub limits: Limits,
    pub budget: Budget,
    pub registers: u32,
    pub local_bytes: u32,
    /// The blocks of so many threads and bytes of shared memory that fit on a multiprocessor.
    pub occupancy: &'a dyn Fn(u32, u32) -> u32,
}

impl Fitter<'_> {
    pub fn plan(&self) -> Result<Plan> {
        let Self { config, limits, .. } = *self;
        if config.reserved_sms >= limits.sms {
            return Err(Error::setting(
                "reserved_sms",
                config.reserved_sms,
                format!("less than {}, this GPU's multiprocessors", limits.sms),
            ));
        }
        let sms = limits.sms - config.reserved_sms;
        let mut plan = if self.shape.is_block_mode() { self.blocks(sms) } else { self.warps(sms) }?;
        plan.geometry.limited_by = self.limit(&plan, sms);
        Ok(plan)
    }

    /// Why `plan` has no more workers on each multiprocessor.
    fn limit(&self, &Plan { geometry, capacity, .. }: &Plan, sms: u32) -> WorkerLimit {
        let (Self { config, shape, .. }, Geometry { block_size, shared_bytes, .. }) = (self, geometry);
        // The warps that fit, those that would with no shared memory, and the step to the next number of them.
        let (fit, bare, step) = if shape.is_block_mode() || config.block_size.is_some() {
            let warps = |shared_bytes| (self.occupancy)(block_size, shared_bytes) * block_size / 32;
            (warps(shared_bytes), warps(0), block_size / 32)
        } else {
            let bare = (1..=32).rev().find(|warps| (self.occupancy)(32 * warps, 0) > 0);
            (self.most_warps(capacity), bare.unwrap_or(0), 1)
        };
        let wanted = match shape.is_block_mode() {
            true => self.wanted_per_sm(2 * block_size, sms).saturating_mul(step),
            false if config.block_size.is_some() => u32::MAX,
            false => self.wanted_per_sm(32, sms),
        };
        match () {
            _ if config.workers.is_some() || wanted <= fit && config.workers_per_sm.is_some() => WorkerLimit::Setting,
            _ if wanted < fit => WorkerLimit::MemoryBudget,
            _ if fit < bare => WorkerLimit::SharedMemory,
            // Each of the four schedulers has a quarter of the registers, and gives a thread eight at a time.
            _ if (fit + step).next_multiple_of(4) * 32 * self.registers.next_multiple_of(8) > REGISTERS => {
                WorkerLimit::Registers
            }
            _ => WorkerLimit::Hardware,
        }
    }

    /// A grid of blocks with `per_block` workers, and how many of them a multiprocessor holds.
    fn grid(&self, capacity: Capacity, block_size: u32, per_block: u32, workers: u32) -> (Plan, u32) {
        let shared_bytes = plan::shared_bytes(self.config, self.shape, capacity, per_block);
        let resident = match self.limits.shared_bytes / shared_bytes {
            0 => 0,
            room => (self.occupancy)(block_size, shared_bytes).min(room),
        };
        let geometry = Geometry {
            workers,
            grid_size: workers / per_block,
            block_size,
            shared_bytes,
            registers: Some(self.registers),
            local_bytes: Some(self.local_bytes),
            // `plan` finds it, for the grid that is chosen.
            limited_by: WorkerLimit::Hardware,
        };
        (
            Plan { geometry, capacity, budget: self.budget, sms: Some(self.limits.sms - self.config.reserved_sms) },
            resident,
        )
    }

    fn blocks(&self, sms: u32) -> Result<Plan> {
        let Self { config, shape, limits, .. } = *self;
        let (capacity, threads) = (plan::capacity(config, shape, plan::FULL_DEPTH), plan::block_threads(config, shape));
        let (one, resident) = self.grid(capacity, threads, 1, 1);
        if resident == 0 {
            let overhead = one.geometry.shared_bytes - config.block_scratch as u32;
            let most = limits.shared_bytes.saturating_sub(overhead) / 16 * 16;
            return Err(Error::setting(
                "block_scratch",
                config.block_scratch,
                format!("at most {most} bytes for this program on this GPU"),
            ));
        }
        match config.workers.unwrap_or(sms * resident.min(self.wanted_per_sm(2 * threads, sms)).max(1)) {
            workers if workers > sms * resident => Err(too_many(workers, sms * resident)),
            workers => Ok(self.grid(capacity, threads, 1, workers).0),
        }
    }

    /// The user's limit; or the most workers whose large futures, `futures` to a batch, would fit in the budget.
    fn wanted_per_sm(&self, futures: u32, sms: u32) -> u32 {
        let batch_bytes = u64::from(4 * self.shape.pooled_words * futures).next_power_of_two();
        let [first, most] =
            [self.budget.first, self.budget.most].map(|bytes| bytes / (LIVE_BATCHES * batch_bytes) / u64::from(sms));
        let affordable = if self.shape.is_block_mode() { most } else { most.min(first.max(WARPS_WORTH_GROWING)) };
        self.config.workers_per_sm.unwrap_or(affordable.min(u32::MAX.into()) as u32)
    }

    /// The most warps that fit in one block.
    fn most_warps(&self, capacity: Capacity) -> u32 {
        (1..=32).rev().find(|&warps| self.grid(capacity, 32 * warps, warps, warps).1 > 0).unwrap_or(0)
    }

    fn warps(&self, sms: u32) -> Result<Plan> {
        let Self { config, shape, .. } = *self;
        let at = |depth| plan::capacity(config, shape, depth);
        let is_left_to_us = config.workers.is_none() && config.block_size.is_none();
        let enough = if shape.has_many_paths() && is_left_to_us { WARPS_FOR_MANY_PATHS } else { ENOUGH_WARPS };
        let enough = config.workers_per_sm.unwrap_or(enough).min(self.most_warps(at(SHALLOW))).max(1);
        let Some(capacity) = (1..=plan::FULL_DEPTH).rev().map(at).find(|&capacity| self.most_warps(capacity) >= enough)
        else {
            let reason = format!(
                "one warp's lists need {} bytes of shared memory and this GPU has {}: list fewer tasks or queues, or give them smaller arguments",
                plan::shared_bytes(config, shape, at(1), 1),
                self.limits.shared_bytes
            );
            return Err(Error::Load { reason, log: String::new() });
        };
        let most = self.most_warps(capacity);
        if let Some(threads) = config.block_size {
            return self.warps_in_blocks_of(threads, capacity, most, sms);
        }
        // A multiprocessor has four schedulers, so warps come in fours where they can. But steps and warp tasks mostly
        // wait for memory, which any further warp helps to hide.
        let workers = config.workers.unwrap_or({
            let warps = most.min(self.wanted_per_sm(32, sms)).max(1);
            sms * if warps > 8 && !shape.has_warps() { warps / 4 * 4 } else { warps }
        });
        // The smallest blocks that need no sharing spread the workers widest.
        let grids = || {
            (1..=most)
                .filter(|warps| workers.is_multiple_of(*warps))
                .map(|warps| self.grid(capacity, 32 * warps, warps, workers))
        };
        let alone = grids().find(|(plan, _)| plan.geometry.grid_size <= sms);
        let found = alone.or_else(|| grids().find(|(plan, resident)| plan.geometry.grid_size <= sms * resident));
        found.map(|(plan, _)| plan).ok_or_else(|| too_many(workers, sms * most))
    }

    fn warps_in_blocks_of(&self, threads: u32, capacity: Capacity, most_warps: u32, sms: u32) -> Result<Plan> {
        let warps = threads / 32;
        let most = sms * warps * self.grid(capacity, threads, warps, warps).1;
        match self.config.workers.unwrap_or(most) {
            _ if most == 0 => Err(Error::setting(
                "block_size",
                threads,
                format!("at most {} for this program on this GPU", 32 * most_warps),
            )),
            workers if workers > most => Err(too_many(workers, most)),
            workers if !workers.is_multiple_of(warps) => {
                Err(Error::setting("workers", workers, format!("a multiple of {warps}, the warps in a block")))
            }
            workers => Ok(self.grid(capacity, threads, warps, workers).0),
        }
    }
}

fn too_many(workers: u32, most: u32) -> Error {
    Error::setting(
        "workers",
        workers,
        format!("at most {most}, and fill equal blocks, so that all can be resident on this GPU at once"),
    )
}

#[cfg(test)]
mod tests;
