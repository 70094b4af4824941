#!/usr/bin/env bash
# Runs a command with the Python frameworks that test/frameworks measures. They are installed once, beside the models.
#
#   scripts/with-frameworks.sh npm test -- test/frameworks                   all of them
#   FRAMEWORKS=pydantic-ai scripts/with-frameworks.sh npm test              only those whose names match
set -euo pipefail

python=${XDG_CACHE_HOME:-$HOME/.cache}/chaingrade/frameworks
[ -d "$python" ] || python3 -m venv "$python"
grep -E "${FRAMEWORKS:-.}" "$(dirname "$0")/../test/frameworks/requirements.txt" |
  "$python/bin/pip" install --quiet --disable-pip-version-check --requirement /dev/stdin
CHAINGRADE_TEST_FRAMEWORKS=${FRAMEWORKS:-.} PATH="$python/bin:$PATH" "$@"
