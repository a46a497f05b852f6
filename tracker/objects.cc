#include "tracker/objects.h"

#include <map>

namespace clsan {
namespace {

// Events come and go with every command, and a short memory of them stays in the cache.
size_t RememberedDead(ObjectKind kind) { return kind == ObjectKind::kEvent ? 256 : 4096; }

}  // namespace

void Objects::Register(Object& object, ObjectKind kind, const void* handle, const CallSite& created,
                       Object* parent) {
  Table& table = tables_[static_cast<int>(kind)];
  object.kind = kind;
  object.handle = handle;
  object.number = ++table.created;
  object.created = created;
  if (parent != nullptr && parent->alive()) {
    object.parent = parent;
    Hold(*parent);
  }
  table.by_handle.insert_or_assign(handle, &object);
  table.CacheFor(handle) = {handle, &object};
}

void Objects::Retain(Object& object, StackId stack) {
  if (!object.alive() || object.adopted) return;
  ++object.references;
  object.last_retained = stack;
}

void Objects::Release(Object& object, const CallSite& call) {
  if (object.references == 0 || object.adopted) return;
  if (--object.references > 0) return;
  object.released = call;
  if (object.kind == ObjectKind::kEvent) {
    const auto& event = static_cast<const Event&>(object);
    const Chain& chain = *event.command->position.chain;
    if (chain.IsClosedGate() && chain.waiters > 0) observer_.OnGateAbandoned(event);
  }
  if (!object.alive()) Bury(object);
}

void Objects::Unhold(Object& object) {
  --object.holders;
  if (!object.alive()) Bury(object);
}

void Objects::Bury(Object& object) {
  on_death_(object);
  Table& table = tables_[static_cast<int>(object.kind)];
  const size_t capacity = RememberedDead(object.kind);
  if (table.dead.size() < capacity) table.dead.emplace_back();
  auto& [oldest_handle, oldest] = table.dead[table.deaths++ & (capacity - 1)];
  if (oldest) Forget(table, oldest_handle, oldest.get());
  oldest_handle = object.handle;
  oldest = &object;
  if (object.parent) Unhold(*object.parent);
}

Object* Objects::Search(const Table& table, const void* handle) {
  const auto found = table.by_handle.find(handle);
  return found == table.by_handle.end() ? nullptr : found->second.get();
}

void Objects::Forget(Table& table, const void* handle, const Object* object) {
  const auto entry = table.by_handle.find(handle);
  if (entry == table.by_handle.end() || entry->second.get() != object) return;
  table.CacheFor(handle) = {};
  table.by_handle.erase(entry);
}

void Objects::ForgetDead() {
  for (Table& table : tables_) {
    for (const auto& [handle, object] : table.dead) Forget(table, handle, object.get());
    table.dead.clear();
    table.deaths = 0;
  }
}

void Objects::DisownAll() {
  for (Table& table : tables_) table.disowned = table.created;
}

void Objects::ReportLeft() {
  struct Group {
    const Object* oldest = nullptr;
    uint64_t count = 0;
  };
  for (int kind = 0; kind < kObjectKinds; ++kind) {
    std::map<StackId, Group> groups;
    ForEachAlive(static_cast<ObjectKind>(kind), [&](const Object& object) {
      if (object.references == 0 || object.adopted || IsDisowned(object)) return;
      Group& group = groups[object.created.stack];
      if (group.count++ == 0 || object.number < group.oldest->number) group.oldest = &object;
    });
    for (const auto& [stack, group] : groups) observer_.OnObjectsLeft(*group.oldest, group.count);
  }
}

}  // namespace clsan
