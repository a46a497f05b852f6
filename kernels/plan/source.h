// A program's source: as the application gave it, and after preprocessing.
#ifndef CLSAN_KERNELS_PLAN_SOURCE_H_
#define CLSAN_KERNELS_PLAN_SOURCE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clsan::kernels {

// The file name that findings use for the string given to clCreateProgramWithSource.
inline constexpr char kMainFile[] = "<source>";

// One compilation. A linked program has several.
struct Unit {
  std::string source;
  std::string options;
  std::string directory;                       // The working directory at the time.
  std::map<std::string, std::string> headers;  // As given to clCompileProgram.
};

// What a device's compiler has said about some macro names.
struct DeviceMacros {
  std::map<std::string, std::string> defined;  // With their expansions.
  std::vector<std::string> undefined;
};

struct SourceLine {
  std::string file;
  int number = 0;
  std::string text;
};

// A whole program as one text, with the program's own macros and includes expanded. The device's
// macros are left for its compiler.
struct FlatSource {
  std::string text;
  std::vector<SourceLine> origins;           // Of each line of `text`.
  std::vector<std::string> parse_arguments;  // Make Clang speak the device's dialect.
  std::string build_options;                 // For the driver, to build `text` as the original.
};

struct FlattenRequest {
  std::vector<Unit> units;
  DeviceMacros macros;
  int address_bits = 64;
};

struct FlattenReply {
  std::string failure;  // Empty on success.
  FlatSource source;
  std::map<std::string, uint64_t> included;  // The ContentHash() of each file read from disk.
  std::vector<std::string> doubtful;         // Macros taken as undefined without the device's word.
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_SOURCE_H_
