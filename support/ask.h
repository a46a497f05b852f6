// Helpers for OpenCL's clGet*Info queries.
#ifndef CLSAN_SUPPORT_ASK_H_
#define CLSAN_SUPPORT_ASK_H_

#include <CL/cl.h>

#include <string>

namespace clsan {

// A fixed-size answer to a clGet*Info query, or zero.
template <typename T, typename Query, typename... Keys>
T Ask(Query query, Keys... keys) {
  T answer{};
  if (query == nullptr || query(keys..., sizeof answer, &answer, nullptr) != CL_SUCCESS) return {};
  return answer;
}

// The same for an answer that is text.
template <typename Query, typename... Keys>
std::string AskText(Query query, Keys... keys) {
  size_t size = 0;
  if (query == nullptr || query(keys..., 0, nullptr, &size) != CL_SUCCESS || size == 0) return "";
  std::string answer(size, '\0');
  query(keys..., size, answer.data(), nullptr);
  answer.resize(answer.find('\0') == std::string::npos ? size : answer.find('\0'));
  return answer;
}

}  // namespace clsan

#endif  // CLSAN_SUPPORT_ASK_H_
