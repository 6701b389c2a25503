#include "pipelines/command/plot/trace_set.h"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <cmath>

#include "elements/core/row_seconds.h"
#include "kernels/base/error.h"

namespace sig::command {
namespace {

// The columns that are named by a number, with that number.
std::vector<std::pair<int64_t, double>> knots_in(const std::vector<std::string>& names) {
  std::vector<std::pair<int64_t, double>> knots;
  for (int64_t column = 0; column < std::ssize(names); ++column) {
    char* end = nullptr;
    const double knot = g_ascii_strtod(names[column].c_str(), &end);
    if (!names[column].empty() && *end == '\0' && std::isfinite(knot)) knots.emplace_back(column, knot);
  }
  return knots;
}

}  // namespace

// If there are more channels than panels, skips named columns that have no sample in these first rows.
std::vector<int64_t> TraceSet::choose_channels(const Rows& rows) const {
  const int64_t all = all_traces();
  const auto has_sample = [&](int64_t channel) {
    return with_scalar(schema_.type.scalar, [&]<class T>(T) {
      const auto values = rows.values.as<const T>();
      for (int64_t i = channel; i < std::ssize(values); i += all) {
        if (std::isfinite(values[i])) return true;
      }
      return false;
    });
  };
  std::vector<int64_t> channels;
  for (int64_t channel = 0; channel < all && std::ssize(channels) < kMostPanels; ++channel) {
    if (all <= kMostPanels || schema_.names.empty() || has_sample(channel)) channels.push_back(channel);
  }
  if (channels.empty()) channels.push_back(0);
  return channels;
}

void TraceSet::start(const Schema& schema, const Rows& rows) {
  schema_ = schema;
  if (schema.time.timing == Timing::none) {
    knots_ = knots_in(schema.names);
    axis_ = std::ssize(knots_) > (wants_knots ? 0 : kMostPanels) ? Axis::knot : Axis::row;
  } else {
    const RowSeconds seconds(schema.time);
    axis_ = Axis::time;
    origin_ = time_offset + seconds.origin;
    unit_ = seconds.unit;
    steps_ = Steps(seconds.is_stamped);
  }
  if (axis_ == Axis::knot && wants_spectra)
    throw Error("its rows are spectra already, so plot them without --spectrum, or give --input-rate");
  if (axis_ == Axis::knot) return;
  // A complex column has one spectrum.
  Schema labelled = schema;
  if (wants_spectra) labelled.type.parts = 1;
  std::vector<int64_t> columns;
  for (const int64_t channel : choose_channels(rows)) {
    const int64_t column = channel / schema.type.parts;
    if (wants_spectra && !columns.empty() && columns.back() == column) continue;
    columns.push_back(column);
    const int64_t shown = wants_spectra ? column : channel;
    traces_.push_back({channel_name(labelled, shown), channel_number(labelled, shown), shown});
  }
  if (wants_spectra) spectra_ = std::make_unique<Spectra>(schema, std::move(columns), resolution);
}

double TraceSet::finish_spectra() {
  spectra_->finish();
  return rate() / static_cast<double>(spectra_->estimates().front().length());
}

void TraceSet::show_spectra(bool is_logarithmic) {
  constexpr double kLeastLevel = -400;
  axis_ = is_logarithmic ? Axis::log_frequency : Axis::frequency;
  origin_ = 0;
  unit_ = is_logarithmic ? 1e-6L : rate() / (1 << 24);
  for (size_t i = 0; i < traces_.size(); ++i) {
    const Welch& estimate = spectra_->estimates()[i];
    for (int64_t bin = estimate.first_bin(); bin <= estimate.last_bin(); ++bin) {
      const double frequency = rate() * static_cast<double>(bin) / static_cast<double>(estimate.length());
      const double level = std::max(10 * std::log10(estimate.density(bin) / rate()), kLeastLevel);
      traces_[i].envelope.add(std::llround((is_logarithmic ? std::log10(frequency) : frequency) / unit_),
                              level);
    }
  }
}

int64_t TraceSet::all_traces() const {
  return axis_ == Axis::knot ? rows_ : schema_.columns * (spectra_ ? 1 : schema_.type.parts);
}

void TraceSet::add(const Schema& schema, const Rows& rows) {
  if (rows.count == 0) return;
  if (rows_ == 0) {
    start(schema, rows);
    latest_ = rows.knot(0);
  }
  for (int64_t row = 0; row < rows.count && !steps_.is_settled(); ++row) {
    if (const Int128 step = Int128{rows.knot(row)} - latest_; step > 0 && step < INT64_MAX)
      steps_.add(static_cast<int64_t>(step), true, rows, row);
    latest_ = std::max(latest_, rows.knot(row));
  }
  spectra_ ? spectra_->add(rows) : with_scalar(schema.type.scalar, [&]<class T>(T) { add_values<T>(rows); });
  rows_ += rows.count;
}

template <class T>
void TraceSet::add_values(const Rows& rows) {
  const T* values = rows.values.as<const T>().data();
  const int parts = schema_.type.parts;
  const int64_t channels = schema_.columns * parts;
  if (axis_ == Axis::knot) {
    for (int64_t row = 0; row < std::min(rows.count, kMostPanels - rows_); ++row) {
      Trace& trace = traces_.emplace_back(Trace{"", fmt::format("row {}", rows_ + row + 1)});
      for (int64_t i = 0; i < std::ssize(knots_); ++i)
        trace.envelope.add(i, values[row * channels + knots_[i].first * parts]);
    }
    return;
  }
  for (Trace& trace : traces_) {
    for (int64_t row = 0; row < rows.count; ++row)
      trace.envelope.add(rows.knot(row), values[row * channels + trace.channel]);
  }
}

}  // namespace sig::command
