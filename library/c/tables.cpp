#include "kernels/base/error.h"
#include "library/c/call.h"
#include "library/tables/table_jobs.h"

namespace {

using Job = sig::arrow::Data (*)(std::vector<sig::TableInput>, const sig::TableCall&);

// Streams that the job has not taken are released at the end.
SigStatus run_table_job(SigContext* context, Job job, std::span<const SigTable> tables,
                        ArrowArrayStream* result) {
  const SigStatus status = sig::run_call(context, nullptr, {}, [&](sig::Call& call) {
    if (result == nullptr) throw sig::Error("the pointer for the result is NULL");
    std::vector<sig::TableInput> inputs;
    inputs.reserve(tables.size());
    for (const auto& [path, stream] : tables) {
      if ((path == nullptr) == (stream == nullptr))
        throw sig::Error("a table needs either a path or a stream");
      sig::TableInput& input = inputs.emplace_back(sig::TableInput{path != nullptr ? path : "", {}});
      if (stream != nullptr) input.stream.emplace(sig::arrow::Owned(*stream));
    }
    sig::arrow::export_stream(
        {job(std::move(inputs), {context->options, call, [&] { call.check_interrupt(); }})}, result);
  });
  for (const SigTable& table : tables) {
    if (table.stream != nullptr && table.stream != result && table.stream->release != nullptr)
      table.stream->release(table.stream);
  }
  return status;
}

}  // namespace

SigStatus sig_read_table(SigContext* context, SigTable table, ArrowArrayStream* result) {
  return run_table_job(context, sig::read_table, {&table, 1}, result);
}

SigStatus sig_resample_table(SigContext* context, SigTable table, const SigTable* like,
                             ArrowArrayStream* result) {
  const std::array tables{table, like != nullptr ? *like : SigTable{}};
  return run_table_job(context, sig::resample_table, std::span(tables).first(like != nullptr ? 2 : 1),
                       result);
}

SigStatus sig_align_tables(SigContext* context, const SigTable* tables, size_t count,
                           ArrowArrayStream* result) {
  return run_table_job(context, sig::align_tables, {tables, tables != nullptr ? count : 0}, result);
}
