#!/usr/bin/env bash
# Unpacks Debian unstable's OpenJDK into a folder. It needs no root rights and installs nothing.
# That build wants a newer C library than a stable system has, so one is unpacked beside it.
#
# usage: fetch-debian-jdk.sh VERSION FOLDER
set -euo pipefail

version=$1 root=$2
home=$root/usr/lib/jvm/java-$version-openjdk-amd64
libs=$root/usr/lib/x86_64-linux-gnu
loader=$libs/ld-linux-x86-64.so.2

mkdir -p "$root"
exec 9>"$root/lock"
flock 9
[ -e "$root/ready" ] && exit

mirror=$(apt-get update --print-uris | sed -n "s|^'\(.*/debian\)/dists/.*|\1|p" | sed -n 1p)
[ -n "$mirror" ] || { echo "apt knows no Debian mirror" >&2; exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,cache/archives/partial,none}
touch "$work/status"
echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$work/sources.list"
apt=(apt-get -qq -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts="$work/none"
  -o Dir::State::lists="$work/lists" -o Dir::State::status="$work/status" -o Dir::Cache="$work/cache"
  -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
(cd "$work" && "${apt[@]}" download "openjdk-$version"-{jre-headless,jdk-headless,source} \
  libc6 libgcc-s1 libstdc++6 zlib1g patchelf)
for deb in "$work"/*.deb; do dpkg-deb -x "$deb" "$root"; done

find "$home" -lname "/etc/java-$version-openjdk/*" | while read -r link; do
  ln -sfn "$root$(readlink "$link")" "$link"
done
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
