# shellcheck shell=bash
# The ClickHouse engine as a library, which opens no port. Debian's server is too old for ClickStack's Map columns.
npm install --prefix test/clickhouse --include=dev --ignore-scripts --no-package-lock
