// Shared ownership without atomics: the whole tracker lives under one lock.
#ifndef CLSAN_TRACKER_REF_H_
#define CLSAN_TRACKER_REF_H_

#include <array>
#include <cstddef>
#include <cstdint>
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

// For the objects that every command makes: reuses their memory, so that they neither go through
// malloc nor disturb the heap that the driver is working in.
template <typename T>
class Recycled {
 public:
#ifndef __SANITIZE_ADDRESS__
  static void* operator new(size_t size) {
    return spare_count_ > 0 ? spare_[--spare_count_] : ::operator new(size);
  }
  static void operator delete(void* block) {
    if (spare_count_ == spare_.size()) return ::operator delete(block);
    spare_[spare_count_++] = block;
  }
#endif

 private:
  friend T;
  Recycled() = default;

  static inline std::array<void*, 2048> spare_;
  static inline size_t spare_count_ = 0;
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
  ~Ref() {
    if (object_ != nullptr && --object_->owners_ == 0) Destroy(object_);
  }

  static Ref Make() { return Ref(new T); }

  T* get() const { return static_cast<T*>(const_cast<Counted*>(object_)); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref& other) const = default;

 private:
  void Own() const {
    if (object_ != nullptr) ++object_->owners_;
  }
  [[gnu::noinline]] static void Destroy(const Counted* object) { delete object; }

  const Counted* object_ = nullptr;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_REF_H_
