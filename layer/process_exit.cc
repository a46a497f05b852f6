// Driver callbacks and the program's destructors reach the layer while the process exits, so none
// of this library's static objects may be destroyed, those inside header-only dependencies
// included. The linker sends its exit registrations here (--wrap), where the compiler's are dropped
// and explicit calls of atexit go through.

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int __real___cxa_atexit(void (*function)(void*), void* argument, void* library);

int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

// Tied to no library, so that it is not run early when this one is finalised.
int __wrap_atexit(void (*function)(void*)) {
  return __real___cxa_atexit(function, nullptr, nullptr);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
