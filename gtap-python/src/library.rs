//! What DLPack leaves to each array library: its current stream, and making a new array.

use std::ffi::c_void;

use dlpark::python::consumer::exchange::ExchangeApi;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

/// The library that an array is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Torch,
    CuPy,
    Jax,
    /// NumPy, or any other that speaks DLPack.
    Other,
}

impl Library {
    /// It imports no library: it reads the modules of the array's classes.
    pub fn of(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        for class in array.get_type().mro() {
            match class.getattr(intern!(array.py(), "__module__"))?.str()?.to_cow()?.split('.').next() {
                Some("torch") => return Ok(Self::Torch),
                Some("cupy") => return Ok(Self::CuPy),
                Some("jax" | "jaxlib") => return Ok(Self::Jax),
                _ => {}
            }
        }
        Ok(Self::Other)
    }

    /// The stream on which it will next use `array`, which is on GPU `ordinal`, or reuse its memory.
    /// `None` if it does not say.
    pub fn current_stream(self, array: &Bound<'_, PyAny>, ordinal: u32) -> PyResult<Option<*mut c_void>> {
        let ask = |module: &str, function: &str, field: &str| -> PyResult<Option<*mut c_void>> {
            let stream = array.py().import(module)?.call_method1(function, (ordinal,))?;
            Ok(Some(stream.getattr(field)?.extract::<usize>()? as *mut c_void))
        };
        match self {
            Self::Torch => match ExchangeApi::from_object(array.as_borrowed())? {
                // It runs no Python.
                Some(api) => Ok(Some(api.import_managed_no_sync(array.as_borrowed())?.current_work_stream())),
                None => ask("torch.cuda", "current_stream", "cuda_stream"),
            },
            Self::CuPy => ask("cupy.cuda", "get_current_stream", "ptr"),
            Self::Jax | Self::Other => Ok(None),
        }
    }

    /// A new array on the device of `like`, which is of this library.
    pub fn empty<'py>(self, like: &Bound<'py, PyAny>, shape: &[i64], dtype: &str) -> PyResult<Bound<'py, PyAny>> {
        let py = like.py();
        let (shape, options) = ((PyTuple::new(py, shape)?,), PyDict::new(py));
        // Importing it again would take as long as making the array.
        static TORCH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let module = match self {
            Self::Torch => TORCH.get_or_try_init(py, || py.import("torch").map(Into::into))?.bind(py).clone(),
            Self::CuPy => py.import(intern!(py, "cupy"))?.into_any(),
            Self::Jax | Self::Other => namespace(like)?,
        };
        options.set_item(intern!(py, "dtype"), module.getattr(dtype)?)?;
        let device = like.getattr(intern!(py, "device"))?;
        if self == Self::CuPy {
            // It allocates on the current device, and takes no other.
            device.call_method0("__enter__")?;
            let array = module.call_method("empty", shape, Some(&options));
            device.call_method1("__exit__", (py.None(), py.None(), py.None()))?;
            return array;
        }
        options.set_item(intern!(py, "device"), device)?;
        module.call_method(intern!(py, "empty"), shape, Some(&options))
    }
}

fn namespace<'py>(array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let method = array.getattr_opt(intern!(array.py(), "__array_namespace__"))?.ok_or_else(|| {
        PyTypeError::new_err(format!(
            "cannot make a new array like a {}, which has no `__array_namespace__`: \
             pass one of PyTorch, CuPy, JAX or NumPy 2, whose `from_dlpack` makes no copy",
            array.get_type()
        ))
    })?;
    method.call0()
}
