#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/device_work.h"
#include "library/c/call.h"

const char* sig_version() { return SIG_VERSION; }

SigContext* sig_context_new() { return new (std::nothrow) SigContext; }

void sig_context_free(SigContext* context) {
  sig::keeping_cuda_context([context] { delete context; });
}

SigStatus sig_set_option(SigContext* context, const char* name, const char* value) {
  return sig::guarded(context, [&] {
    if (name == nullptr) throw sig::Error("an option's name is NULL");
    std::string key = name;
    std::ranges::replace(key, '_', '-');
    if (key == "strict") {
      context->is_strict =
          value != nullptr && std::get<bool>(sig::parse_value(sig::Property::flag(key, ""), value));
    } else if (value != nullptr) {
      context->options[key] = value;
    } else {
      context->options.erase(key);
    }
  });
}

void sig_set_stream(SigContext* context, void* cuda_stream) { context->cuda_stream = cuda_stream; }

void sig_set_allocator(SigContext* context, SigAllocate allocate, void* user) {
  context->allocate = allocate;
  context->allocate_user = user;
}

void sig_set_interrupt(SigContext* context, SigIsInterrupted is_interrupted, void* user) {
  context->is_interrupted = is_interrupted;
  context->interrupt_user = user;
}

const char* sig_error(const SigContext* context) {
  return context != nullptr ? context->error.c_str() : "the context is NULL";
}

const char* sig_warning(const SigContext* context, size_t index) {
  return index < context->warnings.size() ? context->warnings[index].c_str() : nullptr;
}
