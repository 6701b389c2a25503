#include "kernels/base/error.h"
#include "library/arrays/array_resampler.h"
#include "library/c/call.h"
#include "library/c/dlpack.h"

namespace sig {
namespace {

// A signal in blocks has a resampler of its own, so that other calls may come between its blocks.
struct KeptResamplers {
  std::optional<ArrayResampler> for_calls;
  std::optional<ArrayResampler> for_blocks;
};

ArrayResampler& fitted(std::optional<ArrayResampler>& kept, const OptionTexts& options) {
  if (kept && kept->job().option_texts() == options) return *kept;
  if (kept && kept->signal_device()) throw Error("the options cannot change between the blocks of a signal");
  return kept.emplace(options);
}

ArrayResampler& call_resampler(SigContext& context) {
  return fitted(context.kept<KeptResamplers>().for_calls, context.options);
}

ArrayResampler& block_resampler(SigContext& context) {
  return fitted(context.kept<KeptResamplers>().for_blocks, context.options);
}

SigStatus dropping_signal_on_failure(SigContext* context, SigStatus status) {
  if (status == SIG_OK || context == nullptr) return status;
  if (auto& kept = context->kept<KeptResamplers>().for_blocks) kept->drop_signal();
  return status;
}

IndexRange output_of(const SigPiece* piece) {
  if (piece == nullptr || piece->length < 0 || piece->first < 0) throw Error("the piece is NULL or negative");
  return {piece->first, piece->count};
}

}  // namespace
}  // namespace sig

SigStatus sig_resample(SigContext* context, const DLTensor* values, int axis, DLManagedTensor** result) {
  return sig::run_call(context, values, {result}, [&](sig::Call& call) {
    sig::call_resampler(*context).resample(call, call.input(values, "values"), axis);
  });
}

SigStatus sig_feed(SigContext* context, const DLTensor* block, DLManagedTensor** result) {
  const SigStatus status = sig::run_call(context, block, {result}, [&](sig::Call& call) {
    sig::block_resampler(*context).feed(call, call.input(block, "the block"));
  });
  return sig::dropping_signal_on_failure(context, status);
}

SigStatus sig_finish(SigContext* context, DLManagedTensor** result) {
  const SigStatus status = sig::run_call(
      context, [&] { return sig::block_resampler(*context).signal_device().value_or(sig::kHost); }, {result},
      [&](sig::Call& call) { sig::block_resampler(*context).finish(call); });
  return sig::dropping_signal_on_failure(context, status);
}

SigStatus sig_latency(SigContext* context, double* seconds) {
  return sig::guarded(context, [&] {
    if (seconds == nullptr) throw sig::Error("the pointer for the latency is NULL");
    *seconds = sig::block_resampler(*context).look_ahead();
  });
}

SigStatus sig_plan_piece(SigContext* context, DLDataType type, SigPiece* piece) {
  return sig::guarded(context, [&] {
    const sig::IndexRange wanted = sig::output_of(piece);
    const auto [output, input] = sig::plan_piece(sig::call_resampler(*context).job(),
                                                 sig::element_type_of(type, "values"), piece->length, wanted);
    *piece = {piece->length, output.first, output.count, input.first, input.count};
  });
}

SigStatus sig_resample_piece(SigContext* context, const DLTensor* values, int axis, const SigPiece* piece,
                             DLManagedTensor** result) {
  return sig::run_call(context, values, {result}, [&](sig::Call& call) {
    const sig::IndexRange output = sig::output_of(piece);
    sig::call_resampler(*context).resample_piece(call, call.input(values, "values"), axis, piece->length,
                                                 output);
  });
}
