#include "report/debug_info.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

// By build id, then beside the file. libdw's standard search would go on to ask debuginfod.
int FindDebugFile(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                  const char* path, const char* link, GElf_Word crc, char** found) {
  int file = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, crc, found);
  for (const char* folder : {".", ".debug"}) {
    if (file >= 0 || path == nullptr || link == nullptr) break;
    const fs::path candidate = fs::path(path).parent_path() / folder / link;
    file = open(candidate.c_str(), O_RDONLY | O_CLOEXEC);
    if (file >= 0) *found = strdup(candidate.c_str());
  }
  return file;
}

int FindNoDebugFile(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                    GElf_Word, char**) {
  return -1;
}

// "ns::Class::Method", without the parameters.
std::string Demangle(const char* symbol) {
  if (symbol == nullptr) return "";
  std::string name(symbol, strcspn(symbol, ".@"));
  if (!absl::StartsWith(name, "_Z")) return name;
  char* demangled = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
  if (demangled == nullptr) return name;
  name = demangled;
  free(demangled);
  int depth = 0;
  for (size_t i = name.rfind(')') + 1; i-- > 0;) {
    depth += (name[i] == ')') - (name[i] == '(');
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

const char* Text(Dwarf_Die* die, int name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

Dwarf_Word Number(Dwarf_Die* die, int name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

std::string FunctionName(Dwarf_Die* function) {
  if (const char* symbol = Text(function, DW_AT_linkage_name)) return Demangle(symbol);
  return std::string(absl::NullSafeStringView(Text(function, DW_AT_name)));
}

std::string SourcePath(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return "";
  const char* directory = Text(unit, DW_AT_comp_dir);
  const std::string path = fs::path(directory ? directory : "") / file;
  // Bazel's name for the root of the workspace.
  return fs::path(std::string(absl::StripPrefix(path, "/proc/self/cwd/"))).lexically_normal();
}

// Compilation units or functions, by address. Clang writes no such index into the file.
class DieIndex {
 public:
  void Add(Dwarf_Die die) {
    Dwarf_Addr base, begin, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
      // Code that the linker discarded is left at address 0.
      if (begin != 0 && begin < end) ranges_.try_emplace(begin, Range{end, die});
    }
  }

  void AddFunctions(Dwarf_Die parent) {
    Dwarf_Die child;
    for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
      if (dwarf_tag(&child) == DW_TAG_subprogram) Add(child);
      AddFunctions(child);
    }
  }

  Dwarf_Die* Find(Dwarf_Addr address) {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return nullptr;
    Range& range = std::prev(after)->second;
    return address < range.end ? &range.die : nullptr;
  }

 private:
  struct Range {
    Dwarf_Addr end;
    Dwarf_Die die;
  };
  std::map<Dwarf_Addr, Range> ranges_;
};

// Appends the inlined calls below `scope` that contain `address`, outermost first.
void FindInlinedCalls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_haspc(&child, address) != 1) continue;
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    FindInlinedCalls(child, address, calls);
    return;
  }
}

class LibdwDebugInfo final : public DebugInfo {
 public:
  LibdwDebugInfo(const std::string& path, bool symbols_only)
      : callbacks_{.find_debuginfo = symbols_only ? FindNoDebugFile : FindDebugFile},
        session_(dwfl_begin(&callbacks_)),
        module_(dwfl_report_elf(session_, path.c_str(), path.c_str(), -1, 0, true)) {
    dwfl_report_end(session_, nullptr, nullptr);
  }

  ~LibdwDebugInfo() override { dwfl_end(session_); }

  bool Matches(const std::string& build_id) {
    if (module_ == nullptr) return false;
    const unsigned char* bits = nullptr;
    GElf_Addr address;
    const size_t size = std::max(0, dwfl_module_build_id(module_, &bits, &address));
    return build_id.empty() ||
           build_id == absl::BytesToHexString({reinterpret_cast<const char*>(bits), size});
  }

  void IndexUnits() {
    Dwarf* dwarf = dwfl_module_getdwarf(module_, &bias_);
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
      units_.Add(unit);
    }
  }

  std::vector<Frame> Find(uint64_t address) override {
    std::vector<Frame> frames(1);
    if (Dwarf_Die* unit = units_.Find(address - bias_)) FindLines(unit, address - bias_, frames);
    if (frames.back().function.empty()) {
      GElf_Off offset = 0;
      GElf_Sym symbol{};
      const char* name =
          dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
      if (offset < symbol.st_size) frames.back().function = Demangle(name);
    }
    return frames;
  }

 private:
  void FindLines(Dwarf_Die* unit, Dwarf_Addr address, std::vector<Frame>& frames) {
    if (Dwarf_Line* line = dwarf_getsrc_die(unit, address)) {
      frames[0].file = SourcePath(unit, dwarf_linesrc(line, nullptr, nullptr));
      dwarf_lineno(line, &frames[0].line);
    }
    auto [functions, is_new] = functions_.try_emplace(dwarf_dieoffset(unit));
    if (is_new) {
      uint8_t type = 0;
      Dwarf_Die split{};  // In a .dwo file, after -gsplit-dwarf.
      dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
      functions->second.AddFunctions(type == DW_UT_skeleton && split.addr != nullptr ? split
                                                                                     : *unit);
    }
    Dwarf_Die* function = functions->second.Find(address);
    if (function == nullptr) return;
    std::vector<Dwarf_Die> calls;
    FindInlinedCalls(*function, address, calls);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      frames.back().function = FunctionName(&*call);
      const char* file = dwarf_filesrc(files, Number(&*call, DW_AT_call_file), nullptr, nullptr);
      frames.push_back({.file = SourcePath(unit, file),
                        .line = static_cast<int>(Number(&*call, DW_AT_call_line))});
    }
    frames.back().function = FunctionName(function);
  }

  Dwfl_Callbacks callbacks_;
  Dwfl* session_;
  Dwfl_Module* module_;
  Dwarf_Addr bias_ = 0;
  DieIndex units_;
  std::map<Dwarf_Off, DieIndex> functions_;  // By unit.
};

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::Open(const std::string& path, const std::string& build_id,
                                           bool symbols_only) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return nullptr;
  auto info = std::make_unique<LibdwDebugInfo>(path, symbols_only);
  if (!info->Matches(build_id)) return nullptr;
  info->IndexUnits();
  return info;
}

}  // namespace clsan
