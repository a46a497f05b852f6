// `clsan doctor`: says what OpenCL this machine has, and proves that clsan can check it.
#ifndef CLSAN_CLI_DOCTOR_H_
#define CLSAN_CLI_DOCTOR_H_

namespace clsan {

// Returns 0 if `clsan run` finds a planted bug on every device, else 1.
int Doctor();

}  // namespace clsan

#endif  // CLSAN_CLI_DOCTOR_H_
