// The installed drivers, whose dispatch tables the shim takes over.
//
// Every OpenCL object starts with a pointer to its driver's table, through which the loader makes
// each call. Changing that table in place puts clsan in the way of all calls without wrapping any
// object: the program keeps the driver's own handles, and every extension keeps working.
#ifndef CLSAN_LAYER_SHIM_DRIVERS_H_
#define CLSAN_LAYER_SHIM_DRIVERS_H_

#include <CL/cl_icd.h>

#include <cstddef>

namespace clsan::shim {

// A table as an array of functions.
inline constexpr size_t kSlots = sizeof(cl_icd_dispatch) / sizeof(void*);
inline void** Slots(cl_icd_dispatch& table) { return reinterpret_cast<void**>(&table); }

// Loads the drivers and copies their tables. Call it once, before the others.
void FindDrivers();

// Passes each call to the original function of the driver that owns its object.
const cl_icd_dispatch& OriginalFunctions();

// Puts the functions that `table` has into every driver's table, and restores the others.
void Redirect(cl_icd_dispatch table);

}  // namespace clsan::shim

#endif  // CLSAN_LAYER_SHIM_DRIVERS_H_
