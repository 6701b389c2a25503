#include "formats/csv/read/reader.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include <set>
#include "formats/compression/derived_source.h"
#include "formats/csv/detect/live_start.h"
#include "formats/csv/read/block.h"
#include "formats/csv/read/block_source.h"
#include "formats/csv/read/stamper.h"
#include "formats/file_format.h"
#include "formats/io/arrival.h"
#include "formats/io/ordered_tasks.h"
#include "formats/keyed/keyed_lines.h"
#include "formats/table/labels.h"
#include "formats/table/sentinels.h"
#include "formats/text/line_noise.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

bool has_time_name(const Layout& layout) {
  return std::ranges::any_of(layout.names,
                             [](const std::string& name) { return time_likeness(name) == Likeness::exact; });
}

// Whether the lines that have arrived are a table, and not settings such as "Rate,100" above one.
bool is_settled(const Survey& survey) {
  const size_t rows = survey.rows.size();
  if (rows == 0 || needs_more_rows(survey)) return false;
  const Record& last = *survey.rows.back();
  const bool has_header = survey.layout.header_line > 0;
  const bool looks_like_row =
      is_value(last.lead()) || last.values > last.words || (has_time_name(survey.layout) && last.values > 1);
  return looks_like_row ? rows >= (has_header ? 1 : 2) : rows >= 16;
}

// Whether the last line of `text` is the separators of a row and nothing else.
bool ends_with_empty_row(std::string_view text, const Layout& layout) {
  if (layout.least < 2 || layout.separator == kSpaces) return false;
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.ends_with('\r')) text.remove_suffix(1);
  text.remove_prefix(text.find_last_of("\r\n") + 1);
  return text.size() + 1 >= layout.least &&
         text.find_first_not_of(layout.separator) == std::string_view::npos;
}

// The numbers inside a JSON array could pass for cells. A table may have a JSON object above its header.
bool is_json_lines(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return text.starts_with("{\"") && text.substr(text.rfind('\n') + 1).starts_with("{\"");
}

class TableReader : public Reader {
 public:
  TableReader(Options options, LineSyntax syntax, int64_t threads, const ReadContext& context)
      : context_(context),
        options_(std::move(options)),
        syntax_(syntax),
        threads_(threads),
        lines_(context.source, options_.encoding, notices_),
        tasks_(threads) {
    if (stamps_pieces(options_.time) && context.source.is_live()) lines_.keep_pieces(true);
    options_.usual_time_unit = context.usual_time_unit;
    options_.may_have_count = context.hint == ReadHint::points || extension_of(context.name) == ".xyz";
  }

  Schema open() override {
    settle();
    stamper_.emplace(plan_);
    if (plan_.time.kind == TimeColumns::Kind::arrival) {
      arrival_.emplace(context_, options_.time);
    } else {
      lines_.keep_pieces(false);
    }
    if (plan_.time.newest_first) blocks_->reverse_order();
    // The first row gives the offset from UTC, and proves that the table is not empty.
    first_rows_ = next_rows();
    if (!first_rows_) {
      throw Error("{}", plan_.filters.empty() ? Message("the table has no rows")
                                              : Message("no row of the table passes `where`"));
    }
    is_open_ = true;
    Schema schema = plan_.schema;
    schema.time.utc_offset = stamper_->first_offset();
    schema.time.is_arrival = arrival_ && options_.time == kArrival;
    Style style = plan_.style;
    style.first_clock = stamper_->first_clock();
    store_style(style, schema);
    name_xyz_columns(schema);
    if (!plan_.live) schema.sample_rows = first_rows_->count;
    schema.has_placeholder = schema.columns == 0;
    schema.columns = std::max<int64_t>(schema.columns, 1);
    return schema;
  }

  std::optional<Rows> next() override {
    if (first_rows_) return std::exchange(first_rows_, std::nullopt);
    return next_rows();
  }

 private:
  // Without names, the colours or normals of an XYZ file would count as further dimensions.
  void name_xyz_columns(Schema& schema) const {
    if (context_.hint != ReadHint::points || extension_of(context_.name) != ".xyz" || !schema.names.empty() ||
        schema.columns <= 3 || !options_.select.empty()) {
      return;
    }
    schema.names = {"x", "y", "z"};
    while (std::ssize(schema.names) < schema.columns)
      schema.names.push_back(fmt::format("column{}", schema.names.size() + 1));
  }

  // Reads the first MiB, or what has arrived of it, and makes the plan.
  void settle() {
    for (int64_t skipped = 0; skipped < options_.skip && lines_.take(1);) ++skipped;
    std::vector<Lines> head;
    size_t size = 0;
    size_t next_try = 0;
    while (const std::optional<Lines> more =
               lines_.take(size < kBlockBytes ? kBlockBytes - size : kBlockBytes)) {
      check_width(more->text, more->first, options_);
      head.push_back(*more);
      size += more->text.size();
      const int64_t lines = more->first + more->count - head[0].first;
      // Long lines must not leave the sample with a header alone.
      const bool is_full = size + more->text.size() / more->count >= kBlockBytes && lines >= 3;
      if (lines_.exhausted() || (size > 16 * kBlockBytes && lines > 16)) break;
      if (size < next_try || (!is_full && !context_.source.is_live())) continue;
      head = {Lines::join(head)};
      if (try_to_settle(head[0], is_full)) return;
      tell(false);
      warn_if_tableless(lines);
      next_try = size < 16'384 ? 0 : size + size / 8;  // Tries must not take quadratic time.
    }
    if (head.empty())
      throw Error("the table has no rows: there is no text{}",
                  options_.skip > 0 ? Message(" after `skip`") : Message());
    if (!try_to_settle(Lines::join(head), true)) {
      if (syntax_ == LineSyntax::json) throw Error("the lines hold no numbers");
      throw Error(
          "the table has no rows of numbers; `separator`, `decimal` or `encoding` may help, and an archive "
          "must be unpacked");
    }
  }

  // Otherwise a live source that sends no table would leave the user waiting with no message.
  void warn_if_tableless(int64_t lines) {
    if (!context_.source.is_live() || lines < 100 || std::exchange(warned_of_no_table_, true)) return;
    context_.reporter.warn(
        Code::left_missing,
        "the first {} lines hold no table of numbers; `separator` or `input-format` may help", lines);
  }

  bool try_to_settle(Lines head, bool must) {
    const bool live = context_.source.is_live();
    const Link link = context_.source.link();
    if (syntax_ == LineSyntax::json) return try_to_settle_keyed(syntax_, std::move(head), must);
    if (must && options_.separator == 0 && is_json_lines(head.text))
      throw Error("it looks like JSON lines; give `input-format=jsonl`");
    if (options_.separator == 0 && !options_.header) {
      Notices above;
      if (std::optional<Lines> rows = find_serial_lines(head, must, link, above)) {
        if (!try_to_settle_keyed(LineSyntax::serial, std::move(*rows), must)) return false;
        notices_.add(above);
        return true;
      }
    }
    const std::optional<Survey> found = survey(head.text, head.first, options_, context_.hint, live);
    if (!found || (!must && !is_settled(*found))) return false;
    const FirstLine first_line = live ? judge_first_line(*found, options_, link) : FirstLine::whole;
    if (first_line == FirstLine::undecided && !must) return false;
    if (first_line == FirstLine::cut) {
      head.text = {std::ranges::find_if(head.text, is_line_end), head.text.end()};
      if (!try_to_settle(std::move(head), must)) return false;
      note_garbled(notices_, 1, Message("seems to have lost its start"));
      return true;
    }
    const Layout& layout = found->layout;
    if (found->rows.empty()) {
      const auto first = std::ranges::find(found->sample.records(), layout.start_line, &Record::line);
      throw Error(at_line(layout.start_line), "it {}; `separator`, `decimal` or `skip` may help",
                  describe_length(layout, first->cells.size()));
    }
    plan_rows(*found, head, estimate_size(context_.source));
    if (live) note_skipped_lines(*found, link, notices_);

    if (plan_.has_points && ends_with_empty_row(head.text.substr(0, layout.start), layout))
      empty_line_ = layout.start_line - 1;
    head.text.remove_prefix(layout.start);
    head.count -= layout.start_line - head.first;
    head.first = layout.start_line;
    blocks_.emplace(context_.source, lines_, std::move(head), layout.separator,
                    link == Link::datagrams ? Quotes::one_line : plan_.quotes);
    return true;
  }

  bool try_to_settle_keyed(LineSyntax syntax, Lines head, bool must) {
    const bool live = context_.source.is_live();
    const std::optional<int64_t> file_size = estimate_size(context_.source);
    Keys keys(syntax, head);
    const bool has_all_keys = !live && (lines_.exhausted() || can_read_again(context_.source));
    if (has_all_keys) add_later_keys(syntax, head, keys);
    keyed_.emplace(syntax, keys, has_all_keys, options_, live);
    const KeyedLines::Rewritten rows = keyed_->rewrite(head);
    const std::optional<Survey> found = keyed_->survey(rows.lines, options_);
    if (rows.fault && (!found || !rows.is_fault_last)) fail(*rows.fault);
    if (!found || (live && !must && !keys.has_repeated() && may_bring_more_keys(*found))) {
      keyed_.reset();
      return false;
    }
    keyed_->declare_late_text(*found, options_);
    plan_rows(*found, head, file_size);
    plan_.layout.header_line = 0;  // No row is a repeated header.
    blocks_.emplace(context_.source, lines_, std::move(head), ',', Quotes::one_line);
    return true;
  }

  // A live line with a time and a value goes out without waiting for the next, unless that comes at once.
  bool may_bring_more_keys(const Survey& survey) {
    const int64_t piece = context_.source.last_piece().number;
    return !has_time_name(survey.layout) || survey.rows.back()->values < 2 ||
           context_.source.wait_for_piece(piece + 1, std::chrono::milliseconds(100)).number > piece;
  }

  // Scans the rest of the file, since a key may first appear on any line.
  void add_later_keys(LineSyntax syntax, const Lines& head, Keys& keys) {
    if (lines_.exhausted()) return;
    OrderedTasks<Keys> scans(threads_);
    while (std::optional<Lines> lines = lines_.take(kBlockBytes)) {
      if (scans.is_full() || (!scans.empty() && lines->text.size() > kBlockBytes))
        keys.merge(scans.finish_oldest());
      scans.start([syntax, lines = std::move(*lines)] { return Keys(syntax, lines); });
    }
    while (!scans.empty()) keys.merge(scans.finish_oldest());
    go_back_to_end_of(head);
  }

  void go_back_to_end_of(const Lines& head) {
    lines_.seek(head.position + head.size, head.first + head.count, head.text.ends_with('\r'));
  }

  void plan_rows(const Survey& survey, const Lines& head, std::optional<int64_t> file_size) {
    RestOfFile remainder;
    const int64_t end = head.position + head.size;
    remainder.growth =
        static_cast<double>(lines_.exhausted() ? end : file_size.value_or(end)) / static_cast<double>(end);
    remainder.is_live = context_.source.is_live();
    remainder.find_order = [&](const Layout& table, size_t column) {
      return find_order(head, table, column);
    };
    plan_ = make_plan(survey, options_, remainder, context_);
    if (plan_.live) lines_.set_longest_line(16 * kBlockBytes + 64 * survey.layout.width);
  }

  // Scans the rest of the file for a date that shows the order of day and month, then seeks back.
  DateOrder find_order(const Lines& head, const Layout& layout, size_t column) {
    DateOrder order = DateOrder::unknown;
    if (!can_read_again(context_.source) || lines_.exhausted()) return order;
    std::vector<Cell> cells;
    while (order == DateOrder::unknown) {
      std::optional<Lines> lines = lines_.take(kBlockBytes);
      if (!lines) break;
      if (keyed_) lines = keyed_->rewrite(*lines).lines;
      for (Cursor cursor(lines->text, layout.separator, Quotes::any_lines);
           !cursor.done() && order == DateOrder::unknown;) {
        cursor.read_row(cells, layout.width);
        if (cells.size() >= layout.least && column < cells.size()) order = order_shown_by(cells[column].text);
      }
    }
    go_back_to_end_of(head);
    return order;
  }

  [[nodiscard]] auto task_for(Lines lines) const {
    if (keyed_) keyed_->check_density(lines);
    const size_t size = keyed_ ? lines.count * plan_.schema.row_bytes() : most_value_bytes(plan_, lines);
    Bytes values = is_open_ ? context_.allocate(size) : allocate_bytes(size);
    return [this, lines = std::move(lines), values = std::move(values), order = order_] {
      Block block = keyed_ ? keyed_->parse(plan_, lines, values) : parse_block(plan_, lines, values, order);
      if (plan_.time.newest_first) reverse(block, plan_.schema);
      return block;
    };
  }

  std::optional<Block> next_block() {
    // Live rows do not wait for later ones, and a short file starts no threads.
    if (plan_.live || !is_open_) {
      std::optional<Lines> lines = blocks_->next(kBlockBytes);
      return lines ? std::optional(task_for(std::move(*lines))()) : std::nullopt;
    }
    // More cores take more blocks, so the blocks need not be larger.
    const size_t size = std::min(context_.buffer_bytes(), kBufferBytes);
    while (!blocks_->exhausted() && !tasks_.is_full() && (tasks_.empty() || !has_long_lines_)) {
      std::optional<Lines> lines = blocks_->next(size);
      if (!lines) break;
      has_long_lines_ = lines->text.size() > size + 3 * kBlockBytes;
      tasks_.start(task_for(std::move(*lines)));
    }
    return tasks_.empty() ? std::nullopt : std::optional(tasks_.finish_oldest());
  }

  [[noreturn]] void fail(const Fault& fault) const {
    const bool may_be_title = fault.line == plan_.layout.start_line && plan_.layout.header_line == 0;
    throw Error(at_line(fault.line), "it {}{}", fault.cause,
                may_be_title ? Message("; `skip={}` leaves it out", fault.line) : Message());
  }

  // Only the file's last record may be too short, or a header.
  void check_faults(const Block& block) {
    if (plan_.time.newest_first) {
      if (block.bad_end && has_records_) fail(*block.bad_end);
    } else if (bad_end_ && block.has_records) {
      fail(*bad_end_);
    }
    // Words among numbers are missing cells, but text in a column that has had no number would be lost.
    for (const auto& [column, text] : block.first_cells) {
      if (numeric_columns_.insert(column).second && text) fail(*text);
    }
    if (block.error) fail(*block.error);
    if (block.bad_end) bad_end_ = block.bad_end;
    has_records_ = has_records_ || block.has_records;
  }

  // A live stream may never end, so its warnings are given as they arise.
  void tell(bool is_end) {
    context_.set_garbled(notices_.unreadable());
    if (is_end || context_.source.is_live()) notices_.report(context_.reporter, is_end);
  }

  void stamp_arrivals(ArrivalStamper& stamper, Rows& rows) {
    for (int64_t first = 0, end = 0; first < rows.count; first = end) {
      LivePiece piece = lines_.piece_of(rows.lines->line_of(first));
      for (; end < rows.count; ++end) {
        const LivePiece next = lines_.piece_of(rows.lines->line_of(end));
        if (next.number != piece.number) break;
        piece = next;  // More of it may have been read.
      }
      stamper.stamp(rows.times.as<int64_t>().subspan(first, end - first), piece);
    }
  }

  // Reports a block's errors and warnings. In a live stream, the rows before a fatal one still go out first.
  void report(Block& block) {
    int64_t stop_line = INT64_MAX;
    try {
      if (!plan_.live) check_faults(block);
      notices_.add(block.notices);
      if (empty_line_ != 0 && block.rows.count > 0)
        note_empty_row(notices_, plan_, std::exchange(empty_line_, 0));
      if (empty_line_ == 0) empty_line_ = block.empty_line;
      stop_line = notices_.first_line();  // With `strict`, the first warning stops the run.
      tell(false);
      stop_line = INT64_MAX;  // The parser has kept no row past an error.
      if (plan_.live && block.error) fail(*block.error);
    } catch (const Error&) {
      if (!plan_.live) throw;
      failure_ = std::current_exception();
      int64_t count = 0;
      while (count < block.rows.count && block.rows.lines->line_of(count) < stop_line) ++count;
      block.rows = count > 0 ? slice(plan_.schema, block.rows, 0, count) : Rows();
    }
  }

  // See Schema::has_placeholder.
  void add_placeholder(Rows& rows) const {
    rows.values = allocate_bytes(rows.count * plan_.schema.type.size());
    std::ranges::fill(rows.values.as<uint8_t>(), 0);
  }

  std::optional<Rows> next_rows() {
    while (std::optional<Block> block = failure_ ? std::nullopt : next_block()) {
      order_ = std::move(block->order);
      report(*block);
      if (arrival_) {
        stamp_arrivals(*arrival_, block->rows);
        lines_.forget_pieces();
      }
      if (block->rows.count == 0) continue;
      block->rows.offset = std::exchange(count_, count_ + block->rows.count);
      stamper_->stamp(*block);
      if (plan_.finds_sentinels) sentinels_.blank(block->rows, block->lowest);
      if (plan_.schema.columns == 0) add_placeholder(block->rows);
      return std::move(block->rows);
    }
    if (failure_) std::rethrow_exception(failure_);
    if (const auto last = std::exchange(bad_end_, std::nullopt)) {
      context_.reporter.warn(Code::left_out, at_line(last->line), "the last row is dropped: it {}",
                             last->cause);
    }
    // A last row of bare separators may be a missing point, so it gets a warning. A blank last line does not.
    if (empty_line_ != 0 && plan_.has_points && plan_.layout.least > 1)
      note_empty_row(notices_, plan_, std::exchange(empty_line_, 0));
    tell(true);
    sentinels_.warn(context_.reporter);
    if (stamper_->has_wrapped()) context_.reporter.summarize("a clock that wraps");
    check_count();
    return std::nullopt;
  }

  void check_count() {
    const int64_t line = std::exchange(plan_.layout.count_line, 0);
    if (line == 0 || !plan_.filters.empty() || count_ == plan_.layout.stated_count) return;
    context_.reporter.warn(Code::guessed, at_line(line),
                           "it is taken as a count of {}, but there are {}; the file may be cut off, and "
                           "`skip={}` leaves the line out",
                           counted(plan_.layout.stated_count, "row", "rows"), count_, line);
  }

  ReadContext context_;
  Options options_;
  LineSyntax syntax_;
  int64_t threads_;
  Notices notices_;
  LineSource lines_;
  std::optional<KeyedLines> keyed_;
  TablePlan plan_;
  Sentinels sentinels_{plan_.schema};
  std::optional<BlockSource> blocks_;
  std::optional<Stamper> stamper_;
  std::optional<ArrivalStamper> arrival_;
  std::optional<Rows> first_rows_;
  std::vector<size_t> order_;   // Of the columns, as the last block left it.
  std::exception_ptr failure_;  // Thrown once the rows before it have been handed on.
  bool is_open_ = false;
  bool warned_of_no_table_ = false;
  bool has_long_lines_ = false;
  bool has_records_ = false;
  std::optional<Fault> bad_end_;
  std::set<size_t> numeric_columns_;  // Columns that were empty at first and have since had a number.
  int64_t empty_line_ = 0;            // Of an empty row that no row has followed yet.
  int64_t count_ = 0;
  OrderedTasks<Block> tasks_;  // Last, so that tasks end before what they use.
};

}  // namespace

std::unique_ptr<Reader> make_table_reader(Options options, LineSyntax syntax, int64_t threads,
                                          const ReadContext& context) {
  return std::make_unique<TableReader>(std::move(options), syntax, threads, context);
}

std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context) {
  return make_table_reader(read_options(settings), LineSyntax::separated, settings.integer("threads"),
                           context);
}

}  // namespace sig::csv
