#include "kernels/run/converter.h"

#include <algorithm>

namespace sig {

Converter::Converter(const StreamContext& context, const Schema& input, SampleType type)
    : output_(context.output),
      reporter_(context.reporter),
      input_(input),
      type_(type),
      output_stage_(context, input.type, type) {
  Schema output = input;
  output.type = type;
  output_stage_.set_schema(output);
}

void Converter::feed(const Rows& given) {
  Rows rows = given;
  if (input_.has_new_type || !changes_nothing()) {
    if (const auto cell = first_residual(rows)) rounded_.add(rows, *cell / input_.columns);
    rows.residuals = {};
  }
  if (changes_nothing()) {
    output_.send([rows](const JobStats&) { return std::vector<Rows>{rows}; });
    return;
  }
  const int64_t most = rows_per_job(std::max(input_.row_bytes(), input_.columns * type_.size()));
  for (int64_t first = 0; first < rows.count; first += most) {
    const Rows part = slice(input_, rows, first, std::min(most, rows.count - first));
    output_stage_.submit(ConvertTask{}, {Bytes{}, part.values}, part);
  }
}

void Converter::report() {
  if (rounded_.should_warn(true))
    reporter_.warn(Code::inaccurate, at(rounded_.first_place),
                   "integers of more than 53 bits are rounded to {}", type_.name());
  output_stage_.report();
}

}  // namespace sig
