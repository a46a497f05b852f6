"""Lays out the files that clsan installs."""

# Lets installed files find the libraries bundled in PREFIX/lib/clsan. An RPATH, unlike a RUNPATH,
# also serves those libraries' own dependencies.
RELOCATABLE_LINKOPTS = ["-Wl,--disable-new-dtags,-rpath,$$ORIGIN/../lib/clsan"]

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
