#!/usr/bin/env bash
# Unpacks what it takes to build and run the VM for AArch64 on x86-64: an arm64 JDK, its C library, and qemu.
# FOLDER/ld then links for that system, and FOLDER/java runs that JDK's launcher.
#
# usage: fetch-aarch64.sh VERSION FOLDER
set -euo pipefail
source "$(dirname "$0")/debian.sh"

version=$1 root=$2
home=usr/lib/jvm/java-$version-openjdk-arm64

claim "$root"
unpack arm64 "$root/system" "openjdk-$version-jre-headless" libc6 libc6-dev libgcc-s1 libstdc++6 zlib1g
unpack amd64 "$root/qemu" qemu-user
keep_configuration_inside "$root/system" "$root/system/$home"
ln -sfn usr/lib "$root/system/lib"
ln -sfn libgcc_s.so.1 "$root/system/usr/lib/aarch64-linux-gnu/libgcc_s.so"

cat >"$root/ld" <<'END'
#!/usr/bin/env bash
system=$(dirname "$0")/system
exec "$(rustc --print target-libdir)/../bin/rust-lld" -flavor gnu --sysroot="$system" \
  -L "$system/usr/lib/aarch64-linux-gnu" "${@/#-Wl,/}"
END
cat >"$root/java" <<END
#!/usr/bin/env bash
root=\$(dirname "\$0")
# qemu has fewer real-time signals to give than Linux, and the JDK uses the highest ones.
export QEMU_RTSIG_MAP="32 36 8,60 50 5"
exec "\$root/qemu/usr/bin/qemu-aarch64" -L "\$root/system" "\$root/system/$home/bin/java" "\$@"
END
chmod +x "$root"/{ld,java}
touch "$root/ready"
