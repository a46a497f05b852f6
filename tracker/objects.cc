#include "tracker/objects.h"

#include <map>

namespace clsan {
namespace {

// Events come and go with every command, and a short memory of them stays in the cache.
size_t RememberedDead(ObjectKind kind) { return kind == ObjectKind::kEvent ? 256 : 4096; }

}  // namespace

void Objects::Register(Ref<Object> object, ObjectKind kind, const void* handle,
                       const CallSite& created, Object* parent) {
  Table& table = tables_[static_cast<int>(kind)];
  object->kind = kind;
  object->handle = handle;
  object->number = ++table.created;
  object->created = created;
  if (parent != nullptr && parent->alive()) {
    object->parent = parent;
    Hold(*parent);
  }
  table.by_handle.Insert(std::move(object));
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

[[gnu::noinline]] void Objects::Bury(Object& object) {
  if (object.kind == ObjectKind::kEvent) {
    static_cast<Event&>(object).command = {};
  } else {
    on_death_(object);
  }
  Table& table = tables_[static_cast<int>(object.kind)];
  const size_t capacity = RememberedDead(object.kind);
  if (table.deaths < capacity) table.dead.emplace_back();
  Ref<Object>& oldest = table.dead[table.deaths++ & (capacity - 1)];
  if (oldest) table.by_handle.Erase(*oldest);
  oldest = &object;
  if (object.parent) Unhold(*object.parent);
}

void Objects::ForgetDead() {
  for (Table& table : tables_) {
    for (const Ref<Object>& object : table.dead) table.by_handle.Erase(*object);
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
