"""Twenty rounds of image operations on a UMat. Prints a digest of the results."""

import hashlib

import cv2
import numpy


def main() -> None:
    assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
    pixels = numpy.random.default_rng(1).integers(0, 256, (128, 128, 3), dtype=numpy.uint8)
    digest = hashlib.sha256()
    for angle in range(20):
        grey = cv2.cvtColor(cv2.UMat(pixels), cv2.COLOR_BGR2GRAY)
        larger = cv2.resize(cv2.GaussianBlur(grey, (5, 5), 1.2), (160, 160))
        warped = cv2.warpAffine(larger, cv2.getRotationMatrix2D((80, 80), angle, 1), (160, 160))
        digest.update(warped.get().tobytes())
        # Canny's hysteresis follows edges in whatever order its atomics give.
        assert cv2.Canny(warped, 20, 60).get().any()
    print(digest.hexdigest())


if __name__ == "__main__":
    main()
