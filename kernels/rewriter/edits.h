// Changes to the text of a function, described on its syntax tree so that they nest.
#ifndef CLSAN_KERNELS_REWRITER_EDITS_H_
#define CLSAN_KERNELS_REWRITER_EDITS_H_

#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace clang {
class ASTContext;
class SourceRange;
class Stmt;
}  // namespace clang

namespace clsan::kernels {

// The text of the main file.
class SourceText {
 public:
  explicit SourceText(const clang::ASTContext& context);

  // The offsets of the first character and of the one after the last.
  std::pair<size_t, size_t> Range(clang::SourceRange range) const;
  std::string Of(const clang::Stmt* node) const;
  const std::string& all() const { return text_; }

  // Whether some range asked for was not a stretch of the file, being part of a macro's body.
  bool failed() const { return failed_; }

 private:
  const clang::ASTContext& context_;
  const std::string text_;
  std::vector<int> depth_;  // Parentheses open before each offset.
  mutable bool failed_ = false;
};

class Edits {
 public:
  // Literal text, or a node with its own edits applied.
  using Piece = std::variant<std::string, const clang::Stmt*>;

  void Replace(const clang::Stmt* node, std::vector<Piece> pieces);
  // Goes around the node's replacement and earlier wrappings.
  void Wrap(const clang::Stmt* node, const std::string& before, const std::string& after);
  // Goes just within the braces of a compound statement.
  void WrapInside(const clang::Stmt* block, const std::string& before, const std::string& after);

  bool empty() const { return edits_.empty(); }
  std::string Render(const SourceText& source, const clang::Stmt* node) const;

 private:
  struct Edit {
    std::vector<Piece> replacement;
    std::string before, after;
    std::string first, last;
  };

  void FindEdited(const clang::Stmt* parent, std::vector<const clang::Stmt*>& found) const;
  std::string Splice(const SourceText& source, const clang::Stmt* node) const;

  std::map<const clang::Stmt*, Edit> edits_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_EDITS_H_
