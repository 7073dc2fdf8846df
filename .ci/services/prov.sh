# shellcheck shell=bash
# An independent reader of W3C PROV, for the tests of provenance.

if ! /usr/bin/python3 -c 'import prov' 2>/dev/null; then
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends python3-prov
fi
