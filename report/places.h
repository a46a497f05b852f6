// Which frames of a stack matter to the user, and when two findings are at the same places.
#ifndef CLSAN_REPORT_PLACES_H_
#define CLSAN_REPORT_PLACES_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "report/finding.h"

namespace clsan {

absl::string_view BaseName(absl::string_view path);

// Whether a module is a language's or a sanitizer's runtime library.
bool IsRuntime(absl::string_view module);

// Whether a frame is in a runtime library, a system header or OpenCL's C++ bindings.
bool IsSystem(const Frame& frame);

// The frame to show, then its callers, all without system frames unless there are no others.
// A library without debug information is passed over if the source of its caller is at hand.
std::vector<Frame> UserFrames(const std::vector<Frame>& frames);

// The first of UserFrames(), or an empty frame.
Frame ShownFrame(const Site& site);

// "src/file.c:104 in main", or "libfoo.so+0x1a2b in foo". Files under the working directory are
// relative to it.
std::string Place(const Frame& frame);

// "file.c:104", for the frame to show.
std::string ShortPlace(const std::vector<Frame>& frames);

// Gives each host site its frames, and replaces each At() mark with its place.
void ResolvePlaces(Finding& finding, absl::FunctionRef<std::vector<Frame>(StackId)> frames_of);

// The stacks that ResolvePlaces() would ask for.
std::vector<StackId> StacksIn(Finding finding);

// The innermost few places of each site, as `name` spells them, whatever the order of the sites.
std::string PlacesKey(const Finding& finding, std::string (*name)(const Frame&));

// Equal for resolved findings that are repeats of one another.
std::string MergeKey(const Finding& finding);

}  // namespace clsan

#endif  // CLSAN_REPORT_PLACES_H_
