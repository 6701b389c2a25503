// gst_sig._core: libgst-sig for the package's Python code, on CPython's limited API.

#include <array>

#include "library/python/array_calls.h"
#include "library/python/context.h"
#include "library/python/table_calls.h"

PyMODINIT_FUNC PyInit__core() {  // NOLINT(readability-identifier-naming,bugprone-reserved-identifier)
  using namespace sig::python;   // NOLINT(google-build-using-namespace)
  static auto methods = std::to_array<PyMethodDef>({
      {"new_context", new_context, METH_NOARGS, nullptr},
      {"set_option", set_option, METH_VARARGS, nullptr},
      {"call_on_arrays", call_on_arrays, METH_VARARGS, nullptr},
      {"plan_piece", plan_piece, METH_VARARGS, nullptr},
      {"latency", latency, METH_O, nullptr},
      {"call_on_tables", call_on_tables, METH_VARARGS, nullptr},
      {"hold_stream", hold_stream, METH_O, nullptr},
      {"hold_buffers", hold_buffers, METH_O, nullptr},
      {"describe_held", describe_held, METH_O, nullptr},
      {"stream_of_held", stream_of_held, METH_O, nullptr},
      {},
  });
  static PyModuleDef definition = {
      PyModuleDef_HEAD_INIT, "gst_sig._core", nullptr, 0, methods.data(), nullptr, nullptr, nullptr, nullptr};
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr && PyModule_AddStringConstant(module, "version", sig_version()) != 0)
    Py_CLEAR(module);
  return module;
}
