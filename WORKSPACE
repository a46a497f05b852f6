workspace(name = "clsan")

# Everything comes from system packages (see tools/packages.txt), so a build downloads nothing.
local_repository(
    name = "rules_cc",
    path = "/usr/share/bazel/rules/cc",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)

local_repository(
    name = "rules_python",
    path = "third_party/rules_python",
)

load("//third_party:clang.bzl", "clang_repository")

clang_repository(name = "clang")
