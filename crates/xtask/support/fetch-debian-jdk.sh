#!/usr/bin/env bash
# Unpacks Debian unstable's OpenJDK into a folder.
# That build wants a newer C library than a stable system has, so one is unpacked beside it.
#
# usage: fetch-debian-jdk.sh VERSION FOLDER
set -euo pipefail
source "$(dirname "$0")/debian.sh"

version=$1 root=$2
home=$root/usr/lib/jvm/java-$version-openjdk-amd64
libs=$root/usr/lib/x86_64-linux-gnu
loader=$libs/ld-linux-x86-64.so.2

claim "$root"
unpack amd64 "$root" "openjdk-$version"-{jre-headless,jdk-headless,source} libc6 libgcc-s1 libstdc++6 zlib1g patchelf
keep_configuration_inside "$root" "$home"
[ -e "$home/lib/src.zip" ] || ln -sfn "../../openjdk-$version/lib/src.zip" "$home/lib/src.zip"

patchelf() { "$loader" --library-path "$libs" "$root/usr/bin/patchelf" "$@"; }
for program in "$home"/bin/* "$home"/lib/{jspawnhelper,jexec}; do
  patchelf --set-interpreter "$loader" "$program"
  patchelf --force-rpath --set-rpath "\$ORIGIN:\$ORIGIN/../lib:$libs" "$program"
done
# Loaded first, so that no library with a search path of its own picks up the system's older copy.
for program in "$home"/bin/*; do
  for lib in libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libgcc_s.so.1; do
    patchelf --add-needed "$lib" "$program"
  done
done
"$home/bin/java" -version
touch "$root/ready"
