#include "formats/hdf5/library.h"

#include <dlfcn.h>
#include <glib.h>

#include <array>

#include "kernels/base/error.h"

namespace sig::hdf5 {
namespace {

bool needs_lock = true;

template <class Function>
Function function_in(void* library, const char* name) {
  return reinterpret_cast<Function>(dlsym(library, name));
}

// Returns null unless the library is of the series whose headers were compiled.
void* load_series() {
  for (const char* suffix : {".103", ".200", ".310", ".320", ""}) {
    for (const char* stem : {"libhdf5_serial.so", "libhdf5.so"}) {
      void* library = dlopen((std::string(stem) + suffix).c_str(), RTLD_LAZY);
      if (library == nullptr) continue;
      // Its handler for exit() can crash after a failed write, or while another thread reads.
      function_in<decltype(&H5dont_atexit)>(library, "H5dont_atexit")();
      std::array<unsigned, 3> version{};
      function_in<decltype(&H5get_libversion)>(library, "H5get_libversion")(version.data(), &version[1],
                                                                            &version[2]);
      const bool fits = version[0] == H5_VERS_MAJOR && (version[0] > 1 || version[1] == H5_VERS_MINOR);
      if (fits && function_in<decltype(&H5open)>(library, "H5open")() >= 0) return library;
    }
  }
  return nullptr;
}

herr_t keep_innermost(unsigned /*depth*/, const H5E_error2_t* error, void* cause) noexcept {
  const char*& kept = *static_cast<const char**>(cause);
  if (kept == nullptr) kept = error->desc;
  return 0;
}

}  // namespace

void* symbol(const char* name) {
  static void* const library = load_series();
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr) {
    throw Error("HDF5 files need libhdf5 {}.{}, which on Debian comes with the package libhdf5-dev",
                H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  return found;
}

std::unique_lock<std::recursive_mutex> lock_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex, std::defer_lock);
  if (needs_lock) lock.lock();
  // The library prints its errors unless it is told not to, in some builds by each thread.
  thread_local bool is_quiet = false;
  if (!is_quiet)
    reinterpret_cast<decltype(&H5Eset_auto2)>(symbol("H5Eset_auto2"))(H5E_DEFAULT, nullptr, nullptr);
  is_quiet = true;
  return lock;
}

void forget_lock() { needs_lock = false; }

void throw_last_error() {
  const char* innermost = nullptr;
  reinterpret_cast<decltype(&H5Ewalk2)>(symbol("H5Ewalk2"))(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost,
                                                            static_cast<void*>(&innermost));
  std::string_view cause = innermost != nullptr ? innermost : "unknown error";
  // The text of errno is one of a dozen details.
  constexpr std::string_view kSystem = "error message = '";
  if (const size_t start = cause.find(kSystem); start != std::string_view::npos) {
    const char* context = cause.find("lock file") < start ? "another program is writing the file: " : "";
    cause.remove_prefix(start + kSystem.size());
    throw Error("{}{}", context, cause.substr(0, cause.find('\'')));
  }
  throw Error("libhdf5 reports: {}", as_utf8(cause.substr(0, 200)));
}

Id::~Id() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a writer has already flushed
  }
}

void Id::close() {
  if (is_open()) SIG_H5(H5Idec_ref)(std::exchange(id_, -1));
}

void limit_metadata_cache(hid_t access) {
  H5AC_cache_config_t config{};
  config.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  SIG_H5(H5Pget_mdc_config)(access, &config);
  config.max_size = config.initial_size;
  SIG_H5(H5Pset_mdc_config)(access, &config);
}

hid_t number_type(std::string_view code) {
  if (code[0] == 'f') return code == "f4" ? SIG_H5_ID(H5T_NATIVE_FLOAT) : SIG_H5_ID(H5T_NATIVE_DOUBLE);
  const std::string name =
      fmt::format("H5T_NATIVE_{}INT{}_g", code[0] == 'u' ? "U" : "", 8 * (code[1] - '0'));
  return *static_cast<const hid_t*>(symbol(name.c_str()));
}

std::string as_utf8(std::string_view text) {
  if (g_utf8_validate_len(text.data(), text.size(), nullptr) != 0) return std::string(text);
  std::string wide;
  for (const unsigned char c : text) {
    if (c >= 0x80) wide += static_cast<char>(0xC0 | c >> 6);
    wide += static_cast<char>(c >= 0x80 ? c & 0xBF : c);
  }
  return wide;
}

}  // namespace sig::hdf5
