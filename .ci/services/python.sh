# shellcheck shell=bash
# For the Python client's tests.
command -v python3 >/dev/null || apt_install python3
