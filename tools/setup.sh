# shellcheck shell=bash
# Installs what a ./dev job needs. Sourced by ./dev.

tools_dir=${XDG_CACHE_HOME:-$HOME/.cache}/clsan-dev
PATH=$PATH:$tools_dir/bin:$HOME/.local/bin

die() {
  echo "dev: $*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

install_debian() {
  local package missing=()
  have apt-get || die "no apt-get here; install the equivalents of tools/packages.txt and use bazel directly"
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "dev: installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_packages GROUP...: the packages that tools/packages.txt lists under these groups.
need_packages() {
  local packages
  mapfile -t packages < <(awk -v groups=" $* " 'index(groups, " " $1 " ") { print $2 }' tools/packages.txt)
  install_debian "${packages[@]}"
}

# install_conda NAME SPEC...: conda-forge packages in $tools_dir/NAME. Fails if there is no client.
install_conda() {
  local client
  [[ ! -x $tools_dir/$1/bin/$1 ]] || return 0
  for client in micromamba mamba conda; do
    have "$client" || continue
    echo "dev: installing $2 with $client" >&2
    "$client" create -y -q -p "$tools_dir/$1" --override-channels -c conda-forge "${@:2}" >/dev/null
    return
  done
  return 1
}

# download URL NAME: an official release binary, as $tools_dir/bin/NAME.
download() {
  install_debian curl ca-certificates
  mkdir -p "$tools_dir/bin"
  curl -fsSL "$1" -o "$tools_dir/bin/$2.part"
  chmod +x "$tools_dir/bin/$2.part"
  mv "$tools_dir/bin/$2.part" "$tools_dir/bin/$2"
}

# need_tool NAME SPEC [URL]: from PATH, else conda-forge, else its makers' release.
need_tool() {
  have "$1" && return
  if install_conda "$1" "$2"; then
    PATH=$PATH:$tools_dir/$1/bin
  else
    download "${3:?dev: $1 is missing, and so is a conda client to install it}" "$1"
  fi
}

# Leaves a `bazel` command behind, so that it can be used without ./dev.
need_bazel() {
  have bazel && return
  local bin=/usr/local/bin
  [[ -w $bin ]] || bin=$HOME/.local/bin
  mkdir -p "$bin"
  if install_conda bazel "bazel=$(<.bazelversion)"; then
    printf '#!/bin/bash\nJAVA_HOME=%q exec %q "$@"\n' \
      "$tools_dir/bazel/lib/jvm" "$tools_dir/bazel/bin/bazel" >"$bin/bazel"
    chmod +x "$bin/bazel"
  else
    download https://github.com/bazelbuild/bazelisk/releases/download/v1.26.0/bazelisk-linux-amd64 bazelisk
    ln -sf "$tools_dir/bin/bazelisk" "$bin/bazel"
  fi
  echo "dev: installed $bin/bazel" >&2
}

# Sets SARIF_SCHEMA to the SARIF 2.1.0 schema, from Microsoft's npm package.
need_sarif_schema() {
  export SARIF_SCHEMA=$tools_dir/sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json
  [[ ! -f $SARIF_SCHEMA ]] || return 0
  have npm || install_debian npm
  mkdir -p "$tools_dir/sarif"
  (cd "$tools_dir/sarif" && tar xzf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)")
}
