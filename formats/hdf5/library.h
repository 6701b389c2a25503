#pragma once

// These keep the header's macros from calling the library, which is not linked.
#define _H5private_H  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#define H5private_H   // NOLINT(readability-identifier-naming)
#include <hdf5.h>

#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

// libhdf5 takes 10 ms to load and is not thread-safe, so it is loaded at its first use and each call holds a
// lock. SIG_H5(H5Dread)(...) is such a call. It throws Error with the library's own cause if the call fails.
#define SIG_H5(function) SIG_H5_EXPANDED(function)
#define SIG_H5_EXPANDED(function)                                                                            \
  (::sig::hdf5::Call([] {                                                                                    \
    static const auto h5_function = reinterpret_cast<decltype(&(function))>(::sig::hdf5::symbol(#function)); \
    return h5_function;                                                                                      \
  }()))
// A predefined identifier: SIG_H5_ID(H5T_NATIVE_DOUBLE).
#define SIG_H5_ID(name) (*static_cast<const hid_t*>(::sig::hdf5::symbol(#name "_g")))

namespace sig::hdf5 {

// Throws Error if the library is not installed.
void* symbol(const char* name);

std::unique_lock<std::recursive_mutex> lock_library();
// For a forked child, which has one thread and cannot use its parent's lock.
void forget_lock();
[[noreturn]] void throw_last_error();

template <class Result, class... Arguments>
class Call {
 public:
  explicit Call(Result (*function)(Arguments...)) : function_(function) {}

  Result operator()(Arguments... arguments) const {
    const auto lock = lock_library();
    const Result result = function_(arguments...);
    if constexpr (std::is_signed_v<Result> || std::is_enum_v<Result>) {
      if (static_cast<int64_t>(result) < 0) throw_last_error();
    }
    return result;
  }

 private:
  Result (*function_)(Arguments...);
};

// Owns an identifier of any kind.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(id) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it is passed to every call
  [[nodiscard]] bool is_open() const { return id_ >= 0; }
  // Unlike the destructor, this reports a failure.
  void close();

 private:
  hid_t id_ = -1;
};

// Keeps the memory for a file's index of chunks and its strings flat. `access` is a file access list.
void limit_metadata_cache(hid_t access);

// The library's native type for a NumPy code of a real number, such as "i2" or "f8".
hid_t number_type(std::string_view code);

// Takes text that is not UTF-8 for Latin-1.
std::string as_utf8(std::string_view text);

}  // namespace sig::hdf5
