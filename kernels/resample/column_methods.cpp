#include "kernels/resample/column_methods.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "kernels/base/error.h"
#include "kernels/base/reporter.h"
#include "kernels/methods/rotation.h"

namespace sig {
namespace {

double first_length(const Schema& schema, const Rows& rows, int64_t first) {
  Value value{};
  for (int p = 0; p < 4; ++p) value.part[p] = cell_of(schema, rows, 0, first + p);
  return std::sqrt(dot(value, value));
}

}  // namespace

bool names_quaternion(const std::vector<std::string>& names, size_t first) {
  std::array<std::string, 4> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const unsigned char c : names[first + i]) {
      if (std::isalnum(c) != 0) parts[i] += static_cast<char>(std::tolower(c));
    }
  }
  // The stem is the common prefix plus the common suffix: "quat" for quat_w, quat_x, quat_y, quat_z.
  std::string stem;
  const auto all_have = [&](auto end_of) {
    return std::ranges::all_of(
        parts, [&](const std::string& part) { return part.size() > 1 && end_of(part) == end_of(parts[0]); });
  };
  while (all_have([](const std::string& part) { return part.front(); })) {
    stem += parts[0].front();
    for (std::string& part : parts) part.erase(0, 1);
  }
  for (const size_t end = stem.size(); all_have([](const std::string& part) { return part.back(); });) {
    stem.insert(end, 1, parts[0].back());
    for (std::string& part : parts) part.pop_back();
  }
  std::ranges::sort(parts);
  const std::string letters = parts[0] + "," + parts[1] + "," + parts[2] + "," + parts[3];
  const auto is_one_of = [&](std::initializer_list<std::string_view> sets) {
    return std::ranges::count(sets, letters) > 0;
  };
  const auto has = [&](const char* word) { return stem.find(word) != std::string::npos; };
  const bool is_named = stem.starts_with('q') || stem.ends_with('q') || has("quat") || has("orient") ||
                        has("rot") || has("att");
  return is_one_of({"w,x,y,z", "scalar,x,y,z", "i,j,k,real", "i,j,k,w", "i,j,k,r"}) ||
         (is_named && is_one_of({"0,1,2,3", "1,2,3,4", "a,b,c,d", "s,x,y,z", "0,x,y,z"}));
}

std::vector<ColumnType> result_types(const Schema& schema, Method method,
                                     const std::vector<ColumnChoice>& choices) {
  std::vector<ColumnType> types = schema.types;
  for (ColumnType& type : types) type = result_type(method, type);
  for (const ColumnChoice& choice : choices) {
    for (const int64_t column : choice.columns) {
      if (!types.empty()) types[column] = result_type(choice.method, schema.types[column]);
    }
  }
  return types;
}

ColumnMethods::ColumnMethods(const Schema& schema, Method method, const std::vector<ColumnChoice>& choices,
                             const Rows* first_rows)
    : schema_(schema), method_(method), description_(fmt::format("method {}", name_of(method))) {
  std::vector<bool> is_taken(schema.columns);
  for (size_t i = choices.size(); i-- > 0;) {
    ColumnChoice left = choices[i];
    std::erase_if(left.columns, [&](int64_t column) { return is_taken[column]; });
    if (left.columns.empty()) continue;
    if (left.method == Method::slerp && left.columns.size() != 4) {
      throw Error("`column-method` gives slerp to {}, but a quaternion has 4",
                  counted(left.columns.size(), "column", "columns"));
    }
    for (const int64_t column : left.columns) is_taken[column] = true;
    add(left, "");
  }
  add_residuals(is_taken);
  if (first_rows != nullptr && traits_of(method).has(MethodTraits::kBlends) && !schema.type.is_complex())
    add_quaternions(*first_rows, is_taken);

  if (std::count(is_taken.begin(), is_taken.end(), false) > 0) check_parts(method, schema.type.parts);
  if (all_.empty()) return;
  const Tracks columns{nullptr, schema.columns, method, schema.type.parts};
  for (int64_t column = 0; column < schema.columns; ++column) {
    if (!is_taken[column]) all_.push_back(columns[column]);
  }
  for (const Track& track : all_) {
    (is_bin(track.method) ? binned_ : (track.method == Method::sinc ? filtered_ : interpolated_))
        .push_back(track);
  }
}

// A residual column has the method of the column that it belongs to.
void ColumnMethods::add_residuals(std::vector<bool>& is_taken) {
  const std::vector<int64_t>& sources = schema_.residual_of;
  for (const Track& track : std::vector(all_)) {
    const auto source = std::ranges::lower_bound(sources, track.channels[0]);
    if (source == sources.end() || *source != track.channels[0]) continue;
    const int64_t column = schema_.columns - (sources.end() - source);
    all_.push_back(Tracks{nullptr, schema_.columns, track.method}[column]);
    is_taken[column] = true;
  }
}

void ColumnMethods::add_quaternions(const Rows& first_rows, std::vector<bool>& is_taken) {
  for (int64_t first = 0; first + 4 <= std::ssize(schema_.names); ++first) {
    const auto taken = is_taken.begin() + first;
    if (std::count(taken, taken + 4, true) > 0 || !names_quaternion(schema_.names, first)) continue;
    const double length = first_length(schema_, first_rows, first);
    if (std::abs(length - 1) <= 0.01) {
      std::fill_n(taken, 4, true);
      add({{first, first + 1, first + 2, first + 3}, Method::slerp}, " (a quaternion)");
    } else if (std::isnan(length) || length == 0) {
      doubt_ = Message(
          "{} and the next three are named as a quaternion, but the first row has none, so they were taken "
          "one by one; `column-method='{}=slerp'` turns them together",
          schema_.describe_column(first), fmt::join(std::span(schema_.names).subspan(first, 4), ","));
    }
  }
}

void ColumnMethods::add(const ColumnChoice& choice, const char* remark) {
  check_parts(choice.method, schema_.type.parts);
  const Tracks columns{nullptr, schema_.columns, choice.method, schema_.type.parts};
  if (choice.method == Method::slerp) all_.push_back({Method::slerp, 0, {}});
  for (const int64_t column : choice.columns) {
    if (choice.method == Method::slerp) {
      all_.back().channels[all_.back().parts++] = static_cast<int32_t>(column);
    } else {
      all_.push_back(columns[column]);
    }
  }
  description_ +=
      fmt::format("; {} for {}", name_of(choice.method), schema_.describe_column(choice.columns.front()));
  if (choice.columns.size() > 1) description_ += fmt::format(" and {} more", choice.columns.size() - 1);
  description_ += remark;
}

Tracks ColumnMethods::view(const std::vector<Track>& list) const {
  if (is_uniform()) return {nullptr, schema_.columns, method_, schema_.type.parts};
  return {list.data(), std::ssize(list), method_, schema_.type.parts};
}

void ColumnMethods::watch_angles(const Rows& rows) {
  for (Track& track : interpolated_) {
    if (!is_angle(track.method)) continue;
    with_scalar(schema_.type.scalar, [&]<class T>(T) {
      const auto cells = rows.values.as<const T>().subspan(track.channels[0]);
      const int64_t columns = schema_.columns;
      int64_t first = track.signed_from;
      for (int64_t row = 0; row < rows.count; ++row) {
        if (std::less<T>()(cells[row * columns], 0)) first = std::min(first, rows.knot(row));
      }
      track.signed_from = first;
    });
  }
}

}  // namespace sig
