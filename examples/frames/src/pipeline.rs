//! The host's half of the pipeline: a ring of pinned slots between a producer thread and the device.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread;
use std::time::{Duration, Instant};

use gtap_runtime::{PinnedBuffer, Result, Running, Runtime};

use crate::camera::Camera;
use crate::device::Device;

pub const SLOTS: usize = 4;
/// How long a thread polls for a slot before it sleeps. Waking it would cost the other a good part of a frame.
const POLL: Duration = Duration::from_millis(1);

/// The host's memory for one frame, from the camera until its edges have been used.
pub struct Slot {
    pub pixels: PinnedBuffer<u8>,
    pub edges: PinnedBuffer<u8>,
}

impl Slot {
    pub fn ring(runtime: &Runtime, camera: &Camera) -> Result<Vec<Self>> {
        let pinned = || runtime.pinned(camera.frame_len());
        (0..SLOTS).map(|_| Ok(Self { pixels: pinned()?, edges: pinned()? })).collect()
    }
}

/// When frames come.
#[derive(Clone, Copy)]
pub enum Pace {
    /// Each when the one before it is done, so that no stages overlap.
    Synchronous,
    /// Each as soon as a slot is free.
    Burst,
    /// One every period. A frame is dropped if no slot is free then, or the next is already due.
    Every(Duration),
}

pub struct Times {
    /// From the start of the first frame to the end of the last.
    pub total: Duration,
    /// The part of it that the producer spent filling slots.
    pub filling: Duration,
}

/// Sends `frames` frames through the device, and calls `deliver` with the edges of each that is not
/// dropped.
pub fn stream(
    (camera, device): (&Camera, &mut Device),
    ring: &mut [Slot],
    (frames, pace): (u32, Pace),
    deliver: impl FnMut(u32, &[u8]),
) -> Result<Times> {
    let ((free, empty_slots), (filled, full_slots)) = (channel(), channel());
    let slots = if matches!(pace, Pace::Synchronous) { 1 } else { SLOTS };
    ring.iter_mut().take(slots).for_each(|slot| drop(free.send(slot)));
    let start = Instant::now();
    let filling = thread::scope(|scope| {
        let producer = scope.spawn(move || produce(camera, frames, pace, empty_slots, filled));
        consume(device, full_slots, free, deliver)?;
        producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(Times { total: start.elapsed(), filling })
}

fn produce<'a>(
    camera: &Camera,
    frames: u32,
    pace: Pace,
    empty: Receiver<&'a mut Slot>,
    filled: Sender<(u32, &'a mut Slot)>,
) -> Result<Duration> {
    let (start, mut filling) = (Instant::now(), Duration::ZERO);
    for number in 0..frames {
        let slot = match pace {
            Pace::Every(period) => {
                thread::sleep((period * number).saturating_sub(start.elapsed()));
                if start.elapsed() < period * (number + 1) { empty.try_recv().ok() } else { None }
            }
            _ => receive(&empty),
        };
        let Some(slot) = slot else { continue };
        let (pixels, began) = (slot.pixels.as_mut_slice()?, Instant::now());
        camera.shoot(number, pixels);
        filling += began.elapsed();
        if filled.send((number, slot)).is_err() {
            break;
        }
    }
    Ok(filling)
}

/// The next item, or `None` once the sender has gone.
fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match channel.try_recv() {
            Err(TryRecvError::Empty) if start.elapsed() < POLL => std::hint::spin_loop(),
            Err(_) => return channel.recv().ok(),
            Ok(item) => return Some(item),
        }
    }
}

/// Submits each frame as soon as it is ready, which keeps the streams fed, and otherwise retires the oldest.
fn consume<'a>(
    device: &mut Device,
    filled: Receiver<(u32, &'a mut Slot)>,
    free: Sender<&'a mut Slot>,
    mut deliver: impl FnMut(u32, &[u8]),
) -> Result<()> {
    let mut in_flight = VecDeque::<(u32, &mut Slot, Running<()>)>::new();
    loop {
        let next = if in_flight.is_empty() { receive(&filled) } else { filled.try_recv().ok() };
        if let Some((number, slot)) = next {
            device.upload(number, &slot.pixels)?;
            let run = device.compute(number)?;
            device.download(number, &mut slot.edges)?;
            in_flight.push_back((number, slot, run));
        } else if let Some((number, slot, run)) = in_flight.pop_front_if(|(.., run)| run.is_finished()) {
            run.wait()?;
            deliver(number, slot.edges.as_slice()?);
            // Seeing the upload end here leaves the producer no call into the driver.
            slot.pixels.as_slice()?;
            // After its last frame the producer takes no more slots.
            drop(free.send(slot));
        } else if in_flight.is_empty() {
            return Ok(());
        } else {
            thread::yield_now();
        }
    }
}
