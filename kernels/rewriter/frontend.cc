#include "kernels/rewriter/frontend.h"

#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/TokenConcatenation.h"
#include "clang/Tooling/Tooling.h"
#include "kernels/plan/encoding.h"
#include "kernels/rewriter/dialect.h"
#include "llvm/Support/VirtualFileSystem.h"

// Built in, so that the rewriter needs none of Clang's files.
extern "C" const char kOpenClHeader[];

namespace clsan::kernels {
namespace {

constexpr char kMainPath[] = "/clsan/source.cl";
constexpr char kHeaderDirectory[] = "/clsan/";

std::string DisplayName(const std::string& path) {
  if (path == kMainPath) return kMainFile;
  return absl::StartsWith(path, kHeaderDirectory) ? path.substr(sizeof kHeaderDirectory - 1) : path;
}

// Keeps the first error, and the unknown names that conditions took for zero.
class Diagnostics : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& info) override {
    if (info.getID() == clang::diag::warn_pp_undef_identifier) {
      zeroes.insert(info.getArgIdentifier(0)->getName().str());
    }
    if (level < clang::DiagnosticsEngine::Error || !error.empty()) return;
    llvm::SmallString<128> text;
    info.FormatDiagnostic(text);
    error = text.str();
    if (info.hasSourceManager() && info.getLocation().isValid()) {
      line = info.getSourceManager().getExpansionLineNumber(info.getLocation());
    }
  }

  std::string error;
  size_t line = 0;
  std::set<std::string> zeroes;
};

void Run(std::unique_ptr<clang::FrontendAction> action, std::vector<std::string> arguments,
         const std::map<std::string, std::string>& files, Diagnostics& diagnostics) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto overlay =
      llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  overlay->pushOverlay(memory);
  for (const auto& [path, text] : files) {
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  }
  auto manager = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), overlay);
  arguments.insert(arguments.begin(), {"clang", "-fsyntax-only"});
  arguments.emplace_back(kMainPath);
  clang::tooling::ToolInvocation invocation(std::move(arguments), std::move(action), manager.get());
  invocation.setDiagnosticConsumer(&diagnostics);
  if (!invocation.run() && diagnostics.error.empty()) diagnostics.error = "Clang did not run";
}

// Consecutive lines from one file.
struct Passage {
  std::string text;
  std::vector<SourceLine> origins;
};

struct Preprocessed {
  std::vector<Passage> passages;
  std::map<std::string, uint64_t> included;
  std::set<std::string> tested;   // Macros tested while undefined.
  std::set<std::string> defined;  // By the program itself.
};

// Prints tokens, a line for each line of source, and notes what the outcome depended on.
class Printer : public clang::PPCallbacks {
 public:
  Printer(clang::Preprocessor& preprocessor, Preprocessed& out)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        concatenation_(preprocessor),
        out_(out) {
    previous_.startToken();
    before_previous_.startToken();
  }

  void Print(const clang::Token& token) {
    const clang::SourceLocation place = sources_.getExpansionLoc(token.getLocation());
    const Line line(sources_.getFileID(place), sources_.getExpansionLineNumber(place));
    if (line != line_) {
      StartLine(place);
      line_ = line;
    } else if (token.hasLeadingSpace() ||
               concatenation_.AvoidConcat(before_previous_, previous_, token)) {
      out_.passages.back().text += ' ';
    }
    out_.passages.back().text += preprocessor_.getSpelling(token);
    before_previous_ = std::exchange(previous_, token);
  }

  void PrintDirective(clang::SourceLocation place, const std::string& text) {
    StartLine(sources_.getExpansionLoc(place));
    out_.passages.back().text += text;
    line_ = {};
  }

  void FileChanged(clang::SourceLocation place, FileChangeReason reason,
                   clang::SrcMgr::CharacteristicKind, clang::FileID) override {
    const clang::FileID file = sources_.getFileID(place);
    const auto entry = sources_.getFileEntryRefForID(file);
    if (reason != EnterFile || !entry) return;
    llvm::SmallString<128> path = entry->getName();
    if (absl::StartsWith(path.c_str(), kHeaderDirectory)) return;
    sources_.getFileManager().makeAbsolutePath(path);
    out_.included[path.c_str()] = ContentHash(sources_.getBufferData(file).str());
  }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override {
    if (sources_.getFileID(name.getLocation()) == preprocessor_.getPredefinesFileID()) return;
    out_.defined.insert(preprocessor_.getSpelling(name));
  }
  // The name may be a macro of the device's, which the program wants for its own use.
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition&,
                      const clang::MacroDirective*) override {
    if (sources_.getFileID(name.getLocation()) == preprocessor_.getPredefinesFileID()) return;
    const std::string spelling = preprocessor_.getSpelling(name);
    if (!out_.defined.contains(spelling)) PrintDirective(name.getLocation(), "#undef " + spelling);
  }
  void Ifdef(clang::SourceLocation, const clang::Token& name,
             const clang::MacroDefinition& macro) override {
    Tested(name, macro);
  }
  void Ifndef(clang::SourceLocation, const clang::Token& name,
              const clang::MacroDefinition& macro) override {
    Tested(name, macro);
  }
  void Defined(const clang::Token& name, const clang::MacroDefinition& macro,
               clang::SourceRange) override {
    Tested(name, macro);
  }

 private:
  using Line = std::pair<clang::FileID, unsigned>;

  void Tested(const clang::Token& name, const clang::MacroDefinition& macro) {
    if (!macro) out_.tested.insert(preprocessor_.getSpelling(name));
  }

  void StartLine(clang::SourceLocation place) {
    const auto [file, offset] = sources_.getDecomposedLoc(place);
    if (file != std::exchange(file_, file)) {
      out_.passages.emplace_back();
    } else {
      out_.passages.back().text += '\n';
    }
    constexpr size_t kMaxShown = 400;
    const size_t start = offset + 1 - sources_.getColumnNumber(file, offset);
    const llvm::StringRef text = sources_.getBufferData(file).substr(start, kMaxShown);
    const clang::PresumedLoc presumed = sources_.getPresumedLoc(place);
    out_.passages.back().origins.push_back({DisplayName(presumed.getFilename()),
                                            static_cast<int>(presumed.getLine()),
                                            text.split('\n').first.rtrim().str()});
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const clang::TokenConcatenation concatenation_;
  Preprocessed& out_;
  clang::FileID file_;
  Line line_;
  clang::Token previous_;
  clang::Token before_previous_;
};

// Passes pragmas on, with the macros in their arguments expanded.
class PragmaPrinter : public clang::PragmaHandler {
 public:
  PragmaPrinter(std::string prefix, Printer& printer)
      : prefix_(std::move(prefix)), printer_(printer) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& token) override {
    const bool expands =
        token.isNot(clang::tok::eod) && preprocessor.getSpelling(token) != "OPENCL";
    std::string text = prefix_;
    while (token.isNot(clang::tok::eod)) {
      absl::StrAppend(&text, " ", preprocessor.getSpelling(token));
      expands ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
    }
    printer_.PrintDirective(introducer.Loc, text);
  }

 private:
  const std::string prefix_;
  Printer& printer_;
};

class PreprocessAction : public clang::PreprocessorFrontendAction {
 public:
  explicit PreprocessAction(Preprocessed& out) : out_(out) {}

  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    auto owned = std::make_unique<Printer>(preprocessor, out_);
    Printer& printer = *owned;
    preprocessor.addPPCallbacks(std::move(owned));
    // The preprocessor owns its handlers.
    preprocessor.AddPragmaHandler(new PragmaPrinter("#pragma", printer));
    preprocessor.AddPragmaHandler("clang", new PragmaPrinter("#pragma clang", printer));
    preprocessor.EnterMainSourceFile();
    clang::Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      if (!token.isAnnotation()) printer.Print(token);
    }
  }

 private:
  Preprocessed& out_;
};

class ParseAction : public clang::ASTFrontendAction {
 public:
  explicit ParseAction(std::function<void(clang::ASTContext&)> use) : use_(std::move(use)) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    struct Consumer : clang::ASTConsumer {
      void HandleTranslationUnit(clang::ASTContext& context) override { use(context); }
      std::function<void(clang::ASTContext&)> use;
    };
    auto consumer = std::make_unique<Consumer>();
    consumer->use = use_;
    return consumer;
  }

 private:
  const std::function<void(clang::ASTContext&)> use_;
};

void Append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

FlattenReply Flatten(const FlattenRequest& request) {
  FlattenReply reply;
  FlatSource& flat = reply.source;
  flat.parse_arguments = DialectArguments(request.macros, request.address_bits);
  std::set<std::string> doubtful;
  std::set<std::string> shared;  // Passages of headers, which linked units must not repeat.
  for (const Unit& unit : request.units) {
    const BuildOptions options = SplitOptions(unit.options);
    if (&unit == &request.units.front()) flat.build_options = options.compiler;
    std::vector<std::string> arguments = flat.parse_arguments;
    Append(arguments, {"-undef", "-Wundef"});
    Append(arguments, MacroArguments(request.macros));
    Append(arguments, options.preprocessor);
    arguments.emplace_back("-I.");
    std::map<std::string, std::string> files = {{kMainPath, unit.source}};
    for (const auto& [name, text] : unit.headers) files[kHeaderDirectory + name] = text;
    arguments.insert(arguments.begin(), absl::StrCat("-I", kHeaderDirectory));
    // If the directory has gone, any include that needs it fails by itself.
    [[maybe_unused]] const std::error_code gone = llvm::sys::fs::set_current_path(unit.directory);

    Preprocessed result;
    Diagnostics diagnostics;
    Run(std::make_unique<PreprocessAction>(result), arguments, files, diagnostics);
    if (!diagnostics.error.empty()) {
      reply.failure = "Clang cannot preprocess its source: " + diagnostics.error;
    }
    reply.included.merge(result.included);
    result.tested.merge(diagnostics.zeroes);
    for (const std::string& name : result.tested) {
      if (!result.defined.contains(name)) doubtful.insert(name);
    }
    std::set<std::string> headers;
    for (const Passage& passage : result.passages) {
      if (passage.origins.front().file != kMainFile) {
        if (shared.contains(passage.text)) continue;
        headers.insert(passage.text);
      }
      absl::StrAppend(&flat.text, passage.text, "\n");
      flat.origins.insert(flat.origins.end(), passage.origins.begin(), passage.origins.end());
    }
    shared.merge(headers);
  }
  for (const std::string& name : request.macros.undefined) doubtful.erase(name);
  for (const auto& [name, expansion] : request.macros.defined) doubtful.erase(name);
  reply.doubtful.assign(doubtful.begin(), doubtful.end());
  return reply;
}

absl::Status Parse(const FlatSource& source, const std::vector<std::string>& more_arguments,
                   absl::FunctionRef<void(clang::ASTContext&)> use) {
  const std::string header = absl::StrCat(kHeaderDirectory, "opencl-c-base.h");
  std::vector<std::string> arguments = source.parse_arguments;
  Append(arguments, {"-Xclang", "-fdeclare-opencl-builtins", "-include", header});
  Append(arguments, more_arguments);
  Diagnostics diagnostics;
  Run(std::make_unique<ParseAction>([&](clang::ASTContext& context) {
        if (diagnostics.error.empty()) use(context);
      }),
      arguments, {{kMainPath, source.text}, {header, kOpenClHeader}}, diagnostics);
  if (diagnostics.error.empty()) return absl::OkStatus();

  std::string place;
  if (diagnostics.line > 0 && diagnostics.line <= source.origins.size()) {
    const SourceLine& origin = source.origins[diagnostics.line - 1];
    place = absl::StrCat(origin.file, ":", origin.number, ": ");
  }
  return absl::InvalidArgumentError(
      absl::StrCat("Clang cannot parse its source: ", place, diagnostics.error));
}

}  // namespace clsan::kernels
