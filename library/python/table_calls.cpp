#include "library/python/table_calls.h"

#include <stdexcept>

#include "formats/arrow/stream.h"
#include "library/python/context.h"

namespace sig::python {
namespace {

using Held = std::vector<arrow::Data>;
using Stream = arrow::Owned<ArrowArrayStream>;

constexpr const char* kHeldName = "gst_sig.batches";
constexpr const char* kStreamName = "arrow_array_stream";

template <class T>
Reference capsule_with(T value, const char* name) {
  auto kept = std::make_unique<T>(std::move(value));
  Reference capsule = owned(PyCapsule_New(kept.get(), name, [](PyObject* self) {
    delete static_cast<T*>(PyCapsule_GetPointer(self, PyCapsule_GetName(self)));
  }));
  static_cast<void>(kept.release());  // NOLINT(bugprone-unused-return-value): the capsule has it.
  return capsule;
}

const Held& held_in(PyObject* capsule) {
  void* held = PyCapsule_GetPointer(capsule, kHeldName);
  if (held == nullptr) throw PythonError();
  return *static_cast<const Held*>(held);
}

ArrowArrayStream* stream_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kStreamName) == 0) fail("__arrow_c_stream__ gave no Arrow stream");
  return static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule, kStreamName));
}

// The producer may compute for long, or wait for a thread that needs the GIL.
Reference hold(Stream stream) {
  Held held;
  std::string failure;
  PyThreadState* thread = PyEval_SaveThread();
  try {
    held = arrow::InputStream(std::move(stream)).take_all();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  PyEval_RestoreThread(thread);
  if (held.empty()) fail(failure.c_str());
  return capsule_with(std::move(held), kHeldName);
}

template <class Take>
void for_each_item(PyObject* list, const Take& take) {
  for (Py_ssize_t i = 0; i < PyList_Size(list); ++i) take(PyList_GetItem(list, i));
  if (PyErr_Occurred() != nullptr) throw PythonError();
}

template <class Items, class Make>
Reference list_of(const Items& items, const Make& make) {
  Reference list = owned(PyList_New(0));
  for (const auto& item : items) {
    if (PyList_Append(list.get(), make(item).get()) != 0) throw PythonError();
  }
  return list;
}

arrow::Data data_of(PyObject* description) {
  arrow::Data data;
  const char* name = nullptr;
  const char* format = nullptr;
  const char* metadata = nullptr;
  Py_ssize_t metadata_size = 0;
  long long length = 0;
  long long nulls = 0;
  PyObject* addresses = nullptr;
  PyObject* children = nullptr;
  PyObject* dictionary = nullptr;
  if (PyArg_ParseTuple(description, "ysy#LLOOO", &name, &format, &metadata, &metadata_size, &length, &nulls,
                       &addresses, &children, &dictionary) == 0)
    throw PythonError();
  data.name = name;
  data.format = format;
  data.metadata.assign(metadata, metadata_size);
  data.length = length;
  data.null_count = nulls;
  for_each_item(addresses, [&](PyObject* address) { data.buffers.push_back(PyLong_AsVoidPtr(address)); });
  for_each_item(children, [&](PyObject* child) { data.children.push_back(data_of(child)); });
  for_each_item(dictionary, [&](PyObject* values) { data.dictionary.push_back(data_of(values)); });
  return data;
}

Reference description_of(const arrow::Data& data) {
  const auto address_of = [](const void* buffer) {
    return owned(PyLong_FromVoidPtr(const_cast<void*>(buffer)));
  };
  return owned(Py_BuildValue(
      "ysy#LLOOO", data.name.c_str(), data.format.c_str(), data.metadata.data(),
      static_cast<Py_ssize_t>(data.metadata.size()), static_cast<long long>(data.length),
      static_cast<long long>(data.null_count), list_of(data.buffers, address_of).get(),
      list_of(data.children, description_of).get(), list_of(data.dictionary, description_of).get()));
}

}  // namespace

PyObject* call_on_tables(PyObject* /*module*/, PyObject* arguments) {
  return guarded([&] {
    PyObject* capsule = nullptr;
    const char* name = nullptr;
    PyObject* list = nullptr;
    if (PyArg_ParseTuple(arguments, "OsO", &capsule, &name, &list) == 0) throw PythonError();
    std::vector<SigTable> tables;
    for_each_item(list, [&](PyObject* table) {
      tables.push_back(PyBytes_Check(table) ? SigTable{PyBytes_AsString(table), nullptr}
                                            : SigTable{nullptr, stream_in(table)});
    });
    SigContext* context = context_in(capsule);
    const std::string_view function = name;
    Stream result;
    const Reference warnings = run_unlocked(context, [&] {
      if (function == "align" || tables.empty())
        return sig_align_tables(context, tables.data(), tables.size(), &result);
      if (function == "read") return sig_read_table(context, tables[0], &result);
      return sig_resample_table(context, tables[0], tables.size() > 1 ? &tables[1] : nullptr, &result);
    });
    return owned(PyTuple_Pack(2, warnings.get(), hold(std::move(result)).get()));
  });
}

PyObject* hold_stream(PyObject* /*module*/, PyObject* capsule) {
  return guarded([&] { return hold(Stream(*stream_in(capsule))); });
}

PyObject* hold_buffers(PyObject* /*module*/, PyObject* description) {
  return guarded([&] { return capsule_with(Held{data_of(description)}, kHeldName); });
}

PyObject* describe_held(PyObject* /*module*/, PyObject* capsule) {
  return guarded([&] { return description_of(held_in(capsule).front()); });
}

PyObject* stream_of_held(PyObject* /*module*/, PyObject* capsule) {
  return guarded([&] {
    Stream stream;
    arrow::export_stream(held_in(capsule), &stream);
    return capsule_with(std::move(stream), kStreamName);
  });
}

}  // namespace sig::python
