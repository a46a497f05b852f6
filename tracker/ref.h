// Shared ownership without atomics: the whole tracker lives under one lock.
#ifndef CLSAN_TRACKER_REF_H_
#define CLSAN_TRACKER_REF_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace clsan {

class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

 private:
  template <typename T>
  friend class Ref;
  mutable uint32_t owners_ = 0;
};

// For the objects that every command makes. They come from slabs and are reused, so that they
// neither go through malloc nor lie scattered in the heap that the driver is working in.
template <typename T>
class Recycled {
 public:
#ifndef __SANITIZE_ADDRESS__
  static void* operator new(size_t) {
    if (spare_ == nullptr) AddSlab();
    return std::exchange(spare_, spare_->next);
  }
  static void operator delete(void* block) { spare_ = ::new (block) Spare{spare_}; }
#endif

 private:
  friend T;
  Recycled() = default;

  struct Spare {
    Spare* next;
  };

  [[gnu::noinline, gnu::cold]] static void AddSlab() {
    constexpr size_t kSlab = 128;
    T* slab = std::allocator<T>().allocate(kSlab);
    for (size_t i = kSlab; i-- > 0;) operator delete(slab + i);
  }

  static inline Spare* spare_ = nullptr;
};

// Owns a Counted. `T` needs to be complete only where a Ref is made or followed.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_(object) { Own(); }
  Ref(const Ref& other) : object_(other.object_) { Own(); }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  [[gnu::always_inline]] ~Ref() {
    if (object_ != nullptr && --object_->owners_ == 0) delete object_;
  }

  static Ref Make() { return Ref(new T); }

  T* get() const { return static_cast<T*>(const_cast<Counted*>(object_)); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref& other) const = default;
  bool unique() const { return object_->owners_ == 1; }

 private:
  void Own() const {
    if (object_ != nullptr) ++object_->owners_;
  }

  const Counted* object_ = nullptr;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_REF_H_
