#pragma once

#include <Python.h>

// The functions of gst_sig._core that work on arrays. _core.pyi describes them.
namespace sig::python {

PyObject* call_on_arrays(PyObject* module, PyObject* arguments);
PyObject* plan_piece(PyObject* module, PyObject* arguments);
PyObject* latency(PyObject* module, PyObject* capsule);

}  // namespace sig::python
