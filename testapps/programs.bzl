"""Builds a folder of test programs."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def test_programs(name):
    """One program for each C file of the package, built as users build theirs for debugging.

    Args:
      name: the filegroup of the programs and their sources.
    """
    sources = native.glob(["*.c"])
    programs = [source.removesuffix(".c") for source in sources]
    for program in programs:
        cc_binary(
            name = program,
            srcs = [program + ".c"] + native.glob(["*.h"], allow_empty = True),
            copts = ["-g", "-O0", "-U_FORTIFY_SOURCE"],
            linkopts = ["-pthread", "-lm"],
            deps = ["//testapps:case"],
        )
    native.filegroup(name = name, srcs = sources + programs, visibility = ["//visibility:public"])
