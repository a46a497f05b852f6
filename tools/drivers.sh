# shellcheck shell=bash
# Installs OpenCL drivers beside the system's, and selects one. Sourced by ./dev, after setup.sh.

# use_conda_driver NAME SPEC...: a driver from conda-forge, under that channel's ocl-icd 2.3.4.
use_conda_driver() {
  local prefix=${tools_dir:?}/$1 library
  [[ -d $prefix/etc/OpenCL/vendors ]] || install_conda "$@" ocl-icd=2.3.4 || die "$1 needs a conda client"
  export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
  # Only these go before the system's libraries: the driver needs newer ones than a program brings.
  mkdir -p "$prefix/first"
  for library in libOpenCL.so.1 libstdc++.so.6 libgcc_s.so.1 libtbb.so.12; do
    [[ ! -e $prefix/lib/$library ]] || ln -sf "$prefix/lib/$library" "$prefix/first/"
  done
  export LD_LIBRARY_PATH=$prefix/first${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Unpacked, not installed: installing it would add platforms for every program on the machine.
use_rusticl() {
  local prefix=$tools_dir/rusticl
  if [[ ! -d $prefix/vendors ]]; then
    install_debian libclc-15 libllvmspirvlib15 libclang-common-15-dev libdrm-amdgpu1 libdrm-nouveau2 libdrm-radeon1
    mkdir -p "$prefix"
    (cd "$prefix" && apt-get download -qq mesa-opencl-icd && dpkg -x mesa-opencl-icd_*.deb .)
    mkdir "$prefix/vendors"
    echo "$prefix"/usr/lib/*/libRusticlOpenCL.so.1 >"$prefix/vendors/rusticl.icd"
  fi
  export OCL_ICD_VENDORS=$prefix/vendors RUSTICL_ENABLE=llvmpipe
}

use_driver() {
  case $1 in
    system) ;;
    pocl7) use_conda_driver pocl7 pocl-cpu=7.1 ;;
    intel) use_conda_driver intel intel-opencl-rt ;;
    rusticl) use_rusticl ;;
    *) die "no driver is named '$1'; there are system, pocl7, intel and rusticl" ;;
  esac
}
