#include "library/arrays/resample_job.h"

#include "formats/binary/records.h"
#include "kernels/base/error.h"
#include "kernels/defaults/decide.h"
#include "kernels/resample/reducer.h"
#include "kernels/times/bin_cursor.h"

namespace sig {
namespace {

Settings array_resample_settings(const OptionTexts& options) {
  static const std::vector<Property> kProperties = [] {
    std::vector<Property> all = ResampleOperation::properties();
    std::ranges::move(common_properties(), std::back_inserter(all));
    all.push_back(input_rate_property());
    all.push_back(Property::flag("live", "Take the least latency"));
    return all;
  }();
  for (const char* name : {"by", "pivot", "dejitter", "duplicates", "reorder"}) {
    if (options.contains(name)) throw UsageError("`{}` is for tables, and not for arrays", name);
  }
  return parse_settings(kProperties, options, "resample");
}

}  // namespace

ResampleJob::ResampleJob(OptionTexts options)
    : option_texts_(std::move(options)), settings_(array_resample_settings(option_texts_)) {
  operation_.check(settings_);
}

Schema ResampleJob::schema(ElementType type, int64_t columns) const {
  check_columns(columns);
  Schema schema;
  schema.type = type.for_kernels();
  schema.columns = columns;
  if (type == ElementType{NumberType::i64}) schema.types.assign(columns, ColumnType::i64);
  if (type == ElementType{NumberType::u64}) schema.types.assign(columns, ColumnType::u64);
  schema.is_live = is_live();
  set_input_rate(settings_, schema);
  return schema;
}

ElementType ResampleJob::result_type(ElementType type) const {
  const auto asked = sample_type_named(settings_.text("output-type"));
  return asked ? ElementType::of(*asked) : type;
}

ResampleOptions ResampleJob::options(const Schema& schema) const {
  HeldWarnings unused;  // make_stream() gives them.
  ResampleOptions asked = operation_.options_for(settings_, schema, unused);
  asked.output_type = output_type(schema.type);
  return decide(schema, {}, {}, std::move(asked), is_live()).options;
}

std::optional<IndexRange> ResampleJob::output_rows(int64_t length) const {
  if (!settings_.text("column-method").empty() || !settings_.text("like").empty() ||
      settings_.text("gaps") == "drop")
    return std::nullopt;
  const Schema input = schema({}, 1);
  const ResampleOptions chosen = options(input);
  const auto times = make_output_times(input, chosen.target);
  if (times->uniform() == nullptr) return std::nullopt;
  if (length == 0) return IndexRange{0, 0};
  times->start(0, is_bin(chosen.method));
  int64_t first = times->first_from(0);
  int64_t end = times->first_from(length);
  if (is_bin(chosen.method)) {
    const BinCursor bins(*times, chosen.labels_end);
    // A bin that ends at the first row has no time to integrate over.
    first = chosen.labels_end && is_integral(chosen.method) ? times->first_after(0) : bins.row_of(0);
    end = bins.row_of(length - 1) + 1;
  }
  return IndexRange{times->wanted(first, end).first, times->count_wanted(first, end)};
}

std::unique_ptr<Stream> ResampleJob::make_stream(const Schema& schema, const StreamContext& context,
                                                 std::optional<int64_t> whole_start) {
  operation_.use_for_arrays(whole_start);
  return operation_.start(settings_, schema, context);
}

}  // namespace sig
