#include "library/c/call.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/device_bytes.h"
#include "kernels/device_work.h"
#include "kernels/out_of_device_memory.h"
#include "library/c/dlpack.h"

namespace sig {
namespace {

struct Interrupted {};

void free_tensor(DLManagedTensor* tensor) {
  if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
}

std::string describe_device(int device) {
  return device == kHost ? "the CPU" : fmt::format("GPU {}", device);
}

}  // namespace

Call::Call(SigContext& context, int device, std::span<DLManagedTensor** const> results)
    : ArrayCall(device, context.cuda_stream), context_(context), results_(results) {
  if (std::ranges::count(results, nullptr) > 0) throw Error("the pointer for a result is NULL");
  if (device != kHost) use_device(device);
}

Call::~Call() {
  if (device() != kHost && std::uncaught_exceptions() > 0) let_stream_finish(cuda_stream());
  std::ranges::for_each(made_, free_tensor);
}

Array Call::input(const DLTensor* tensor, const char* name) {
  if (tensor == nullptr) throw Error("{} is NULL", name);
  Array array = array_of(*tensor, name);
  if (array.device != kHost && array.device != device()) {
    throw Error("{} is on {}, but the call computes on {}", name, describe_device(array.device),
                describe_device(device()));
  }
  if (array.device != kHost && array.count() > 0) check_on_device(array.data, array.device);
  return in_use_.emplace_back(std::move(array));
}

DLManagedTensor* Call::new_tensor(ElementType type, const Shape& shape) {
  Int128 size = type.size();
  for (const int64_t each : shape) size = std::min<Int128>(size * each, INT64_MAX);
  if (size >= Int128{1} << 47)
    throw Error("the result would have the shape {}, which no memory holds", describe(shape));
  if (context_.allocate == nullptr) {
    const auto count = static_cast<size_t>(size);
    return tensor_of(Array::over(
        device() == kHost ? allocate_bytes(count) : allocate_for_others(device(), count), type, shape));
  }
  const std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)> wanted(
      tensor_of(Array::over({.owner = {}, .device = device()}, type, shape)), free_tensor);
  DLManagedTensor* tensor = context_.allocate(context_.allocate_user, &wanted->dl_tensor);
  if (tensor == nullptr) {
    throw Error("there is no memory on {} for a result of {} with the shape {}", describe_device(device()),
                type.name(), describe(shape));
  }
  return tensor;
}

void Call::check_result(const Array& result, ElementType type, const Shape& shape) const {
  if (result.device != device())
    throw Error("`out` is on {}, but the result is on {}", describe_device(result.device),
                describe_device(device()));
  if (result.type != type)
    throw Error("`out` holds {}, but the result is {}", result.type.name(), type.name());
  if (result.shape != shape)
    throw Error("`out` has the shape {}, but the result has {}", describe(result.shape), describe(shape));
  if (may_overlap_itself(result)) throw Error("the cells of `out` overlap each other");
  if (std::ranges::any_of(in_use_, [&](const Array& other) { return may_overlap(result, other); }))
    throw Error("`out` overlaps another array of the call");
  if (result.device != kHost && result.count() > 0) check_on_device(result.data, result.device);
}

Array Call::make_result(ElementType type, const Shape& shape) {
  const DLManagedTensor* given = *results_[made_.size()];
  DLManagedTensor*& made = made_.emplace_back();
  if (given == nullptr) given = made = new_tensor(type, shape);
  Array result = array_of(given->dl_tensor, "the array for the result");
  check_result(result, type, shape);
  return in_use_.emplace_back(std::move(result));
}

void Call::hand_over() {
  for (size_t i = 0; i < made_.size(); ++i) {
    if (made_[i] != nullptr) *results_[i] = std::exchange(made_[i], nullptr);
  }
}

void Call::check_interrupt() {
  if (context_.is_interrupted == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return;
  const bool is_first = next_check_ == decltype(next_check_)();
  next_check_ = now + std::chrono::milliseconds(50);
  if (!is_first && context_.is_interrupted(context_.interrupt_user) != 0) throw Interrupted();
}

// The batches of an array may each give the same warning.
void Call::report(Diagnostic diagnostic) {
  if (diagnostic.code == Code::summary) return;
  if (context_.is_strict)
    throw Error(diagnostic.where, "{} (`strict` makes this an error)", diagnostic.message);
  std::string text = diagnostic.text(OptionStyle::keyword);
  if (std::ranges::count(context_.warnings, text) == 0) context_.warnings.push_back(std::move(text));
}

SigStatus guarded(SigContext* context, const std::function<void()>& body) noexcept {
  if (context == nullptr) return SIG_ERROR;
  context->error.clear();
  context->warnings.clear();
  try {
    body();
    return SIG_OK;
  } catch (const Interrupted&) {
    context->error = "interrupted";
    return SIG_INTERRUPTED;
  } catch (const Error& error) {
    context->error = error.diagnostic().text(OptionStyle::keyword);
  } catch (const std::bad_alloc&) {
    context->error = "out of memory";
  } catch (const std::exception& error) {
    context->error = error.what();
  }
  return SIG_ERROR;
}

SigStatus run_call(SigContext* context, const std::function<int()>& find_device,
                   std::initializer_list<DLManagedTensor**> results,
                   const std::function<void(Call&)>& body) noexcept {
  const auto run = [&] {
    Call call(*context, find_device(), results);
    try {
      body(call);
    } catch (const OutOfDeviceMemory&) {
      if (call.device() == kHost) throw;
      throw Error("GPU {} is out of memory; free some, such as the cache of the array's library",
                  call.device());
    }
    call.finish();
    call.hand_over();
  };
  return guarded(context, [&] { keeping_cuda_context(std::cref(run)); });
}

SigStatus run_call(SigContext* context, const DLTensor* first,
                   std::initializer_list<DLManagedTensor**> results,
                   const std::function<void(Call&)>& body) noexcept {
  return run_call(
      context, [first] { return first != nullptr ? device_of(*first) : kHost; }, results, body);
}

}  // namespace sig
