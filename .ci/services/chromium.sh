# shellcheck shell=bash
# The browser for the dashboard's tests, which start it themselves.
[[ -x /usr/bin/chromium ]] || apt_install chromium fonts-dejavu-core fonts-liberation
