//! Runs cooperative kernels on the CPU for the tests, with a fiber for each thread of a block.
//!
//! Each warp runs on to the next block barrier before the next warp starts, so a missing barrier
//! gives a wrong result here every time.

use std::cell::RefCell;
use std::ffi::c_void;

use anyhow::{Result, ensure};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::entry;
use crate::batch::Launch;
use crate::{Device, DeviceInfo};

/// `HostFiber` in `kernels/host/host.h`.
#[repr(C)]
struct Fiber {
    wait: extern "C" fn(&Yielder<(), Stop>, bool),
    context: *const Yielder<(), Stop>,
    exchange: *mut u64,
    shared: *mut c_void,
    warp_size: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    WarpBarrier,
    BlockBarrier,
    End,
}

type Thread = Coroutine<(), Stop, ()>;

const STACK_BYTES: usize = 64 << 10;

thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// A CPU device whose warps have this many lanes.
pub fn open(warp_size: u32) -> Device {
    let info = DeviceInfo {
        warp_size: Some(warp_size),
        ..super::describe()
    };
    super::open_with(run, info)
}

extern "C" fn wait(yielder: &Yielder<(), Stop>, whole_block: bool) {
    yielder.suspend(if whole_block {
        Stop::BlockBarrier
    } else {
        Stop::WarpBarrier
    });
}

unsafe fn run(launch: Launch<'_>, warp_size: u32) -> Result<()> {
    if !launch.kernel.cooperative {
        // SAFETY: passed on from the caller.
        return unsafe { entry::run_in_loops(launch, warp_size) };
    }
    let mut exchange = vec![0u64; launch.kernel.block.next_multiple_of(warp_size) as usize];
    let mut shared = vec![0u128; launch.shape.shared_bytes.div_ceil(16) as usize];
    let (exchange, shared) = (exchange.as_mut_ptr(), shared.as_mut_ptr().cast());
    // SAFETY: coroutines want 'static, and all of these end before this function does.
    let launch: Launch<'static> = unsafe { std::mem::transmute(launch) };

    // In order, as a block may wait for the ones before it.
    for block in 0..launch.shape.blocks[0] * launch.shape.blocks[1] {
        let start = |index: u32| -> Result<Thread> {
            let spare = SPARE_STACKS.with_borrow_mut(Vec::pop);
            let stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
            Ok(Thread::with_stack(stack, move |yielder, ()| {
                let fiber = Fiber {
                    wait,
                    context: yielder,
                    exchange,
                    shared,
                    warp_size,
                };
                // SAFETY: the caller vouches for the addresses, and `fiber` outlives the call.
                unsafe {
                    entry::call(
                        launch,
                        block..block + 1,
                        index..index + 1,
                        (&raw const fiber).cast(),
                    )
                }
            }))
        };
        let mut threads = (0..launch.kernel.block)
            .map(start)
            .collect::<Result<Vec<_>>>()?;
        let outcome = run_block(&mut threads, warp_size as usize);
        if outcome.is_err() {
            // Dropping a suspended fiber would unwind through the kernel.
            std::mem::forget(threads);
            return outcome.map_err(|error| error.context(launch.kernel.name));
        }
        SPARE_STACKS
            .with_borrow_mut(|stacks| stacks.extend(threads.into_iter().map(Thread::into_stack)));
    }
    Ok(())
}

fn run_block(threads: &mut [Thread], warp_size: usize) -> Result<()> {
    while !threads.iter().all(Thread::done) {
        for warp in threads.chunks_mut(warp_size) {
            loop {
                let at_warp_barrier = warp
                    .iter_mut()
                    .map(resume)
                    .filter(|&stop| stop == Stop::WarpBarrier)
                    .count();
                if at_warp_barrier == 0 {
                    break;
                }
                ensure!(
                    at_warp_barrier == warp.len(),
                    "only some lanes reached a warp operation"
                );
            }
        }
    }
    Ok(())
}

fn resume(thread: &mut Thread) -> Stop {
    match (!thread.done()).then(|| thread.resume(())) {
        Some(CoroutineResult::Yield(stop)) => stop,
        _ => Stop::End,
    }
}
