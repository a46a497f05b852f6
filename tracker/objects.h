// Finds objects by their handles and follows their lifetimes.
#ifndef CLSAN_TRACKER_OBJECTS_H_
#define CLSAN_TRACKER_OBJECTS_H_

#include <array>
#include <functional>
#include <vector>

#include "tracker/handle_table.h"
#include "tracker/object.h"
#include "tracker/observer.h"

namespace clsan {

// References are counted here, not asked of the driver, whose counts include its own. A dead
// object is remembered until its handle is reused or many more of its kind have died.
class Objects {
 public:
  // `on_death` hears of every kind of object but events.
  Objects(Observer& observer, std::function<void(Object&)> on_death)
      : observer_(observer), on_death_(std::move(on_death)) {}

  // Registers a new object with one reference. It keeps `parent` alive.
  template <typename T>
  T& Add(ObjectKind kind, const void* handle, const CallSite& created, Object* parent) {
    T* object = new T;
    Register(object, kind, handle, created, parent);
    return *object;
  }

  // The live or remembered object with this handle, or null.
  Object* Find(ObjectKind kind, const void* handle) const {
    return tables_[static_cast<int>(kind)].by_handle.Find(handle);
  }

  Object* FindAlive(ObjectKind kind, const void* handle) const {
    Object* object = Find(kind, handle);
    return object != nullptr && object->alive() ? object : nullptr;
  }

  // The remembered dead object that `matches` and died last, or null.
  template <typename Predicate>
  const Object* FindDead(ObjectKind kind, Predicate matches) const {
    const Table& table = tables_[static_cast<int>(kind)];
    for (size_t age = 1; age <= table.dead.size(); ++age) {
      const Object& object = *table.dead[(table.deaths - age) % table.dead.size()];
      if (matches(object)) return &object;
    }
    return nullptr;
  }

  void Retain(Object& object, StackId stack);
  void Release(Object& object, const CallSite& call);

  // Keeps `object` alive as the driver does, without a reference of the program's.
  static void Hold(Object& object) { ++object.holders; }
  void Unhold(Object& object);

  // For when handles may have been reused out of sight.
  void ForgetDead();

  // Leaves the objects that exist now out of ReportLeft(): they are the parent's, after a fork.
  void DisownAll();
  void ReportLeft();

  template <typename Visitor>
  void ForEachAlive(ObjectKind kind, Visitor visit) const {
    tables_[static_cast<int>(kind)].by_handle.ForEach([&](Object& object) {
      if (object.alive()) visit(object);
    });
  }

  bool IsDisowned(const Object& object) const {
    return object.number <= tables_[static_cast<int>(object.kind)].disowned;
  }

 private:
  struct Table {
    HandleTable by_handle;
    std::vector<Ref<Object>> dead;  // A ring.
    size_t deaths = 0;
    uint64_t created = 0;
    uint64_t disowned = 0;
  };

  void Register(Ref<Object> object, ObjectKind kind, const void* handle, const CallSite& created,
                Object* parent);
  void Bury(Object& object);

  Observer& observer_;
  std::function<void(Object&)> on_death_;
  std::array<Table, kObjectKinds> tables_;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_OBJECTS_H_
