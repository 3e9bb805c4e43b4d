# Sourced by the scripts that unpack packages of Debian unstable. They need no root rights and install nothing.

# Holds the folder $1 for this script, and ends the script if an earlier run has filled it.
claim() {
  mkdir -p "$1"
  exec 9>"$1/lock"
  flock 9
  if [ -e "$1/ready" ]; then exit; fi
}

# usage: unpack ARCHITECTURE FOLDER PACKAGE...
unpack() (
  architecture=$1 folder=$2
  shift 2
  mirror=$(apt-get update --print-uris | sed -n "s|^'\(.*/debian\)/dists/.*|\1|p" | sed -n 1p)
  [ -n "$mirror" ] || { echo "apt knows no Debian mirror" >&2; exit 1; }

  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work"/{lists/partial,cache/archives/partial,none} "$folder"
  touch "$work/status"
  echo "deb [arch=$architecture signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$work/sources.list"
  apt=(apt-get -qq -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts="$work/none"
    -o Dir::State::lists="$work/lists" -o Dir::State::status="$work/status" -o Dir::Cache="$work/cache"
    -o APT::Architecture="$architecture" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" download "$@")
  for deb in "$work"/*.deb; do dpkg-deb -x "$deb" "$folder"; done
)

# usage: keep_configuration_inside FOLDER JAVA_HOME
keep_configuration_inside() {
  find "$2" -lname "/etc/java-*-openjdk/*" | while read -r link; do
    ln -sfn "$1$(readlink "$link")" "$link"
  done
}
