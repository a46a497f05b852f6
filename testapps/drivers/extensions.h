// The mode "extensions": adds extension functions that few real drivers have. Only one thread may
// use them.
#ifndef CLSAN_TESTAPPS_DRIVERS_EXTENSIONS_H_
#define CLSAN_TESTAPPS_DRIVERS_EXTENSIONS_H_

#include <CL/cl_icd.h>

void AddExtensions(const cl_icd_dispatch& next, cl_icd_dispatch& table);

#endif  // CLSAN_TESTAPPS_DRIVERS_EXTENSIONS_H_
