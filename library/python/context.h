#pragma once

#include <gst-sig.h>

#include <functional>

#include "library/python/handles.h"

// A SigContext in a capsule, and calls on it.
namespace sig::python {

// Python: new_context() and set_option(context, name, value).
PyObject* new_context(PyObject* module, PyObject* unused);
PyObject* set_option(PyObject* module, PyObject* arguments);

SigContext* context_in(PyObject* capsule);

// Runs `call` without the GIL, and lets Ctrl-C stop it. Raises its error, or returns the list of its
// warnings.
Reference run_unlocked(SigContext* context, const std::function<SigStatus()>& call);

// Holds the GIL in a callback from such a call.
class Locked {
 public:
  Locked() : state_(PyGILState_Ensure()) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace sig::python
