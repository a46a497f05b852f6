// Objects by their handles.
#ifndef CLSAN_TRACKER_HANDLE_TABLE_H_
#define CLSAN_TRACKER_HANDLE_TABLE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "tracker/object.h"

namespace clsan {

// Every call looks handles up, and every event is inserted and erased. A hash table that is chained
// through the objects themselves does each in a few instructions.
class HandleTable {
 public:
  Object* Find(const void* handle) const {
    Object* object = buckets_[BucketOf(handle)].get();
    while (object != nullptr && object->handle != handle) object = object->next_in_bucket.get();
    return object;
  }

  // Takes the place of any other object with its handle.
  void Insert(Ref<Object> object) {
    if (const Object* other = Find(object->handle)) Erase(*other);
    if (size_ * 2 >= buckets_.size()) Grow();
    ++size_;
    Link(std::move(object));
  }

  // Does nothing if the object is not here.
  void Erase(const Object& object) {
    for (Ref<Object>* link = &buckets_[BucketOf(object.handle)]; *link;
         link = &(*link)->next_in_bucket) {
      if (link->get() != &object) continue;
      --size_;
      *link = std::move((*link)->next_in_bucket);
      return;
    }
  }

  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const Ref<Object>& first : buckets_) {
      for (Object* object = first.get(); object != nullptr; object = object->next_in_bucket.get())
        visit(*object);
    }
  }

 private:
  size_t BucketOf(const void* handle) const {
    return reinterpret_cast<uint64_t>(handle) * 0x9e3779b97f4a7c15 >> shift_;
  }

  void Link(Ref<Object> object) {
    Ref<Object>& first = buckets_[BucketOf(object->handle)];
    object->next_in_bucket = std::move(first);
    first = std::move(object);
  }

  [[gnu::noinline, gnu::cold]] void Grow() {
    auto old = std::exchange(buckets_, std::vector<Ref<Object>>(2 * buckets_.size()));
    --shift_;
    for (Ref<Object>& first : old) {
      while (first) Link(std::exchange(first, std::move(first->next_in_bucket)));
    }
  }

  std::vector<Ref<Object>> buckets_ = std::vector<Ref<Object>>(16);
  int shift_ = 60;
  size_t size_ = 0;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_HANDLE_TABLE_H_
