#!/usr/bin/env bash
# Unpacks what it takes to build and run the VM for AArch64 on x86-64: an arm64 JDK, its C library, and qemu.
# FOLDER/ld then links for that system, FOLDER/bin/cc compiles C for it, and FOLDER/jdk is a JDK whose programs emulate themselves.
#
# usage: fetch-aarch64.sh VERSION FOLDER
set -euo pipefail
source "$(dirname "$0")/debian.sh"

version=$1 root=$2
home=$root/system/usr/lib/jvm/java-$version-openjdk-arm64

claim "$root"
unpack arm64 "$root/system" "openjdk-$version"-{jre,jdk}-headless libc6 libc6-dev linux-libc-dev libgcc-s1 libstdc++6 zlib1g
unpack amd64 "$root/qemu" qemu-user
micromamba create --quiet --yes --prefix "$root/gcc" --channel conda-forge gcc_impl_linux-aarch64 sysroot_linux-aarch64=2.28
keep_configuration_inside "$root/system" "$home"
ln -sfn usr/lib "$root/system/lib"
ln -sfn libgcc_s.so.1 "$root/system/usr/lib/aarch64-linux-gnu/libgcc_s.so"
ln -sfn "$home" "$root/jdk"
mkdir -p "$root/bin"

# Writes standard input to the script $1, in which $root is this folder.
script() {
  { printf '#!/usr/bin/env bash\nroot=%q\n' "$root"; cat; } >"$1"
  chmod +x "$1"
}

script "$root/ld" <<'END'
exec "$(rustc --print target-libdir)/../bin/rust-lld" -flavor gnu --sysroot="$root/system" \
  -L "$root/system/usr/lib/aarch64-linux-gnu" "${@/#-Wl,/}"
END
script "$root/emulate" <<'END'
# qemu has fewer real-time signals to give than Linux, and the JDK uses the highest ones.
export QEMU_RTSIG_MAP="32 36 8,60 50 5" QEMU_CPU=${QEMU_CPU:-max,sve=off,sme=off,pauth=off}
exec "$root/qemu/usr/bin/qemu-aarch64" -L "$root/system" "$@"
END
script "$root/bin/cc" <<'END'
exec "$root/gcc/bin/aarch64-conda-linux-gnu-gcc" "$@"
END
# qemu does not follow a program into those that it starts, so a script stands in for each.
for program in "$home"/{bin/*,lib/jspawnhelper}; do
  mv "$program" "$program.arm64"
  script "$program" <<<'exec "$root/emulate" "$0.arm64" "$@"'
done
touch "$root/ready"
