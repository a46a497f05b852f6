#include "layer/python.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace clsan::python {
namespace {

// Functions of the stable ABI, found at run time so that clsan needs no Python of its own.
#define PYTHON_FUNCTIONS(X)                              \
  X(int, Py_IsInitialized, ())                           \
  X(void, Py_IncRef, (void*))                            \
  X(void, Py_DecRef, (void*))                            \
  X(void*, PyGILState_GetThisThreadState, ())            \
  X(int, PyGILState_Check, ())                           \
  X(int, PyGILState_Ensure, ())                          \
  X(void, PyGILState_Release, (int))                     \
  X(void*, PyThreadState_GetInterpreter, (void*))        \
  X(void*, PyInterpreterState_ThreadHead, (void*))       \
  X(void*, PyThreadState_Next, (void*))                  \
  X(void*, PyThreadState_GetFrame, (void*))              \
  X(void*, PyFrame_GetBack, (void*))                     \
  X(void*, PyFrame_GetCode, (void*))                     \
  X(int, PyFrame_GetLineNumber, (void*))                 \
  X(void*, PyObject_GetAttrString, (void*, const char*)) \
  X(const char*, PyUnicode_AsUTF8, (void*))              \
  X(void, PyErr_Fetch, (void**, void**, void**))         \
  X(void, PyErr_Restore, (void*, void*, void*))          \
  X(int, PyGC_Disable, ())                               \
  X(int, PyGC_Enable, ())

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE(Result, name, parameters) Result(*name) parameters = nullptr;
PYTHON_FUNCTIONS(DECLARE)
void (*dump_traceback)(int, void*) = nullptr;

// Libraries' frames come first, and the program's own are what a finding should show.
constexpr size_t kOwnFramesKept = 3;
constexpr size_t kLibraryFramesKept = 2;
constexpr int kFramesWalked = 32;
constexpr size_t kMaxCodeObjects = 1 << 16;

class Frames {
 public:
  // Returns whether more are wanted.
  bool Add(uintptr_t address, bool in_library) {
    if (!in_library || (own_ == 0 && addresses_.size() < kLibraryFramesKept))
      addresses_.push_back(address);
    own_ += in_library ? 0 : 1;
    return own_ < kOwnFramesKept;
  }
  StackId Intern() const { return InternStack(addresses_); }

 private:
  absl::InlinedVector<uintptr_t, kOwnFramesKept + kLibraryFramesKept> addresses_;
  size_t own_ = 0;
};

std::string TextOf(void* object, const char* attribute) {
  void* value = PyObject_GetAttrString(object, attribute);
  const char* text = value != nullptr ? PyUnicode_AsUTF8(value) : nullptr;
  std::string copy = text != nullptr ? text : "";
  Py_DecRef(value);
  return copy;
}

struct Code {
  uintptr_t line_zero;
  bool in_library;
};

// A code object that is remembered is also kept, so that its address is never another's.
Code Describe(void* code) {
  static auto& known = *new absl::flat_hash_map<void*, Code>;  // Guarded by the interpreter's lock.
  if (const auto found = known.find(code); found != known.end()) return found->second;
  const std::string file = TextOf(code, "co_filename");
  const Code described = {ScriptAddress({file, TextOf(code, "co_name")}), IsLibraryScript(file)};
  if (known.size() < kMaxCodeObjects) {
    Py_IncRef(code);
    known[code] = described;
  }
  return described;
}

StackId Walk(void* thread) {
  Frames frames;
  void* frame = PyThreadState_GetFrame(thread);
  for (int depth = 0; frame != nullptr; ++depth) {
    void* code = PyFrame_GetCode(frame);
    const Code described = Describe(code);
    Py_DecRef(code);
    const int line = described.in_library && depth >= static_cast<int>(kLibraryFramesKept)
                         ? 0
                         : PyFrame_GetLineNumber(frame);
    const bool more = frames.Add(described.line_zero + std::max(line, 0), described.in_library);
    void* caller = more && depth < kFramesWalked ? PyFrame_GetBack(frame) : nullptr;
    Py_DecRef(frame);
    frame = caller;
  }
  return frames.Intern();
}

// A caller that holds a lock of its own could deadlock with a thread that has the interpreter's
// and wants that one. PyOpenCL holds none.
bool MayWaitForInterpreter(void* thread, StackId native) {
  if (PyInterpreterState_ThreadHead(PyThreadState_GetInterpreter(thread)) == thread &&
      PyThreadState_Next(thread) == nullptr) {
    return true;
  }
  thread_local std::pair<StackId, bool> last = {StackId::kNone, false};
  if (last.first == native) return last.second;
  for (const uintptr_t address : ReturnAddresses(native)) {
    Dl_info library;
    if (dladdr(reinterpret_cast<void*>(address), &library) == 0) break;
    if (absl::StrContains(library.dli_fname, "libOpenCL")) continue;
    last = {native, absl::StrContains(library.dli_fname, "/pyopencl/")};
    return last.second;
  }
  return false;
}

}  // namespace

bool Attach() {
  bool found = true;
#define FIND(Result, name, parameters) \
  found =                              \
      found && ((name) = reinterpret_cast<decltype(name)>(dlsym(RTLD_DEFAULT, #name))) != nullptr;
  PYTHON_FUNCTIONS(FIND)
  // What faulthandler uses: it needs neither the interpreter's lock nor its allocator.
  if (found)
    dump_traceback =
        reinterpret_cast<decltype(dump_traceback)>(dlsym(RTLD_DEFAULT, "_Py_DumpTraceback"));
  dlerror();
  return found;
}

void* ThisThread() {
  return PyGC_Enable != nullptr && Py_IsInitialized() != 0 ? PyGILState_GetThisThreadState()
                                                           : nullptr;
}

StackId Stack(StackId native) {
  void* thread = ThisThread();
  if (thread == nullptr || (PyGILState_Check() == 0 && !MayWaitForInterpreter(thread, native)))
    return native;
  const int lock = PyGILState_Ensure();
  void* exception[3];
  PyErr_Fetch(&exception[0], &exception[1], &exception[2]);
  const bool collects = PyGC_Disable() != 0;  // A collection would run the program's destructors.
  const StackId stack = Walk(thread);
  if (collects) PyGC_Enable();
  PyErr_Restore(exception[0], exception[1], exception[2]);
  PyGILState_Release(lock);
  return stack == StackId::kNone ? native : stack;
}

StackId StackOfStopped(void* thread) {
  if (thread == nullptr || dump_traceback == nullptr) return StackId::kNone;
  const int file = memfd_create("traceback", MFD_CLOEXEC);
  dump_traceback(file, thread);
  std::string text(1 << 16, '\0');
  text.resize(std::max<ssize_t>(pread(file, text.data(), text.size(), 0), 0));
  close(file);

  Frames frames;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    // File "main.py", line 12 in run
    if (!absl::ConsumePrefix(&line, "  File \"")) continue;
    const std::pair<std::string, std::string> script = absl::StrSplit(line, "\", line ");
    const std::pair<std::string, std::string> place = absl::StrSplit(script.second, " in ");
    uint32_t number = 0;
    if (absl::SimpleAtoi(place.first, &number) &&
        !frames.Add(ScriptAddress({script.first, place.second}) + number,
                    IsLibraryScript(script.first))) {
      break;
    }
  }
  return frames.Intern();
}

}  // namespace clsan::python
