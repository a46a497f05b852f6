// Each family of OpenCL functions has its hooks in the file named here.
#ifndef CLSAN_LAYER_HOOKS_H_
#define CLSAN_LAYER_HOOKS_H_

namespace clsan {

void HookObjects();     // objects.cc. First, since it gives the defaults.
void HookMemory();      // memory_objects.cc
void HookTransfers();   // transfers.cc
void HookMaps();        // maps.cc
void HookSvm();         // svm.cc
void HookKernels();     // kernels.cc
void HookWaits();       // waits.cc
void HookCallbacks();   // callbacks.cc
void HookSharing();     // sharing.cc
void HookExtensions();  // extensions.cc
// These add to the hooks above.
void HookKernelChecks();  // kernel_checks.cc
void HookPrograms();      // programs.cc
void HookComparisons();   // comparisons.cc

inline void InstallHooks() {
  HookObjects();
  HookMemory();
  HookTransfers();
  HookMaps();
  HookSvm();
  HookKernels();
  HookWaits();
  HookCallbacks();
  HookSharing();
  HookExtensions();
  HookKernelChecks();
  HookPrograms();
  HookComparisons();
}

}  // namespace clsan

#endif  // CLSAN_LAYER_HOOKS_H_
