// Lists a directory. std::filesystem's iterators end the process if an allocation fails.
#ifndef CLSAN_SUPPORT_DIRECTORY_H_
#define CLSAN_SUPPORT_DIRECTORY_H_

#include <dirent.h>

#include <memory>
#include <string>
#include <vector>

namespace clsan {

// Includes "." and "..". Empty if it cannot be read.
inline std::vector<std::string> NamesIn(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  while (const dirent* entry = directory ? readdir(directory.get()) : nullptr)
    names.emplace_back(entry->d_name);
  return names;
}

}  // namespace clsan

#endif  // CLSAN_SUPPORT_DIRECTORY_H_
