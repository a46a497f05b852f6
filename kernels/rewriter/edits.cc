#include "kernels/rewriter/edits.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Stmt.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

namespace clsan::kernels {

SourceText::SourceText(const clang::ASTContext& context)
    : context_(context),
      text_(context.getSourceManager().getBufferData(context.getSourceManager().getMainFileID())) {
  const clang::SourceManager& sources = context.getSourceManager();
  const clang::FileID file = sources.getMainFileID();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, context.getLangOpts());
  int depth = 0;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    depth_.resize(sources.getFileOffset(token.getLocation()) + 1, depth);
    depth += token.is(clang::tok::l_paren) - token.is(clang::tok::r_paren);
  }
  depth_.resize(text_.size() + 1, depth);
}

std::pair<size_t, size_t> SourceText::Range(clang::SourceRange range) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::CharSourceRange characters = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(range), sources, context_.getLangOpts());
  if (characters.isInvalid() || !sources.isWrittenInMainFile(characters.getBegin())) {
    failed_ = true;
    return {0, 0};
  }
  const size_t begin = sources.getFileOffset(characters.getBegin());
  size_t end = sources.getFileOffset(characters.getEnd());
  // Clang leaves the last parenthesis out of the range of a splat, such as (float4)(x).
  while (end < text_.size() && depth_[end] > depth_[begin]) ++end;
  return {begin, end};
}

std::string SourceText::Of(const clang::Stmt* node) const {
  const auto [begin, end] = Range(node->getSourceRange());
  return text_.substr(begin, end - begin);
}

void Edits::Replace(const clang::Stmt* node, std::vector<Piece> pieces) {
  edits_[node].replacement = std::move(pieces);
}

void Edits::Wrap(const clang::Stmt* node, const std::string& before, const std::string& after) {
  Edit& edit = edits_[node];
  edit.before.insert(0, before);
  edit.after += after;
}

void Edits::WrapInside(const clang::Stmt* block, const std::string& before,
                       const std::string& after) {
  Edit& edit = edits_[block];
  edit.first.insert(0, before);
  edit.last += after;
}

std::string Edits::Render(const SourceText& source, const clang::Stmt* node) const {
  const auto it = edits_.find(node);
  if (it == edits_.end()) return Splice(source, node);
  const Edit& edit = it->second;
  std::string text = edit.replacement.empty() ? Splice(source, node) : "";
  for (const Piece& piece : edit.replacement) {
    const auto* literal = std::get_if<std::string>(&piece);
    text += literal != nullptr ? *literal : Render(source, std::get<const clang::Stmt*>(piece));
  }
  if (text.size() >= 2) {
    text.insert(text.size() - 1, edit.last);
    text.insert(1, edit.first);
  }
  // The space parts it from a keyword, as in return*p.
  return " " + edit.before + text + edit.after;
}

void Edits::FindEdited(const clang::Stmt* parent, std::vector<const clang::Stmt*>& found) const {
  for (const clang::Stmt* child : parent->children()) {
    if (edits_.contains(child)) {
      found.push_back(child);
    } else if (child != nullptr) {
      FindEdited(child, found);
    }
  }
}

std::string Edits::Splice(const SourceText& source, const clang::Stmt* node) const {
  std::vector<const clang::Stmt*> edited;
  FindEdited(node, edited);
  std::map<std::pair<size_t, size_t>, const clang::Stmt*> in_order;
  for (const clang::Stmt* child : edited) in_order[source.Range(child->getSourceRange())] = child;

  auto [at, end] = source.Range(node->getSourceRange());
  std::string text;
  for (const auto& [range, child] : in_order) {
    if (range.first < at || range.second > end) continue;
    text.append(source.all(), at, range.first - at);
    text += Render(source, child);
    at = range.second;
  }
  return text.append(source.all(), at, end - at);
}

}  // namespace clsan::kernels
