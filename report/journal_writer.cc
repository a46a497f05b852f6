#include "report/journal_writer.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <new>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "report/log_directory.h"
#include "support/process.h"

namespace clsan {
namespace {

constexpr size_t kMaxSize = sizeof(journal::FixedPart) + journal::kMaxLogSize;

// Room kept ahead of the log's end, for the findings made after the disk has filled up.
constexpr size_t kHeadroom = 128 << 10;

std::string Executable() {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error);
}

int MpiRank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    int rank = 0;
    if (absl::SimpleAtoi(absl::NullSafeStringView(getenv(name)), &rank)) return rank;
  }
  return -1;
}

// Returns an errno value.
int Allocate(int file, size_t size) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  // Going past the limit would kill the program with SIGXFSZ.
  return size > limit.rlim_cur ? EFBIG : posix_fallocate(file, 0, size);
}

std::string BuildId(const dl_phdr_info& module) {
  const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
  for (const ElfW(Phdr) & segment : absl::MakeSpan(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const char* next = reinterpret_cast<const char*>(module.dlpi_addr + segment.p_vaddr);
    for (const char* end = next + segment.p_memsz; next + sizeof(ElfW(Nhdr)) <= end;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(next);
      const char* value = next + sizeof note + padded(note.n_namesz);
      next = value + padded(note.n_descsz);
      if (note.n_type == NT_GNU_BUILD_ID && next <= end && memcmp(&note + 1, "GNU", 4) == 0) {
        return absl::BytesToHexString({value, note.n_descsz});
      }
    }
  }
  return "";
}

}  // namespace

JournalWriter::JournalWriter(const absl::StatusOr<std::string>& directory)
    : path_(directory.ok() ? *directory + "/" + NewLogName() + journal::kExtension : "") {
  void* memory = mmap(nullptr, kMaxSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  fixed_ = static_cast<journal::FixedPart*>(memory);
  status_ = directory.ok() ? MapFile() : directory.status();
  if (!status_.ok()) reserved_ = kMaxSize;
  fixed_->header = {.magic = journal::kMagic,
                    .version = journal::kVersion,
                    .log_offset = sizeof(journal::FixedPart)};
  Append(journal::Process{HostName(), getpid(), MpiRank(), Executable()}, Priority::kVital);
}

JournalWriter::~JournalWriter() { munmap(fixed_, kMaxSize); }

absl::Status JournalWriter::MapFile() {
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return FileError("create", path_, errno);
  reserved_ = sizeof(journal::FixedPart) + 2 * kHeadroom;
  int error = Allocate(file, reserved_);
  if (error == 0) {
    void* memory = mmap(nullptr, kMaxSize, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) {
      error = errno;
    } else {
      munmap(std::exchange(fixed_, static_cast<journal::FixedPart*>(memory)), kMaxSize);
    }
  }
  close(file);
  if (error == 0) return absl::OkStatus();
  // The empty file tells a reader that a process went unrecorded.
  std::error_code ignored;
  std::filesystem::resize_file(path_, 0, ignored);
  return FileError("write", path_, error);
}

absl::string_view JournalWriter::bytes() const {
  return {reinterpret_cast<const char*>(fixed_), sizeof *fixed_ + fixed_->header.log_size};
}

bool JournalWriter::Reserve(size_t size) {
  if (size <= reserved_) return true;
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  size = std::min(size + kHeadroom, kMaxSize);
  const bool grown = Allocate(file, size) == 0;
  close(file);
  if (grown) reserved_ = size;
  return grown;
}

void JournalWriter::Trim() {
  if (status_.ok() && truncate(path_.c_str(), bytes().size()) == 0) reserved_ = bytes().size();
}

bool JournalWriter::Append(const journal::Entry& entry, Priority priority) {
  const bool vital = priority == Priority::kVital;
  const size_t limit = sizeof *fixed_ + journal::kMaxLogSize / 3 * static_cast<size_t>(priority);
  const size_t start = bytes().size();
  if (start >= limit) return false;
  const std::string line = journal::Encode(entry);
  const size_t end = start + line.size();
  if (end > limit) return false;
  if (!Reserve(std::min(end + kHeadroom, kMaxSize)) && !(vital && end <= reserved_)) return false;
  line.copy(reinterpret_cast<char*>(fixed_) + start, line.size());
  std::atomic_ref(fixed_->header.log_size).store(end - sizeof *fixed_, std::memory_order_release);
  return true;
}

void JournalWriter::AppendStack(StackId stack, Priority priority) {
  const auto index = static_cast<size_t>(stack);
  if (index >= logged_stacks_.size()) logged_stacks_.resize(index + 1);
  if (stack == StackId::kNone || logged_stacks_[index]) return;
  logged_stacks_[index] = Append(journal::Stack{stack, Locate(stack)}, priority);
}

std::vector<journal::Address> JournalWriter::Locate(StackId stack) {
  std::vector<journal::Address> calls;
  for (uintptr_t address : ReturnAddresses(stack)) {
    if (const auto place = ScriptAt(address)) {
      calls.push_back({ScriptModule(place->first), place->second});
    } else if (const std::optional<Segment> segment = FindSegment(address - 1)) {
      calls.push_back({segment->module, address - 1 - segment->load_address});
    }
  }
  return calls;
}

uint32_t JournalWriter::ScriptModule(const Script& script) {
  const auto [entry, is_new] =
      scripts_.try_emplace({script.file, script.function}, modules_.size());
  if (is_new) {
    const bool is_file = !script.file.starts_with('<');
    Append(modules_.emplace_back(
               journal::Module{.id = entry->second,
                               .path = is_file ? AbsolutePath(script.file) : script.file,
                               .function = script.function.empty() ? "?" : script.function}),
           Priority::kUseful);
  }
  return entry->second;
}

std::optional<JournalWriter::Segment> JournalWriter::FindSegment(uintptr_t address) {
  for (const Segment& segment : segments_) {
    if (segment.begin <= address && address < segment.end) return segment;
  }
  const std::optional<clsan::Segment> found = SegmentAt(address);
  if (!found) return std::nullopt;
  const std::string name = found->module.dlpi_name;
  const journal::Module& module = modules_.emplace_back(
      journal::Module{.id = static_cast<uint32_t>(modules_.size()),
                      .path = name.empty() ? Executable() : AbsolutePath(name),
                      .build_id = BuildId(found->module)});
  Append(module, Priority::kVital);
  return segments_.emplace_back(
      Segment{found->begin, found->end, found->module.dlpi_addr, module.id});
}

}  // namespace clsan
