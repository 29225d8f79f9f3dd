//! Device memory that gets longer in place, by the driver's calls for virtual memory. The context is current for all of it.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::api::{self, AccessDescription, AllocationProperties, MemoryLocation, call, get};
use super::context::Context;
use super::frees::Garbage;
use super::memory::retry_after_freeing;
use crate::backend::Extensible;
use crate::error::Result;

const LOCATION_DEVICE: u32 = 1;
const ALLOCATION_PINNED: u32 = 1;
const READ_AND_WRITE: u32 = 3;
const LEAST_GRANULARITY: u32 = 0;

/// Reserved addresses, the first of which have memory behind them, in pieces of these sizes.
struct Addresses {
    first: u64,
    reserved: usize,
    pieces: Vec<usize>,
}

impl Drop for Addresses {
    /// It fails only if the context is lost, and the memory with it.
    fn drop(&mut self) {
        let mut address = self.first;
        // SAFETY: they were mapped and reserved in just these sizes, and nothing uses them any more.
        unsafe {
            for &bytes in &self.pieces {
                api::cuMemUnmap(address, bytes);
                address += bytes as u64;
            }
            api::cuMemAddressFree(self.first, self.reserved);
        }
    }
}

pub struct Mapping {
    context: Arc<Context>,
    properties: AllocationProperties,
    page: usize,
    /// Only the context's deferred frees drop them, since that may wait for running kernels.
    addresses: ManuallyDrop<Addresses>,
}

impl Mapping {
    /// `bytes` of memory at the start of addresses for `most`.
    pub fn new(context: &Arc<Context>, bytes: usize, most: usize) -> Result<Self> {
        let location = MemoryLocation { kind: LOCATION_DEVICE, id: context.device };
        let properties = AllocationProperties { kind: ALLOCATION_PINNED, location, ..Default::default() };
        // SAFETY: the calls only read the properties and write their results.
        let (page, first, reserved) = unsafe {
            let page: usize = get!(cuMemGetAllocationGranularity(&raw const properties, LEAST_GRANULARITY))?;
            let reserved = most.next_multiple_of(page.max(1));
            (page.max(1), get!(cuMemAddressReserve(reserved, 0, 0, 0))?, reserved)
        };
        let addresses = ManuallyDrop::new(Addresses { first, reserved, pieces: Vec::new() });
        let mut mapping = Self { context: context.clone(), properties, page, addresses };
        context.frees.free_if_idle();
        let piece = retry_after_freeing(context, || mapping.map_up_to(bytes))?;
        mapping.addresses.pieces.push(piece);
        Ok(mapping)
    }

    /// Maps the piece that makes it `bytes` long, and gives that piece's size.
    fn map_up_to(&self, bytes: usize) -> Result<usize> {
        let (address, size) = (self.address() + self.bytes() as u64, bytes.next_multiple_of(self.page) - self.bytes());
        let access = AccessDescription { location: self.properties.location, flags: READ_AND_WRITE };
        // SAFETY: the addresses are reserved and not yet mapped. A mapping keeps its memory after the handle's release.
        unsafe {
            let handle: u64 = get!(cuMemCreate(size, &raw const self.properties, 0))?;
            let mapped = call!(cuMemMap(address, size, 0, handle, 0));
            api::cuMemRelease(handle);
            mapped?;
            call!(cuMemSetAccess(address, size, &raw const access, 1))
                .inspect_err(|_| _ = api::cuMemUnmap(address, size))?;
        }
        Ok(size)
    }
}

impl Extensible for Mapping {
    fn address(&self) -> u64 {
        self.addresses.first
    }

    fn bytes(&self) -> usize {
        self.addresses.pieces.iter().sum()
    }

    fn extend_to(&mut self, bytes: usize) {
        if (self.bytes() + 1..=self.addresses.reserved).contains(&bytes) {
            let piece = self.context.with(|| self.map_up_to(bytes));
            self.addresses.pieces.extend(piece);
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let bytes = self.bytes();
        // SAFETY: the field is not used again.
        let addresses = unsafe { ManuallyDrop::take(&mut self.addresses) };
        self.context.discard(Garbage::Adopted { owner: ManuallyDrop::new(Box::new(addresses)), bytes });
    }
}
