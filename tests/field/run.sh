#!/usr/bin/env bash
# Starts the field run under Debian's Python, which is the one that has PyOpenCL and OpenCV.
exec /usr/bin/python3 -B "$(dirname "${BASH_SOURCE[0]}")/run.py" "$@"
