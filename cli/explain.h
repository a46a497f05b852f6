// `clsan explain`: what a rule means.
#ifndef CLSAN_CLI_EXPLAIN_H_
#define CLSAN_CLI_EXPLAIN_H_

#include <string>

namespace clsan {

// Prints the rule's description, or lists all rules if `name` is empty. Returns the exit status.
int Explain(const std::string& name);

}  // namespace clsan

#endif  // CLSAN_CLI_EXPLAIN_H_
