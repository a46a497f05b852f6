// Which bytes of an allocation nothing has written yet.
#ifndef CLSAN_TRACKER_UNWRITTEN_H_
#define CLSAN_TRACKER_UNWRITTEN_H_

#include <cstdint>
#include <map>
#include <vector>

#include "tracker/access.h"
#include "tracker/region.h"

namespace clsan {

// Goes by the order of the calls. Where it is unsure, or the pattern grows too intricate to be
// worth keeping, bytes count as written.
class Unwritten {
 public:
  void Reset(Range bytes);
  bool empty() const { return ranges_.empty(); }

  // `access` writes, or may write.
  void Write(const Access& access);

  // The unwritten runs within `bytes`, in order.
  std::vector<Range> Within(Range bytes);

 private:
  // A launch whose footprint is still to come, and the bytes that it could reach.
  struct Launch {
    Ref<const Command> command;
    int argument;
    Range extent;
  };

  void Erase(Range bytes);
  void SettleLaunches();

  std::map<uint64_t, uint64_t> ranges_;  // Begins by ends.
  std::vector<Launch> launches_;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_UNWRITTEN_H_
