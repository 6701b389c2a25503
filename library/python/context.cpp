#include "library/python/context.h"

#include <cstring>

namespace sig::python {
namespace {

constexpr const char* kContextName = "gst_sig.context";

// A file's name in a message may be no UTF-8.
Reference text_of(const char* text) {
  return owned(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace"));
}

}  // namespace

void fail(const char* message) {
  const Reference errors = owned(PyImport_ImportModule("gst_sig._errors"));
  PyErr_SetObject(owned(PyObject_GetAttrString(errors.get(), "Error")).get(), text_of(message).get());
  throw PythonError();
}

SigContext* context_in(PyObject* capsule) {
  void* context = PyCapsule_GetPointer(capsule, kContextName);
  if (context == nullptr) throw PythonError();
  return static_cast<SigContext*>(context);
}

PyObject* new_context(PyObject* /*module*/, PyObject* /*unused*/) {
  SigContext* context = sig_context_new();
  if (context == nullptr) return PyErr_NoMemory();
  const auto has_signal = [](void* /*user*/) {
    const Locked locked;
    return PyErr_CheckSignals();
  };
  sig_set_interrupt(context, has_signal, nullptr);
  PyObject* capsule = PyCapsule_New(context, kContextName, [](PyObject* self) {
    sig_context_free(static_cast<SigContext*>(PyCapsule_GetPointer(self, kContextName)));
  });
  if (capsule == nullptr) sig_context_free(context);
  return capsule;
}

PyObject* set_option(PyObject* /*module*/, PyObject* arguments) {
  return guarded([&] {
    PyObject* capsule = nullptr;
    const char* name = nullptr;
    const char* value = nullptr;
    if (PyArg_ParseTuple(arguments, "Osz", &capsule, &name, &value) == 0) throw PythonError();
    SigContext* context = context_in(capsule);
    if (sig_set_option(context, name, value) != SIG_OK) fail(sig_error(context));
    return owned(Py_NewRef(Py_None));
  });
}

Reference run_unlocked(SigContext* context, const std::function<SigStatus()>& call) {
  PyThreadState* thread = PyEval_SaveThread();
  const SigStatus status = call();
  PyEval_RestoreThread(thread);
  if (PyErr_Occurred() != nullptr) throw PythonError();  // From a callback.
  if (status != SIG_OK) fail(sig_error(context));
  Reference warnings = owned(PyList_New(0));
  for (size_t i = 0; const char* warning = sig_warning(context, i); ++i) {
    if (PyList_Append(warnings.get(), text_of(warning).get()) != 0) throw PythonError();
  }
  return warnings;
}

}  // namespace sig::python
