#include "kernels/rewriter/dialect.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

namespace clsan::kernels {
namespace {

bool IsIntegerExpression(const std::string& text) {
  bool in_number = false;
  for (const char c : text) {
    if (c == '.' || c == '"' || c == '_' || (absl::ascii_isalpha(c) && !in_number)) return false;
    in_number = absl::ascii_isalnum(c);
  }
  return std::any_of(text.begin(), text.end(), absl::ascii_isdigit);
}

}  // namespace

BuildOptions SplitOptions(const std::string& options) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(options, saver, words);

  BuildOptions split;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    const std::string flag = word.substr(0, 2);
    if (flag == "-D" || flag == "-U" || flag == "-I") {
      if (word == flag && i + 1 < words.size()) word += words[++i];
      split.preprocessor.push_back(word);
    } else if (word != "-Werror") {
      absl::StrAppend(&split.compiler, word, " ");
    }
  }
  return split;
}

std::vector<std::string> DialectArguments(const DeviceMacros& macros, int address_bits) {
  int version = 110;  // The macro arrived with 1.2.
  if (const auto it = macros.defined.find("__OPENCL_C_VERSION__"); it != macros.defined.end()) {
    if (!absl::SimpleAtoi(it->second, &version)) version = 120;
  }
  version = std::min(version, 300);

  std::string extensions = "-cl-ext=-all";
  for (const auto& [name, expansion] : macros.defined) {
    if (absl::StartsWith(name, "cl_") || absl::StartsWith(name, "__opencl_c_")) {
      absl::StrAppend(&extensions, ",+", name);
    }
  }
  // Clang insists that these features agree with their extensions.
  for (const char* name : {"fp64", "3d_image_writes"}) {
    const bool on = macros.defined.contains(absl::StrCat("cl_khr_", name));
    absl::StrAppend(&extensions, on ? ",+" : ",-", "__opencl_c_", name);
  }
  absl::StrAppend(&extensions, ",+__opencl_c_images,+cl_clang_storage_class_specifiers");

  return {"-xcl",
          absl::StrCat("-cl-std=CL", version / 100, ".", version / 10 % 10),
          address_bits == 32 ? "--target=spir" : "--target=spir64",
          "-cl-no-stdinc",
          "-nostdinc",
          "-fno-caret-diagnostics",
          "-Wno-everything",
          "-Xclang",
          extensions};
}

std::vector<std::string> MacroArguments(const DeviceMacros& macros) {
  std::vector<std::string> arguments;
  arguments.reserve(macros.undefined.size() + macros.defined.size());
  for (const std::string& name : macros.undefined) arguments.push_back("-U" + name);
  for (const auto& [name, expansion] : macros.defined) {
    arguments.push_back(
        absl::StrCat("-D", name, "=", IsIntegerExpression(expansion) ? expansion : name));
  }
  return arguments;
}

}  // namespace clsan::kernels
