// Connects launches to --repeat, --reference and captures.
#ifndef CLSAN_LAYER_COMPARISONS_H_
#define CLSAN_LAYER_COMPARISONS_H_

#include "layer/enqueue.h"

namespace clsan {

// Whether one of those was asked for. Set at start-up.
inline bool records_launches = false;

// RunKernel(), after taking a snapshot of the launch if it is wanted.
bool RecordAndRunKernel(Call& call, Kernel& kernel, const Geometry& range, Enqueue& enqueue);

// Says in the coverage that a launch in a command buffer is not compared.
void NoteIndirectLaunch(Call& call, const Kernel& kernel);

}  // namespace clsan

#endif  // CLSAN_LAYER_COMPARISONS_H_
