#pragma once

#include <Python.h>

// The functions of gst_sig._core that work on tables. _core.pyi describes them.
namespace sig::python {

PyObject* call_on_tables(PyObject* module, PyObject* arguments);
PyObject* hold_stream(PyObject* module, PyObject* capsule);
PyObject* hold_buffers(PyObject* module, PyObject* description);
PyObject* describe_held(PyObject* module, PyObject* capsule);
PyObject* stream_of_held(PyObject* module, PyObject* capsule);

}  // namespace sig::python
