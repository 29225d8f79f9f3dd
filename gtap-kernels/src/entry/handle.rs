//! The host's handle on a program.

use core::any::{self, TypeId, type_name};
use core::fmt;
use std::string::String;
use std::vec::Vec;

use super::contain;
use super::launch::kernel;
use crate::abi::{Launch, Layout, Shape};
use crate::api::wait::LoopOf;
use crate::sys::{self, Simulator};
use crate::task::{Function, Helper, List, Place, Survey, Tasks, Waits};

/// A set of task functions compiled into one kernel. [`program!`](crate::program) declares one.
#[derive(Clone, Copy)]
pub struct Program {
    #[doc(hidden)]
    pub parts: Parts,
}

/// What the runtime needs of a program.
#[derive(Clone, Copy)]
pub struct Parts {
    /// The kernel's name.
    pub entry: &'static str,
    /// Absent unless `gtap-build` compiled the crate for a GPU.
    pub ptx: Option<&'static str>,
    /// What `gtap-build` has assembled of it.
    pub machine_code: &'static [MachineCode],
    /// The shape on the CPU.
    pub shape: Shape,
    /// Lists the task functions, in order.
    pub functions: fn() -> Vec<FunctionInfo>,
    kernel: unsafe fn(&Launch),
}

/// A program's PTX, as ptxas assembled it for one kind of GPU.
#[derive(Clone, Copy)]
pub struct MachineCode {
    /// The GPU's compute capability, such as 90.
    pub arch: u32,
    /// The limit on a thread's registers that ptxas was given.
    pub registers: u32,
    /// The major version of ptxas's CUDA.
    pub cuda: u32,
    /// What ptxas wrote.
    pub cubin: &'static [u8],
}

/// One task function of a program.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct FunctionInfo {
    pub name: String,
    pub id: TypeId,
    pub queues: u32,
    pub waits: Waits,
}

impl Parts {
    /// The handle on `P`, given its kernel's name, PTX and machine code.
    pub const fn program<P: Tasks>(
        _: &P,
        (entry, ptx, machine_code): (&'static str, Option<&'static str>, &'static [MachineCode]),
    ) -> Program {
        let (functions, kernel) = (functions::<P>, kernel::<P>);
        Program { parts: Self { entry, ptx, machine_code, shape: P::SHAPE, functions, kernel } }
    }

    /// Runs worker number `worker` on this thread, until the run ends.
    ///
    /// # Safety
    /// `launch` is valid for this program's shape on the CPU, and every other worker runs too.
    pub unsafe fn work(&self, launch: &Launch, worker: u32, simulator: Option<&(dyn Simulator + 'static)>) {
        let layout = Layout::new(&self.shape, &launch.settings);
        let place = (worker, launch.settings.workers);
        let words = layout.header_words + layout.worker_words;
        // SAFETY: the memory has the size that this kernel lays out for this launch, whose other workers run too.
        // The kernel starts with the header, and `contain` lets nothing unwind.
        unsafe {
            sys::as_worker(place, words, self.shape.has_joint_tasks(), simulator, || contain(|| (self.kernel)(launch)))
        };
    }
}

/// The name of a task function as its author wrote it, from that of its struct of arguments. Its helper's
/// has `::par` after it, and that of the root that loops over it has `::loop`.
pub fn function_name(type_name: &str) -> String {
    for (wrapper, suffix) in [(any::type_name::<Helper<()>>(), "::par"), (any::type_name::<LoopOf<()>>(), "::loop")] {
        let wrapped = type_name.strip_prefix(wrapper.trim_end_matches("()>")).and_then(|rest| rest.strip_suffix('>'));
        if let Some(wrapped) = wrapped {
            return function_name(wrapped) + suffix;
        }
    }
    type_name.replacen("::__", "::", 1).replace("'_, ", "").replace("<'_>", "")
}

fn functions<P: Tasks>() -> Vec<FunctionInfo> {
    struct Collect<'a>(&'a mut Vec<FunctionInfo>);
    impl Survey for Collect<'_> {
        fn see<T: Function<Output: 'static>>(&mut self, _: Place) {
            self.0.push(FunctionInfo {
                name: function_name(type_name::<T::Name>()),
                id: TypeId::of::<T::Name>(),
                queues: T::QUEUES,
                waits: T::WAITS,
            });
        }
    }
    let mut all = Vec::new();
    P::List::survey(Place::FIRST, &mut Collect(&mut all));
    all
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries((self.parts.functions)().into_iter().map(|function| function.name)).finish()
    }
}
