// Keeps an exception with the unwinder that threw it. Each of our shared objects is linked with this.
//
// GStreamer brings in libunwind, which defines the same functions as libgcc_s. In a program that loaded
// libstdc++ before GStreamer, as Python does with `import numpy`, libstdc++ throws with libgcc_s, while our
// code would resume after a destructor with libunwind. Their contexts differ, and the process aborts.

#include <dlfcn.h>
#include <unwind.h>

#include <atomic>

// The linker's --wrap option redirects our calls to these functions.
extern "C" {
_Unwind_Reason_Code real_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                     _Unwind_Exception* exception,
                                     _Unwind_Context* context) asm("__real___gxx_personality_v0");
_Unwind_Reason_Code personality(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                _Unwind_Exception* exception,
                                _Unwind_Context* context) asm("__wrap___gxx_personality_v0");
void real_resume(_Unwind_Exception* exception) asm("__real__Unwind_Resume");
void resume(_Unwind_Exception* exception) asm("__wrap__Unwind_Resume");
}

namespace {

using Resume = void (*)(_Unwind_Exception*);

// An address inside the active unwinder, which calls the personality routine for a frame before it runs that
// frame's destructors.
std::atomic<void*> in_unwinder;

Resume find_resume() noexcept {
  Dl_info found{};
  void* library =
      dladdr(in_unwinder, &found) != 0 ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* function = library != nullptr ? dlsym(library, "_Unwind_Resume") : nullptr;
  return function != nullptr ? reinterpret_cast<Resume>(function) : real_resume;
}

}  // namespace

_Unwind_Reason_Code personality(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                _Unwind_Exception* exception, _Unwind_Context* context) {
  in_unwinder = __builtin_return_address(0);
  return real_personality(version, actions, kind, exception, context);
}

void resume(_Unwind_Exception* exception) {
  static const Resume function = find_resume();
  function(exception);
}
