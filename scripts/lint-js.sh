#!/usr/bin/env bash
# Checks the format of the JavaScript, CSS and HTML, lints the JavaScript, and checks the page's types.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

files() { git ls-files --cached --others --exclude-standard "$@"; }

scripts/install-npm.sh
export PATH=$build/node_modules/.bin:$PATH NODE_PATH=$build/node_modules
files '*.js' '*.css' '*.html' | xargs prettier --check --log-level warn
files '*.js' | xargs eslint --max-warnings 0
files 'userspace/*.js' | xargs --no-run-if-empty tsc --allowJs --checkJs --noEmit --strict --target es2022 \
  --lib es2022,dom,dom.iterable --skipLibCheck
