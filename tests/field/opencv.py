"""Runs one group of OpenCV's operations on UMat, and prints a digest of each result."""

import hashlib
import sys
from collections.abc import Iterator
from typing import Any

import cv2
import numpy

Results = Iterator[Any]

RANDOM = numpy.random.default_rng(1)
NOISE = RANDOM.integers(0, 256, (128, 128, 3), dtype=numpy.uint8)
# Blocks, so that there are corners to find, in a size that does not fill the last work-groups.
BLOCKS = numpy.kron(NOISE[:15, :19], numpy.ones((10, 10, 1), numpy.uint8))
COLOUR = cv2.UMat(BLOCKS)
GREY = cv2.UMat(BLOCKS[:, :, 0].copy())
MOVED = cv2.UMat(numpy.roll(BLOCKS[:, :, 0], 2, axis=1))
REAL = cv2.UMat(RANDOM.random((64, 64), dtype=numpy.float32) + 1)


def rounds() -> Results:
    for angle in range(20):
        grey = cv2.cvtColor(cv2.UMat(NOISE), cv2.COLOR_BGR2GRAY)
        larger = cv2.resize(cv2.GaussianBlur(grey, (5, 5), 1.2), (160, 160))
        warped = cv2.warpAffine(larger, cv2.getRotationMatrix2D((80, 80), angle, 1), (160, 160))
        yield warped
        # Canny's hysteresis follows edges in whatever order its atomics give.
        yield cv2.Canny(warped, 20, 60).get().any()


def arithmetic() -> Results:
    for binary in cv2.add, cv2.absdiff, cv2.multiply, cv2.bitwise_xor, cv2.max:
        yield binary(GREY, MOVED)
    for unary in cv2.exp, cv2.sqrt, cv2.transpose, cv2.dft, cv2.convertScaleAbs:
        yield unary(REAL)
    yield cv2.addWeighted(GREY, 0.3, MOVED, 0.7, 1)
    yield cv2.compare(GREY, MOVED, cv2.CMP_GT)
    yield cv2.inRange(COLOUR, (10, 10, 10), (200, 200, 200))
    yield cv2.LUT(GREY, cv2.UMat(NOISE[:2, :, 0].reshape(1, 256).copy()))
    yield cv2.gemm(REAL, REAL, 1, REAL, 1)
    yield cv2.cartToPolar(REAL, REAL)
    yield cv2.merge(cv2.split(COLOUR)[::-1])


def reductions() -> Results:
    for reduction in cv2.sumElems, cv2.countNonZero, cv2.minMaxLoc, cv2.meanStdDev, cv2.norm:
        yield reduction(GREY)
    for axis in 0, 1:
        yield cv2.reduce(REAL, axis, cv2.REDUCE_SUM)
    yield cv2.integral(GREY)
    yield cv2.equalizeHist(GREY)
    yield cv2.createCLAHE().apply(GREY)
    yield cv2.moments(GREY)["m11"]
    yield cv2.normalize(REAL, None)


def colours() -> Results:
    for space in "HSV", "Lab", "Luv", "XYZ", "YCrCb", "YUV_I420", "BGRA":
        yield cv2.cvtColor(COLOUR, getattr(cv2, f"COLOR_BGR2{space}"))
    yield cv2.cvtColor(GREY, cv2.COLOR_YUV2BGR_NV12)
    yield cv2.threshold(GREY, 100, 255, cv2.THRESH_BINARY)


def filters() -> Results:
    yield cv2.blur(GREY, (7, 7))
    yield cv2.GaussianBlur(COLOUR, (9, 9), 2)
    yield cv2.bilateralFilter(GREY, 5, 30, 3)
    yield cv2.Sobel(GREY, cv2.CV_32F, 1, 0)
    yield cv2.Laplacian(GREY, cv2.CV_16S, ksize=5)
    yield cv2.filter2D(GREY, -1, numpy.eye(5, dtype=numpy.float32) / 5)
    for size in 3, 5:
        yield cv2.medianBlur(GREY, size)
    yield cv2.morphologyEx(GREY, cv2.MORPH_GRADIENT, numpy.ones((5, 5), numpy.uint8))


def denoising() -> Results:
    yield cv2.fastNlMeansDenoising(GREY, None, 10, 3, 7)


def geometry() -> Results:
    for method in cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_AREA:
        yield cv2.resize(COLOUR, (70, 50), interpolation=method)
    tilt = numpy.array([[1, 0.1, 0], [0, 1, 3], [0.001, 0, 1]])
    yield cv2.warpPerspective(GREY, tilt, (100, 90), flags=cv2.INTER_CUBIC)
    yield cv2.remap(GREY, REAL, REAL, cv2.INTER_LINEAR)
    yield cv2.pyrUp(cv2.pyrDown(GREY))
    yield cv2.flip(COLOUR, -1)
    yield cv2.copyMakeBorder(GREY, 3, 3, 5, 5, cv2.BORDER_REFLECT)


def features() -> Results:
    yield cv2.cornerHarris(GREY, 3, 3, 0.04)
    yield cv2.matchTemplate(GREY, cv2.UMat(BLOCKS[:12, :12, 0].copy()), cv2.TM_CCOEFF_NORMED)
    yield [match.trainIdx for match in cv2.BFMatcher().match(REAL, cv2.transpose(REAL))]
    # These append with atomics, so their results are not in the same order each time.
    yield cv2.goodFeaturesToTrack(GREY, 20, 0.01, 5).get().shape
    yield any(cv2.FastFeatureDetector_create().detect(cv2.GaussianBlur(GREY, (5, 5), 1)))


def lines() -> Results:
    yield cv2.HoughLines(cv2.compare(GREY, MOVED, cv2.CMP_GT), 1, 0.1, 60).get().shape


def video() -> Results:
    yield cv2.calcOpticalFlowFarneback(GREY, MOVED, None, 0.5, 1, 9, 1, 5, 1.1, 0)
    yield cv2.StereoBM_create(16, 9).compute(MOVED, GREY)
    background = cv2.createBackgroundSubtractorMOG2()
    for frame in GREY, MOVED:
        yield background.apply(frame)
    yield cv2.accumulateWeighted(REAL, cv2.sqrt(REAL), 0.5)


def digest(result: Any) -> str:
    if isinstance(result, cv2.UMat):
        return hashlib.sha256(result.get().tobytes()).hexdigest()
    return " ".join(map(digest, result)) if isinstance(result, tuple) else str(result)


def main() -> None:
    assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
    for result in globals()[sys.argv[1]]():
        print(digest(result))


if __name__ == "__main__":
    main()
