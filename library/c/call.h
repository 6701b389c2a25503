#pragma once

#include <chrono>
#include <typeindex>

#include "kernels/arrays/array_call.h"
#include "library/include/gst-sig.h"
#include "library/options/option_text.h"

struct SigContext {
  sig::OptionTexts options;  // Without `strict`, which every call has.
  bool is_strict = false;
  void* cuda_stream = nullptr;
  SigAllocate allocate = nullptr;
  void* allocate_user = nullptr;
  SigIsInterrupted is_interrupted = nullptr;
  void* interrupt_user = nullptr;

  std::string error;
  std::vector<std::string> warnings;

  // Returns the context's one T, such as the plans of an operation. It is made at its first use.
  template <class T>
  T& kept() {
    std::shared_ptr<void>& slot = kept_[typeid(T)];
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

 private:
  std::map<std::type_index, std::shared_ptr<void>> kept_;
};

namespace sig {

// One call of the C interface.
class Call final : public ArrayCall {
 public:
  // `results` are the call's parameters for them, in the order in which make_result() is called.
  Call(SigContext& context, int device, std::span<DLManagedTensor** const> results);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  // Frees the results that it made, unless hand_over() was called.
  ~Call() override;

  // Views a parameter, which no result may then overlap. It must be on the host or on the call's device.
  Array input(const DLTensor* tensor, const char* name);

  Array make_result(ElementType type, const Shape& shape) override;
  void check_interrupt() override;
  void report(Diagnostic diagnostic) override;

  void hand_over();

 private:
  DLManagedTensor* new_tensor(ElementType type, const Shape& shape);
  void check_result(const Array& result, ElementType type, const Shape& shape) const;

  SigContext& context_;
  std::span<DLManagedTensor** const> results_;
  std::vector<DLManagedTensor*> made_;  // For each result so far; null if the caller gave it.
  std::vector<Array> in_use_;
  std::chrono::steady_clock::time_point next_check_;
};

// Runs the body of a C function, and turns its exceptions into the context's error.
SigStatus guarded(SigContext* context, const std::function<void()>& body) noexcept;

// As guarded(), with a Call on the device that `find_device` returns.
SigStatus run_call(SigContext* context, const std::function<int()>& find_device,
                   std::initializer_list<DLManagedTensor**> results,
                   const std::function<void(Call&)>& body) noexcept;
// The same on the device of `first`, or on the host if that is null.
SigStatus run_call(SigContext* context, const DLTensor* first,
                   std::initializer_list<DLManagedTensor**> results,
                   const std::function<void(Call&)>& body) noexcept;

}  // namespace sig
