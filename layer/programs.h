// Tells the kernel checks where each program comes from.
#ifndef CLSAN_LAYER_PROGRAMS_H_
#define CLSAN_LAYER_PROGRAMS_H_

#include <memory>

#include "kernels/host/program.h"
#include "layer/call.h"

namespace clsan {

// Never destroyed.
kernels::Services& KernelServices();

// Null for a program that was made out of sight. Needs the lock. Use the result, and let go of it,
// only unlocked.
std::shared_ptr<kernels::Program> ProgramOf(const Object* program);

}  // namespace clsan

#endif  // CLSAN_LAYER_PROGRAMS_H_
