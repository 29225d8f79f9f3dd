//! One call from Python: the arrays that it holds, and the run over them.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use gtap_kernels::__private::{Encoder, call, task_of, view_mut_from_raw};
use gtap_kernels::abi::HOST_HANDLE;
use gtap_kernels::{Call, Pod, Task, View, ViewMut};
use gtap_runtime::{Runtime, Stream};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use crate::array::{Access, Argument, Array, Device};
use crate::element::{ArrayElement, dtype_name, shape_of};
use crate::errors::exception;
use crate::library::Library;
use crate::program::{Loaded, PyProgram};
use crate::wait;

/// What [`Runtime::enqueue`] asks of task memory.
const TASK_MEMORY_ALIGNMENT: usize = 256;
/// Small scratches share an array of this many bytes, since making one takes microseconds.
const LEAST_SCRATCH_ARRAY: usize = 1 << 18;

/// A call from Python, begun by [`PyProgram::call`]. It lends arrays to tasks as views, with no copy.
///
/// Its first array decides the device, the stream, and the library of new arrays. With no array, the
/// program's settings decide. As with any extension that releases the GIL, no other thread may write
/// to an array while the tasks use it.
pub struct PyCall<'py> {
    program: &'static PyProgram,
    py: Python<'py>,
    first: OnceCell<First<'py>>,
    /// It only grows, so a view is good for as long as the call is borrowed.
    arrays: RefCell<Vec<Array>>,
    /// Whether an array is not of the first one's library, and so not bound to its stream.
    is_mixed: Cell<bool>,
    /// The address and length of what no scratch has taken of the last array that was made for one.
    spare: Cell<(u64, usize)>,
}

struct First<'py> {
    name: String,
    object: Bound<'py, PyAny>,
    library: Library,
    device: Device,
    /// The library's current stream, if the array is on a GPU and the library has one.
    stream: Option<*mut c_void>,
}

impl<'py> First<'py> {
    fn new(&Argument { name, object, library, device }: &Argument<'_, 'py>) -> PyResult<Self> {
        let stream = if let Device::Gpu(ordinal) = device { library.current_stream(object, ordinal)? } else { None };
        Ok(Self { name: name.into(), object: object.clone(), library, device, stream })
    }

    fn stream_or_default(&self) -> *mut c_void {
        self.stream.unwrap_or(ptr::null_mut())
    }
}

/// Arrays. An error about an argument has its `name`.
impl<'py> PyCall<'py> {
    pub(crate) fn new(program: &'static PyProgram, py: Python<'py>) -> Self {
        Self {
            program,
            py,
            first: OnceCell::new(),
            arrays: RefCell::default(),
            is_mixed: Cell::new(false),
            spare: Cell::new((0, 0)),
        }
    }

    /// Lends an argument to tasks that read it.
    ///
    /// # Errors
    /// `TypeError` if it is no array, or of another dtype. `ValueError` if it has another shape, is not
    /// contiguous or aligned, is on another device than the first array, or overlaps an output.
    pub fn input<T: ArrayElement>(&self, name: &str, array: &Bound<'py, PyAny>) -> PyResult<View<'_, T>> {
        Ok(self.lend(&Argument::new(name, array)?, Access::Read)?.into_view())
    }

    /// Lends an argument to tasks that read and write it.
    ///
    /// # Errors
    /// As for [`input`](Self::input), and `ValueError` if it is read-only or overlaps any other argument.
    pub fn output<T: ArrayElement>(&self, name: &str, array: &Bound<'py, PyAny>) -> PyResult<ViewMut<'_, T>> {
        self.lend(&Argument::new(name, array)?, Access::Write)
    }

    /// A new array of `len` elements to return, and the view through which tasks fill it. Until then
    /// it holds anything.
    ///
    /// # Errors
    /// If the call has no array yet, or the first one's library cannot make it.
    pub fn empty<T: ArrayElement>(&self, len: usize) -> PyResult<(Bound<'py, PyAny>, ViewMut<'_, T>)> {
        let first = self.first.get().ok_or_else(|| {
            PyRuntimeError::new_err("a new array is made like the call's first one: take an `input` or `output` first")
        })?;
        let len = i64::try_from(len).map_err(|_| PyMemoryError::new_err("the array would be too large to allocate"))?;
        let array = first.library.empty(&first.object, &shape_of::<T>(len), &dtype_name(T::DTYPE))?;
        let (name, &First { library, device, .. }) = ("a new array", first);
        let argument = match library {
            // These put it where they are told to, and asking them takes microseconds.
            Library::Torch | Library::CuPy => Argument { name, object: &array, library, device },
            Library::Jax | Library::Other => Argument::new(name, &array)?,
        };
        let view = self.lend(&argument, Access::Fill)?;
        Ok((array, view))
    }

    /// Room for `len` elements that only this call's tasks use, from the allocator of the first array's
    /// library. It holds anything at first.
    ///
    /// # Errors
    /// As for [`empty`](Self::empty).
    pub fn scratch<T: Pod>(&self, len: usize) -> PyResult<ViewMut<'_, T>> {
        let address = self.allocate(len.saturating_mul(size_of::<T>()), align_of::<T>())?;
        // SAFETY: the room is aligned and this large, the call keeps it, and nothing else has a view of it.
        Ok(unsafe { view_mut_from_raw(address | HOST_HANDLE, len) })
    }

    fn allocate(&self, bytes: usize, alignment: usize) -> PyResult<u64> {
        let ((mut start, mut len), needed) = (self.spare.get(), bytes.saturating_add(alignment));
        if len < needed {
            len = needed.max(LEAST_SCRATCH_ARRAY);
            Encoder::write(&self.empty::<u8>(len)?.1, &mut [], &mut |address| start = address);
        }
        self.spare.set((start + needed as u64, len - needed));
        Ok(start.next_multiple_of(alignment as u64))
    }

    fn lend<T: ArrayElement>(&self, argument: &Argument<'_, 'py>, access: Access) -> PyResult<ViewMut<'_, T>> {
        let first = match self.first.get() {
            Some(first) => first,
            None => First::new(argument).map(|first| self.first.get_or_init(|| first))?,
        };
        if argument.device != first.device {
            let (here, First { name, device, .. }) = (argument.device, first);
            return Err(argument.refuse(format_args!("is on {here}, and `{name}` on {device}: put them on one device")));
        }
        let array = argument.import::<T>(access, first.stream_or_default())?;
        let mut arrays = self.arrays.borrow_mut();
        if let Some(Array { name, .. }) = arrays.iter().find(|other| array.conflicts_with(other)) {
            return Err(argument.refuse(format_args!("overlaps `{name}`: give each output memory of its own")));
        }
        self.is_mixed.set(self.is_mixed.get() || argument.library != first.library);
        // SAFETY: the elements are aligned and contiguous, and the call keeps them. The host cannot use a tagged
        // view, and one that overlaps another of the call's is for `input`, which takes the writing away.
        let view = unsafe { view_mut_from_raw(array.addresses.start | HOST_HANDLE, array.len) };
        arrays.push(array);
        Ok(view)
    }
}

/// Runs. The GIL is released meanwhile.
impl PyCall<'_> {
    /// Runs `root`, waits for it, and gives its result. Ctrl-C cancels it.
    ///
    /// # Errors
    /// [`TaskFault`](crate::TaskFault), `MemoryError`, `TimeoutError` or `RuntimeError` if this run fails,
    /// or an earlier one that was enqueued has failed. Also if a view in `root` is not of this call.
    pub fn run<T: Task>(&self, root: Call<T>) -> PyResult<T::Output> {
        // SAFETY: `start` gives what it asks, and the arrays outlast the handle, which waits for the run.
        let running =
            self.start(root, |runtime, root, stream, memory| unsafe { runtime.launch_lent(root, stream, memory) })?;
        let waited = wait::until(self.py, || running.is_finished()).inspect_err(|_| running.cancel());
        let result = self.py.detach(|| running.wait());
        waited.and(result.map_err(exception))
    }

    /// Runs `root` for what it writes to the arrays, and discards its result.
    ///
    /// If all the arrays are PyTorch's on a GPU, or all CuPy's, this only puts the run on the current
    /// stream, as their own operations do, and a graph can capture it. Its error then comes from the
    /// program's next call on that GPU, or from [`synchronize`](crate::synchronize()). Otherwise it waits.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn enqueue<T: Task<Output: Copy>>(&self, root: Call<T>) -> PyResult<()> {
        if self.is_mixed.get() || self.first.get().is_none_or(|first| first.stream.is_none()) {
            return self.run(root).map(drop);
        }
        // SAFETY: `start` gives what it asks. The library uses the arrays, and reuses their memory, only in the
        // order of this stream, or of a graph that captures it. A runtime is never dropped.
        self.start(root, |runtime, root, stream, memory| unsafe { runtime.enqueue(root, stream, memory) })
    }

    /// Gives `submit` a root whose views are all of this call's arrays, their device's runtime, a stream
    /// on which they are ready, and any task memory that the runtime must borrow, which is an array too.
    fn start<T: Task, R: Send>(
        &self,
        root: Call<T>,
        submit: impl FnOnce(&mut Runtime, Call<T>, &Stream<'_>, Option<u64>) -> gtap_runtime::Result<R> + Send,
    ) -> PyResult<R> {
        let (root, first) = (self.check_views(root)?, self.first.get());
        let (program, device) = (self.program, first.map(|first| first.device));
        let loaded: Arc<Loaded> = self.py.detach(|| program.load(device)).map_err(exception)?;
        let memory = loaded.borrows.map(|bytes| self.allocate(bytes, TASK_MEMORY_ALIGNMENT)).transpose()?;
        let on_gpu = first.filter(|first| first.device != Device::Cpu);
        // SAFETY: the libraries work in the primary context, and keep their current stream during a call.
        let stream = on_gpu.map(|first| unsafe { Stream::from_raw(first.stream_or_default()) });
        let stream = stream.as_ref().unwrap_or(&loaded.stream);
        self.py.detach(|| submit(&mut loaded.runtime(), root, stream, memory)).map_err(exception)
    }

    /// The runtime takes these views on trust, so none may be of a buffer or of another call's array.
    fn check_views<T: Task>(&self, root: Call<T>) -> PyResult<Call<T>> {
        let (task, arrays, mut are_ours) = (task_of(root), self.arrays.borrow(), true);
        Encoder::write(&task, &mut [], &mut |address| {
            are_ours &= arrays.iter().any(|array| (array.addresses.start..=array.addresses.end).contains(&address));
        });
        let refusal = "a view in the root's arguments is not of this call: take each from the `PyCall` that runs it";
        if are_ours { Ok(call(task)) } else { Err(PyRuntimeError::new_err(refusal)) }
    }
}

impl fmt::Debug for PyCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PyCall").field("program", self.program).finish_non_exhaustive()
    }
}
