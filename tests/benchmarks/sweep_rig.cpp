#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <ctime>
#include <numbers>
#include <random>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/formats/buffer_size.h"
#include "elements/plugin.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/sweep.h"

namespace sig::benchmark {
namespace {

using Kind = SweepCase::Job;

constexpr int64_t kStep = 1'000'000;  // Nanoseconds between rows.

double seconds_now(bool is_of_thread = false) {
  timespec now{};
  clock_gettime(is_of_thread ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

int64_t power_within(size_t count) {
  return static_cast<int64_t>(std::bit_floor(std::max<size_t>(count, 1)));
}

int64_t points_of(const SweepCase& c) { return std::max<int64_t>(c.columns * c.out / c.in, 2); }
int64_t cells_of(const SweepCase& c) { return c.columns * (c.has_inline_knots ? 2 : 1); }

std::string launch_line(const SweepCase& c, SweepBackend backend) {
  std::string line = c.job == Kind::regrid ? "sigregrid" : "sigresample";
  if (c.job != Kind::regrid) {
    line += fmt::format(" rate={}/{}", 1000 * c.out, c.in);
  } else {
    line += c.has_inline_knots ? fmt::format(" knots=inline grid=0.5:{}.5:1", c.columns - 2)
                               : fmt::format(" count={} outside=hold", points_of(c));
  }
  const bool is_of_columns = c.method == "slerp" || c.method == "degrees";
  line +=
      is_of_columns ? " method=linear column-method=\"#1,#2,#3,#4=" + c.method + '"' : " method=" + c.method;
  return fmt::format("{} backend={} threads={} {}", line, backend == SweepBackend::cuda ? "cuda" : "cpu",
                     backend == SweepBackend::core ? 1 : 0, c.properties);
}

}  // namespace

// A slow tone along the rows for regrid, and down the columns for resample, with another phase for each
// curve. Its rows repeat, so all buffers share one block.
class SweepRig::Signal {
 public:
  Signal(const SweepCase& c, Owned<GstAllocator> allocator) : case_(c), allocator_(std::move(allocator)) {
    const size_t wanted = c.buffer_bytes > 0 ? c.buffer_bytes : buffer_bytes_for(allocator_ != nullptr);
    const size_t record = row_bytes_ + (c.job == Kind::stamped ? sizeof(int64_t) : 0);
    buffer_rows_ = power_within(wanted * std::min(c.in, c.out) / c.out / record);
    rows_ = std::max<int64_t>(
        {buffer_rows_, power_within((16 << 20) / row_bytes_), c.job == Kind::regrid ? 1 : 64});
    if (c.job != Kind::regrid) period_ = std::min(period_, rows_);
    place_knots();
    values_ = own(gst_buffer_new_allocate(allocator_.get(), rows_ * row_bytes_, nullptr));
    const Bytes block = map_bytes(own(gst_buffer_ref(values_.get())));
    with_scalar(c.type.scalar, [&]<class T>(T) { fill(block.as<T>()); });
  }

  [[nodiscard]] int64_t buffer_rows() const { return buffer_rows_; }

  [[nodiscard]] GstBuffer* buffer_from(int64_t row) const {
    GstBuffer* buffer = gst_buffer_new();
    if (case_.job == Kind::stamped) {
      const Bytes times = allocate_from(allocator_.get(), buffer_rows_ * sizeof(int64_t));
      const int64_t run = std::min(period_, buffer_rows_);
      const int64_t* from = &knots_[row % period_];
      for (int64_t first = 0; first < buffer_rows_; first += run) {
        const int64_t shift = (row + first) / period_ * period_ * kStep;
        std::transform(from, from + run, &times.as<int64_t>()[first], [=](int64_t t) { return t + shift; });
      }
      gst_buffer_append_memory(buffer, wrap_bytes(times));
    }
    gst_buffer_append_memory(buffer, gst_memory_share(gst_buffer_peek_memory(values_.get(), 0),
                                                      static_cast<gssize>(row % rows_ * row_bytes_),
                                                      static_cast<gssize>(buffer_rows_ * row_bytes_)));
    return buffer;
  }

  // Checks the cell of an output buffer that `choice` picks.
  void check(const Schema& schema, const Rows& rows, uint64_t choice) const {
    const int parts = schema.type.parts;
    const auto cell = static_cast<int64_t>(choice % (rows.count * schema.columns * parts));
    const int64_t row = cell / (schema.columns * parts);
    const int64_t channel = cell % (schema.columns * parts);
    double value = with_scalar(schema.type.scalar,
                               [&]<class T>(T) -> double { return rows.values.as<const T>()[cell]; });
    double wanted = 0;
    if (case_.job == Kind::regrid) {
      const int64_t column = channel / parts;
      const auto point = static_cast<double>(column);
      const double step = static_cast<double>(case_.columns - 1) / static_cast<double>(schema.columns - 1);
      wanted = at(case_.has_inline_knots ? point + 0.5 : point * step,
                  (rows.offset + row) % rows_ % kPhases * parts + channel % parts);
    } else {
      wanted = at(time_of(schema, rows, row).to_double() / kStep, channel);
    }
    if (case_.method == "sum") value /= std::round(value / wanted);
    if (!(std::abs(value - wanted) <= tolerance()))
      throw Error("row {}, number {} is {}, not {}", rows.offset + row, channel, value, wanted);
  }

 private:
  static constexpr int64_t kPhases = 8;

  // Four neighbouring curves are a quaternion, if their level is zero.
  static double phase_of(int64_t curve) {
    const int64_t group = curve / 4;
    return static_cast<double>(curve % 4) * std::numbers::pi / 2 + static_cast<double>(group % 61);
  }
  [[nodiscard]] double speed() const { return 2 * std::numbers::pi / static_cast<double>(period_); }
  [[nodiscard]] double at(double knot, int64_t curve) const {
    return level_ + height_ * std::cos(speed() * knot + phase_of(curve));
  }

  [[nodiscard]] double tolerance() const {
    const std::string& method = case_.method;
    const double step = case_.has_missing || case_.fault != SweepCase::Fault::none ? 5 : 1.5;
    const double span = step + static_cast<double>(case_.in) / static_cast<double>(case_.out);
    const bool is_smooth = (method == "linear" || method == "spline" || method == "pchip") &&
                           case_.properties.find("dejitter") == std::string::npos;
    return height_ * (1e-5 + (is_smooth ? std::pow(speed() * step, 2) : speed() * span)) +
           (is_float(case_.type.scalar) ? 0 : 2);
  }

  void place_knots() {
    std::minstd_rand engine(1);
    for (int64_t i = 0; i < period_; ++i) {
      const bool is_moved = case_.job == Kind::stamped && i > 0;
      knots_.push_back(i * kStep + (is_moved ? static_cast<int64_t>(engine() % (kStep / 4)) : 0));
      if (i % 100 != 50) continue;
      if (case_.fault == SweepCase::Fault::swapped) std::swap(knots_[i], knots_[i - 1]);
      if (case_.fault == SweepCase::Fault::repeated) knots_[i] = knots_[i - 1];
    }
  }

  template <class T>
  void fill(std::span<T> cells) const {
    const int64_t channels = cells_of(case_) * case_.type.parts;
    const int64_t distinct = std::min(rows_, case_.job == Kind::regrid ? kPhases : period_);
    for (int64_t row = 0; row < distinct; ++row) fill_row(row, cells.subspan(row * channels, channels));
    for (int64_t row = distinct; row < rows_; row += distinct)
      std::copy_n(cells.begin(), distinct * channels, &cells[row * channels]);
    if constexpr (std::is_floating_point_v<T>) {
      // A row's ends and a column's start keep their values, so that no result is missing there.
      std::minstd_rand engine(2);
      for (int64_t i = 0; case_.has_missing && (i += 1 + engine() % 199) < std::ssize(cells);) {
        const bool is_inner = case_.job == Kind::regrid
                                  ? i % channels > channels - case_.columns && (i + 1) % channels > 0
                                  : i >= channels;
        if (is_inner) cells[i] = NAN;
      }
    }
  }

  template <class T>
  void fill_row(int64_t row, std::span<T> cells) const {
    const int64_t parts = case_.type.parts;
    if (case_.has_inline_knots) {
      for (int64_t i = 0; i < case_.columns; ++i) cells[i] = static_cast<T>(i);
      cells = cells.subspan(case_.columns);
    }
    const int64_t repeat = case_.job == Kind::regrid ? period_ * parts : int64_t{4} * 61;
    for (int64_t i = 0; i < std::ssize(cells); ++i) {
      const int64_t knot = i / parts;
      cells[i] = i >= repeat ? cells[i - repeat]
                             : static_cast<T>(case_.job == Kind::regrid
                                                  ? at(static_cast<double>(knot), row * parts + i % parts)
                                                  : at(static_cast<double>(knots_[row]) / kStep, i));
    }
  }

  const SweepCase& case_;
  Owned<GstAllocator> allocator_;
  size_t row_bytes_ = cells_of(case_) * case_.type.size();
  double level_ = case_.method == "slerp" ? 0 : 64;
  double height_ = case_.method == "slerp" ? std::sqrt(0.5) : 32;
  int64_t period_ = case_.in > 20 * case_.out ? 8192 : 1024;  // These three are powers of two.
  int64_t buffer_rows_;
  int64_t rows_;
  std::vector<int64_t> knots_;  // Of one period, in nanoseconds.
  Owned<GstBuffer> values_;
};

// One stream through a new element.
class SweepRig::Run {
 public:
  explicit Run(const SweepRig& rig) : rig_(rig) {
    const SweepCase& c = rig.case_;
    const std::string line = launch_line(c, rig.backend_);
    GstElement* made = gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr);
    if (made == nullptr) throw Error("'{}' cannot be built", line);
    element_ = own(GST_ELEMENT(gst_object_ref_sink(made)));
    gst_element_set_bus(made, bus_.get());
    input_ = own(gst_element_get_static_pad(made, "sink"));
    gst_pad_set_element_private(sink_.get(), this);
    gst_pad_set_chain_function(sink_.get(), [](GstPad* pad, GstObject*, GstBuffer* buffer) {
      return static_cast<Run*>(gst_pad_get_element_private(pad))->take(own(buffer));
    });
    gst_pad_set_event_function(sink_.get(), [](GstPad*, GstObject*, GstEvent* event) -> gboolean {
      gst_event_unref(event);
      return TRUE;
    });
    gst_pad_set_active(sink_.get(), TRUE);
    gst_pad_link(own(gst_element_get_static_pad(made, "src")).get(), sink_.get());
    gst_element_set_state(made, GST_STATE_PLAYING);

    Schema schema;
    schema.type = c.type;
    schema.columns = cells_of(c);
    if (c.job != Kind::regrid)
      schema.time.timing = c.job == Kind::stamped ? Timing::stamped : Timing::regular;
    if (c.job == Kind::regular) schema.time.rate = 1000;
    caps_ = to_caps(schema);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstEvent* event : {gst_event_new_stream_start("rows"), gst_event_new_caps(caps_.get()),
                            gst_event_new_segment(&segment)}) {
      gst_pad_send_event(input_.get(), event);
    }
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { gst_element_set_state(element_.get(), GST_STATE_NULL); }

  [[nodiscard]] Owned<GstAllocator> proposed_allocator() const {
    const auto query = own(gst_query_new_allocation(caps_.get(), FALSE));
    GstAllocator* allocator = nullptr;
    if (gst_pad_query(input_.get(), query.get()) && gst_query_get_n_allocation_params(query.get()) > 0)
      gst_query_parse_nth_allocation_param(query.get(), 0, &allocator, nullptr);
    return own(allocator);
  }

  [[nodiscard]] int64_t rows_in() const { return rows_in_; }

  void push() {
    GstBuffer* buffer = rig_.signal_->buffer_from(rows_in_);
    rows_in_ += rig_.signal_->buffer_rows();
    bytes_in_ += gst_buffer_get_size(buffer);
    if (gst_pad_chain(input_.get(), buffer) != GST_FLOW_OK) fail();
  }

  // Pushes for `seconds`, and on to the next output, since an element may work on many buffers at a time.
  // Returns the bytes in and out so far.
  size_t push_for(double seconds) {
    for (const double end = seconds_now() + seconds; seconds_now() < end;) push();
    for (const size_t before = bytes_out_; bytes_out_ == before;) push();
    gst_pad_query(input_.get(), own(gst_query_new_drain()).get());
    return bytes_in_ + bytes_out_;
  }

  void finish() {
    is_ending_ = true;
    if (!gst_pad_send_event(input_.get(), gst_event_new_eos()) || !wrong_.empty()) fail();
    const SweepCase& c = rig_.case_;
    const bool keeps_rows = c.job == Kind::regrid;
    const int64_t wanted = keeps_rows ? rows_in_ : rows_in_ * c.out / c.in;
    if (std::abs(rows_out_ - wanted) > (keeps_rows ? 0 : 2 + 2 * c.out / c.in))
      throw Error("{} rows came out, not {}", rows_out_, wanted);
  }

 private:
  GstFlowReturn take(Owned<GstBuffer> buffer) try {
    const size_t size = gst_buffer_get_size(buffer.get());
    const auto count = GST_BUFFER_OFFSET_END(buffer.get()) - GST_BUFFER_OFFSET(buffer.get());
    // Small buffers are checked now and then. The last rows are held values, or missing.
    if (bytes_out_ >= next_check_ && !is_ending_) {
      if (!schema_) schema_ = from_caps(own(gst_pad_get_current_caps(output().get())).get());
      rig_.signal_->check(*schema_, to_rows(*schema_, buffer.get(), 0), engine_());
      next_check_ = bytes_out_ + std::min<size_t>(64 * size, 64 << 10);
    }
    rows_out_ += static_cast<int64_t>(count);
    bytes_out_ += size;
    return GST_FLOW_OK;
  } catch (const Error& error) {
    wrong_ = error.what();
    return GST_FLOW_ERROR;
  }

  [[nodiscard]] Owned<GstPad> output() const { return own(gst_pad_get_peer(sink_.get())); }

  [[noreturn]] void fail() const {
    const auto message = own(gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ERROR));
    if (!wrong_.empty() || !message) throw Error("{}", wrong_.empty() ? "the stream stopped" : wrong_);
    GError* error = nullptr;
    gst_message_parse_error(message.get(), &error, nullptr);
    throw Error("{}", own(error)->message);
  }

  const SweepRig& rig_;
  Owned<GstElement> element_;
  Owned<GstPad> input_;
  Owned<GstBus> bus_ = own(gst_bus_new());
  Owned<GstPad> sink_ = own(GST_PAD(gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK))));
  Owned<GstCaps> caps_;
  std::optional<Schema> schema_;
  std::minstd_rand engine_{1};
  int64_t rows_in_ = 0;
  int64_t rows_out_ = 0;
  size_t bytes_in_ = 0;
  std::atomic<size_t> bytes_out_ = 0;
  size_t next_check_ = 0;
  std::atomic<bool> is_ending_ = false;
  std::string wrong_;
};

SweepRig::SweepRig(SweepCase point, SweepBackend backend) : case_(std::move(point)), backend_(backend) {
  [[maybe_unused]] static const bool kIsReady = (gst_init(nullptr, nullptr), register_static_plugin(), true);
}

SweepRig::~SweepRig() = default;

void SweepRig::prepare(const Run& run) {
  auto allocator = run.proposed_allocator();
  if (!signal_) signal_ = std::make_unique<Signal>(case_, std::move(allocator));
}

double SweepRig::steady_speed(double seconds) {
  Run run(*this);
  prepare(run);
  // With wide rows, it takes a while until a window is full and all memory is pinned.
  size_t before = run.push_for(seconds / 5);
  while (run.rows_in() < (case_.job == Kind::regrid ? 8 : 2048)) before = run.push_for(0);
  const double start = seconds_now(backend_ == SweepBackend::core);
  const size_t bytes = run.push_for(seconds) - before;
  const double taken = seconds_now(backend_ == SweepBackend::core) - start;
  run.finish();
  return static_cast<double>(bytes) / taken;
}

double SweepRig::seconds_for(int64_t buffers) {
  Run run(*this);
  prepare(run);
  const double start = seconds_now(backend_ == SweepBackend::core);
  for (int64_t i = 0; i < buffers; ++i) run.push();
  run.finish();
  return seconds_now(backend_ == SweepBackend::core) - start;
}

}  // namespace sig::benchmark
