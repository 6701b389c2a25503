#include "library/python/array_calls.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "library/python/context.h"
#include "library/python/tensor.h"

namespace sig::python {
namespace {

struct Parameters {
  SigContext* context;
  std::array<const DLTensor*, 4> in;
  int axis;
  std::array<DLManagedTensor*, 2> out;
};

struct ArrayFunction {
  std::string_view name;
  SigStatus (*call)(Parameters&);
};

constexpr auto kArrayFunctions = std::to_array<ArrayFunction>({
    {"resample", [](Parameters& p) { return sig_resample(p.context, p.in[0], p.axis, p.out.data()); }},
    {"resample_piece",  // The second array holds the fields of the SigPiece.
     [](Parameters& p) {
       const bool is_piece = p.in[1] != nullptr && p.in[1]->ndim == 1 && p.in[1]->shape[0] == 5;
       const auto* piece = is_piece ? static_cast<const SigPiece*>(p.in[1]->data) : nullptr;
       return sig_resample_piece(p.context, p.in[0], p.axis, piece, p.out.data());
     }},
    {"feed", [](Parameters& p) { return sig_feed(p.context, p.in[0], p.out.data()); }},
    {"finish", [](Parameters& p) { return sig_finish(p.context, p.out.data()); }},
    {"regrid",
     [](Parameters& p) { return sig_regrid(p.context, p.in[0], p.in[1], p.in[2], p.axis, p.out.data()); }},
    {"index", [](Parameters& p) { return sig_index(p.context, p.in[0]); }},
    {"knn", [](Parameters& p) { return sig_knn(p.context, p.in[0], p.out.data(), &p.out[1]); }},
    {"deform",
     [](Parameters& p) { return sig_deform(p.context, p.in[0], p.in[1], p.in[2], p.in[3], p.out.data()); }},
});

// Gets the memory of results from a Python function.
struct Allocator {
  PyObject* function = nullptr;
  std::array<std::optional<Tensor>, 2> results;

  static DLManagedTensor* allocate(void* user, const DLTensor* wanted) {
    auto& self = *static_cast<Allocator*>(user);
    const Locked locked;
    std::optional<Tensor>& result = self.results.at(self.results[0] ? 1 : 0);
    guarded([&] {
      const Reference shape = owned(PyTuple_New(wanted->ndim));
      for (int i = 0; i < wanted->ndim; ++i)
        PyTuple_SetItem(shape.get(), i, owned(PyLong_FromLongLong(wanted->shape[i])).release());
      const DLDataType type = wanted->dtype;
      result.emplace(owned(PyObject_CallFunction(self.function, "O(iii)", shape.get(), type.code, type.bits,
                                                 type.lanes)),
                     true);
      return Reference();
    });
    return result ? result->get() : nullptr;
  }
};

}  // namespace

PyObject* call_on_arrays(PyObject* /*module*/, PyObject* arguments) {
  return guarded([&] {
    PyObject* capsule = nullptr;
    const char* name = nullptr;
    std::array<PyObject*, 4> arrays{Py_None, Py_None, Py_None, Py_None};
    Parameters parameters{};
    Allocator allocator;
    unsigned long long stream = 0;
    if (PyArg_ParseTuple(arguments, "OsiOK|OOOO", &capsule, &name, &parameters.axis, &allocator.function,
                         &stream, arrays.data(), &arrays[1], &arrays[2], &arrays[3]) == 0)
      throw PythonError();
    const auto* function = std::ranges::find(kArrayFunctions, name, &ArrayFunction::name);
    if (function == kArrayFunctions.end()) fail("there is no such operation");
    std::array<std::optional<Tensor>, 4> inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const DLManagedTensor* tensor = inputs.at(i).emplace(owned(Py_NewRef(arrays.at(i))), false).get();
      parameters.in.at(i) = tensor != nullptr ? &tensor->dl_tensor : nullptr;
    }
    SigContext* context = parameters.context = context_in(capsule);
    const bool allocates = allocator.function != Py_None;
    sig_set_allocator(context, allocates ? Allocator::allocate : nullptr, &allocator);
    sig_set_stream(context, reinterpret_cast<void*>(stream));
    const Reference warnings = run_unlocked(context, [&] { return function->call(parameters); });
    const Reference capsules = owned(PyList_New(0));
    for (DLManagedTensor* result : parameters.out) {
      if (!allocates && result != nullptr && PyList_Append(capsules.get(), capsule_of(result).get()) != 0)
        throw PythonError();
    }
    return owned(PyTuple_Pack(2, warnings.get(), capsules.get()));
  });
}

PyObject* plan_piece(PyObject* /*module*/, PyObject* arguments) {
  return guarded([&] {
    PyObject* capsule = nullptr;
    PyObject* example = nullptr;
    std::array<long long, 3> given{};
    if (PyArg_ParseTuple(arguments, "OOLLL", &capsule, &example, given.data(), &given[1], &given[2]) == 0)
      throw PythonError();
    Tensor tensor(owned(Py_NewRef(example)), false);
    if (tensor.get() == nullptr) fail("the example is None");
    SigContext* context = context_in(capsule);
    SigPiece piece{given[0], given[1], given[2], 0, 0};
    if (sig_plan_piece(context, tensor.get()->dl_tensor.dtype, &piece) != SIG_OK) fail(sig_error(context));
    return owned(
        Py_BuildValue("LLLLL", piece.length, piece.first, piece.count, piece.input_first, piece.input_count));
  });
}

PyObject* latency(PyObject* /*module*/, PyObject* capsule) {
  return guarded([&] {
    SigContext* context = context_in(capsule);
    double seconds = 0;
    run_unlocked(context, [&] { return sig_latency(context, &seconds); });
    return owned(PyFloat_FromDouble(seconds));
  });
}

}  // namespace sig::python
