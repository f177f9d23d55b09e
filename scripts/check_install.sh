#!/usr/bin/env bash
# Install fraudlab into a new environment outside the checkout, and use it there.
#
#   scripts/check_install.sh                   # a wheel built now, on the libraries in .venv
#   scripts/check_install.sh git+file://$PWD   # anything that pip installs, with its own libraries
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT

if [ $# -eq 0 ]; then
  python=$checkout/.venv/bin/python
  purelib='import sysconfig; print(sysconfig.get_path("purelib"))'
  "$python" -m pip wheel --quiet --no-deps --wheel-dir "$work_directory" "$checkout"
  "$python" -m venv --without-pip "$work_directory/venv"
  "$python" -m pip --python "$work_directory/venv/bin/python" install --quiet --no-deps "$work_directory"/*.whl
  # Python ignores the .pth files of a directory that a .pth file adds, which excludes the checkout.
  "$python" -c "$purelib" >"$("$work_directory/venv/bin/python" -c "$purelib")/libraries.pth"
else
  "${PYTHON:-python3}" -m venv "$work_directory/venv"
  "$work_directory/venv/bin/pip" install --quiet --no-compile -c "$checkout/constraints.txt" "$1"
fi

cd "$work_directory"
export PATH=$work_directory/venv/bin:$PATH
unset PYTHONPATH PYTHONDONTWRITEBYTECODE MLFLOW_TRACKING_URI
python -c 'import fraudlab, sys; assert fraudlab.__file__.startswith(sys.prefix), fraudlab.__file__'

fraudlab run -m experiment=smoke
sweep_directory=$(echo outputs/synthetic-uq,sampling-*)
test "$(grep -c ',finished,' "$sweep_directory/summary.csv")" = 9

python -c 'from fraudlab.data.synthetic import generate_claims; generate_claims(300)[0].to_csv("new.csv", index=False)'
fraudlab score "$sweep_directory/uq=emcd,sampling=smote" new.csv -o scored.csv
test "$(wc -l <scored.csv)" = 301

rm "$sweep_directory/report.html"
fraudlab report "$sweep_directory"
test -s "$sweep_directory/report.html"

# Write the code block that follows "Save as `PATH`" in the guide to PATH.
save_guide_file() {
  mkdir -p "$(dirname "$1")"
  awk -v marker="Save as \`$1\`" '
    index($0, marker) { is_found = 1 }
    is_found && /^```/ { if (++fence_count == 2) exit; next }
    fence_count == 1
  ' "$checkout/docs/guides/add-a-method.md" >"$1"
  test -s "$1"
}
save_guide_file mine/snapshots.py
save_guide_file mine/uq/snapshots.yaml
fraudlab run --config-dir mine uq=snapshots model.epochs=5 uq.last=3 mlflow.enabled=false report=false
echo "The installed package works."
