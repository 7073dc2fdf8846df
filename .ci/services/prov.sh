# shellcheck shell=bash
# An independent reader of W3C PROV, for the tests of provenance.
/usr/bin/python3 -c 'import prov' 2>/dev/null || apt_install python3-prov
