#include "library/arrays/array_regridder.h"
#include "library/c/call.h"

SigStatus sig_regrid(SigContext* context, const DLTensor* values, const DLTensor* grid, const DLTensor* knots,
                     int axis, DLManagedTensor** result) {
  return sig::run_call(context, values, {result}, [&](sig::Call& call) {
    auto& kept = context->kept<std::optional<sig::ArrayRegridder>>();
    if (!kept || kept->option_texts() != context->options) kept.emplace(context->options);
    const auto given = [&](const DLTensor* tensor, const char* name) {
      return tensor != nullptr ? std::optional(call.input(tensor, name)) : std::nullopt;
    };
    kept->regrid(call, call.input(values, "values"), given(grid, "grid"), given(knots, "knots"), axis);
  });
}
