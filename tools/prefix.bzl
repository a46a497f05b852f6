"""Lays out the files that clsan installs."""

# Lets installed files find the libraries bundled in PREFIX/lib/clsan. An RPATH, unlike a RUNPATH,
# also serves those libraries' own dependencies. The libraries that are not used are not loaded.
RELOCATABLE_LINKOPTS = ["-Wl,--disable-new-dtags,-rpath,$$ORIGIN/../lib/clsan,--as-needed"]

# For a program that starts with every run. Abseil is 35 shared libraries, which take longer to load
# than all the rest of its start.
QUICK_START_LINKOPTS = RELOCATABLE_LINKOPTS + ["-Wl,--start-group"] + [
    "-l:libabsl_%s.a" % library
    for library in """
        bad_optional_access bad_variant_access base city cord cord_internal cordz_functions
        cordz_handle cordz_info debugging_internal demangle_internal exponential_biased
        graphcycles_internal hash int128 low_level_hash malloc_internal raw_hash_set
        raw_logging_internal spinlock_wait stacktrace status statusor str_format_internal strerror
        strings strings_internal symbolize synchronization throw_delegate time time_zone
    """.replace("\n", " ").split(" ")
    if library
] + [
    "-l:libstdc++.a",
    "-Wl,--end-group,--exclude-libs=ALL",
]

# For a library that an ICD loader opens. It exports what its package's exports.lds lists, and stays
# in memory: a loader closes a driver that has no platform.
LOADER_PLUGIN_LINKOPTS = RELOCATABLE_LINKOPTS + [
    "-Wl,--version-script=$(location exports.lds)",
    "-Wl,-z,nodelete,-z,defs",
]

def prefix(name, files, **kwargs):
    """Copies built files to their places under a PREFIX.

    Args:
      name: the filegroup of all the copies.
      files: the label of the file for each path under PREFIX.
      **kwargs: passed to the filegroup.
    """
    for path, label in files.items():
        native.genrule(
            name = "copy_" + path.replace("/", "_"),
            srcs = [label],
            outs = [path],
            cmd = "cp $< $@",
        )
    native.filegroup(name = name, srcs = files.keys(), **kwargs)
