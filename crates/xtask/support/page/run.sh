#!/usr/bin/env bash
# Installs Chromium and Playwright where they are missing, and runs check.mjs on the pages in FOLDER.
#
# usage: run.sh FOLDER
set -euo pipefail
here=$(realpath "$(dirname "$0")")
cd "$1"

missing=()
command -v "${CHROMIUM:-chromium}" >/dev/null || missing+=(chromium fonts-dejavu-core)
command -v npm >/dev/null || missing+=(npm)
if [ ${#missing[@]} -gt 0 ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" apt-get -qq install --yes --no-install-recommends "${missing[@]}" >/dev/null
fi
[ -d node_modules/playwright-core ] || npm install --prefix . --no-save --no-audit --no-fund playwright-core@1.64.1

cp "$here/check.mjs" .
node check.mjs "$(command -v "${CHROMIUM:-chromium}")"
