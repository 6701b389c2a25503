#pragma once

#include <Python.h>

#include <memory>

namespace sig::python {

// Thrown when Python's error indicator has been set.
struct PythonError {};

struct DropReference {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Reference = std::unique_ptr<PyObject, DropReference>;

// Takes over the result of a function that returns a new reference, or null for an error.
inline Reference owned(PyObject* object) {
  if (object == nullptr) throw PythonError();
  return Reference(object);
}

// Raises gst_sig.Error.
[[noreturn]] void fail(const char* message);

// Wraps the body of a function that Python calls.
template <class Body>
PyObject* guarded(const Body& body) noexcept {
  try {
    return body().release();
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

}  // namespace sig::python
