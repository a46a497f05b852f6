"""Builds text files into programs."""

def embed(name, src, symbol):
    """Writes NAME.cc, which defines `extern "C" const char SYMBOL[]` as the text of a file.

    Args:
      name: the target, and the stem of its output.
      src: the file.
      symbol: the name of the array.
    """
    native.genrule(
        name = name,
        srcs = [src],
        outs = [name + ".cc"],
        cmd = """(printf 'extern "C" const char %s[] = R"clsan('; cat $<; echo ')clsan";') >$@""" % symbol,
    )
