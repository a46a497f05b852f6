# Runs a CMake project's tests under clsan, on the CPU. Set the repository variable
# CLSAN_REPOSITORY to the git URL that you get clsan from.
name: clsan
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  clsan:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - name: Install the tools, and PoCL as the device
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates cmake git make pocl-opencl-icd
      - uses: actions/checkout@v4
      - name: Install clsan
        env:
          CLSAN_REPOSITORY: ${{ vars.CLSAN_REPOSITORY }}
        run: |
          git clone --depth 1 "$CLSAN_REPOSITORY" /opt/clsan-source
          /opt/clsan-source/dev install /usr/local
      - name: Build
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
          cmake --build build
      - name: Test under clsan
        run: |
          clsan run --timeout 1800 --sarif clsan.sarif --html clsan.html -- ctest --test-dir build
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: clsan.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: clsan-report
          path: clsan.html
