"""The programs of the field run, by set."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLBLAST = Path("/usr/bin")
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
PYOPENCL = Path("/usr/share/doc/python-pyopencl-doc/examples")


@dataclass(frozen=True)
class Program:
    name: str  # Up to its first "_", the project that it is counted under.
    results: str  # A regular expression that picks the results out of its output.
    command: list[str]
    warm: bool = True  # Whether to check it again once the caches are full.


def clblast_test(routine: str) -> Program:
    return Program(f"clblast_{routine}", r"\d+ test\(s\) \w+", [f"clblast_test_{routine}", "-q"])


def piglit_test(name: str, binary: str, *arguments: Path) -> Program:
    command = [PIGLIT / "bin" / binary, *arguments]
    return Program(f"piglit_{name}", "PIGLIT: .*", [str(word) for word in command])


def python_script(name: str, results: str, script: Path, *arguments: str) -> Program:
    return Program(name, results, [sys.executable, "-B", str(script), *arguments])


def pyopencl_tests(name: str, tests: list[str], *options: str) -> Program:
    pytest = [sys.executable, "-B", "-m", "pytest", "-v", "-p", "no:cacheprovider", *options]
    results = r"\b(?:PASSED|FAILED|SKIPPED|ERROR|XFAIL|XPASS)\b"
    return Program(f"pyopencl_{name}", results, pytest + [str(PYOPENCL / test) for test in tests])


def clfft_transform(name: str, options: str) -> Program:
    return Program(f"clfft_{name}", "PASS|FAIL", ["clFFT-client", *options.split()])


def ffmpeg_graph(name: str, graph: str, pixels: str = "yuv420p") -> Program:
    command = f"""ffmpeg -nostdin -v error -init_hw_device opencl=d:0.0 -filter_hw_device d
        -f lavfi -i testsrc2=s=128x96:r=10:d=2
        -filter_complex format={pixels},hwupload,{graph},hwdownload,format={pixels} -f md5 -"""
    return Program(f"ffmpeg_{name}", "MD5=.*", command.split())


def quick() -> Iterator[Program]:
    yield clblast_test("xaxpy")
    yield pyopencl_tests("copies", ["test_enqueue_copy.py"])
    yield python_script("pyopencl_svm", "done", PYOPENCL / "svm.py")


def programs() -> Iterator[Program]:
    yield from quick()
    yield Program("clpeak", "Kernel launch latency", ["clpeak", "--kernel-latency"])
    yield clblast_test("xdot")
    tuner = ["clblast_tuner_xdot", "-n", "16384", "-runs", "2"]
    yield Program("clblast_tuner", "Found best result", tuner)
    yield pyopencl_tests("api", ["test_wrapper.py"])
    files = ["test_array.py", "test_algorithm.py", "test_clmath.py"]
    yield pyopencl_tests("ordering", files, "-k", "outoforder or event_management")
    yield python_script("pyopencl_array_svm", ".+", PYOPENCL / "demo_array_svm.py")
    yield clfft_transform("profiled", "-x 1024 -p 20")
    for name in "custom-buffer-flags", "custom-use-sub-buffer-in-kernel":
        yield piglit_test(name, f"cl-{name}")
    source = PIGLIT / "tests/cl/program/execute/calls-struct.cl"
    yield piglit_test("execute-calls-struct", "cl-program-tester", source)
    yield python_script("opencv_rounds", ".+", HERE / "opencv.py", "rounds")
    yield ffmpeg_graph("chain", "avgblur_opencl=3,unsharp_opencl,sobel_opencl")
    hashcat = """hashcat -m 0 -a 3 -D 1,2 -O --backend-ignore-cuda --potfile-disable --quiet
        900150983cd24fb0d6963f7d28e17f72 ?l?l?l"""
    yield Program("hashcat", ":abc", hashcat.split())


def piglit() -> Iterator[Program]:
    for binary in sorted(PIGLIT.glob("bin/cl-*")):
        if binary.name != "cl-program-tester":
            yield piglit_test(binary.name.removeprefix("cl-"), binary.name)
    for kind, folder in (
        ("build", "tests/cl/program/build"),
        ("execute", "tests/cl/program/execute"),
        ("generated", "generated_tests/cl"),
    ):
        for source in sorted((PIGLIT / folder).rglob("*")):
            if source.suffix in (".cl", ".program_test"):
                name = f"{kind}-{source.stem.removesuffix('.generated')}"
                yield replace(piglit_test(name, "cl-program-tester", source), warm=False)


def clblast() -> Iterator[Program]:
    for binary in sorted(CLBLAST.glob("clblast_test_x*")):
        yield replace(clblast_test(binary.name.removeprefix("clblast_test_")), warm=False)


def pyopencl() -> Iterator[Program]:
    for file in sorted(PYOPENCL.glob("test_*.py")):
        for test in re.findall(r"^def test_(\w+)", file.read_text(), re.MULTILINE):
            name = f"{file.stem.removeprefix('test_')}-{test}"
            yield pyopencl_tests(name, [f"{file.name}::test_{test}"])


def clfft() -> Iterator[Program]:
    for name, options in {
        "radix2": "-x 4096 -b 3",
        "radix3-5-7": "-x 315 -o",
        "radix11-13": "-x 143 --inv",
        "double": "-x 1000 --double -o",
        "planar": "-x 512 --inLayout 2 --outLayout 2",
        "real": "-x 256 -o --inLayout 5 --outLayout 3",
        "to-real": "-x 256 -o --inv --inLayout 3 --outLayout 5",
        "long": "-x 65536",
        "long-mixed": "-x 10000 -o",
        "square": "-x 128 -y 128",
        "oblong": "-x 60 -y 100 -o",
        "real-2d": "-x 64 -y 48 -o --inLayout 5 --outLayout 3",
        "cube": "-x 16 -y 16 -z 16",
    }.items():
        yield clfft_transform(name, options)


def ffmpeg() -> Iterator[Program]:
    plain = "avgblur boxblur convolution dilation erosion prewitt roberts sobel unsharp"
    for name in plain.split():
        yield ffmpeg_graph(name, f"{name}_opencl")
    yield ffmpeg_graph("colorkey", "colorkey_opencl=red:0.3:0.1", "rgba")
    yield ffmpeg_graph("deshake", "deshake_opencl")
    yield ffmpeg_graph("nlmeans", "nlmeans_opencl=p=3:r=5")
    yield ffmpeg_graph("overlay", "split,overlay_opencl=8:8")
    yield ffmpeg_graph("pad", "pad_opencl=160:128:8:8")
    yield ffmpeg_graph("transpose", "transpose_opencl")
    yield ffmpeg_graph("xfade", "split,xfade_opencl=wipeleft:duration=5")
    hdr = "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
    yield ffmpeg_graph("tonemap", f"{hdr},tonemap_opencl=hable:format=p010", "p010")


def opencv() -> Iterator[Program]:
    groups = "arithmetic reductions colours filters denoising geometry features lines video"
    for group in groups.split():
        yield python_script(f"opencv_{group}", ".+", HERE / "opencv.py", group)


SETS: dict[str, Callable[[], Iterator[Program]]] = {
    each.__name__: each
    for each in (quick, programs, piglit, clblast, pyopencl, clfft, ffmpeg, opencv)
}
