# shellcheck shell=bash
# A PostgreSQL cluster of this run's own, and the programs with which tests start theirs.

postgres_bin() { printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1 | sed 's|/initdb$||'; }

# PostgreSQL refuses to run as root.
as_postgres() (
  cd /
  if ((EUID == 0)); then PATH="$PATH:/usr/sbin:/sbin" runuser -u postgres -- "$@"; else "$@"; fi
)

if [[ -z $(postgres_bin) || ! -x /usr/sbin/pgbouncer ]]; then apt_install postgresql pgbouncer; fi

postgres_dir="$CI_TMP/postgres"
postgres_port="$(node -e "
  const server = require('node:net').createServer().listen(0, '127.0.0.1', () => {
    console.log(String(server.address().port));
    server.close();
  });")"
mkdir "$postgres_dir"
if ((EUID == 0)); then chown postgres "$postgres_dir"; fi

as_postgres "$(postgres_bin)/initdb" --pgdata "$postgres_dir/data" --username postgres --auth trust \
  --encoding UTF8 --no-locale --no-sync >/dev/null
on_exit as_postgres "$(postgres_bin)/pg_ctl" stop --pgdata "$postgres_dir/data" --mode immediate --silent
# No test loses power, and dropping a database waits for a checkpoint.
as_postgres "$(postgres_bin)/pg_ctl" start --pgdata "$postgres_dir/data" --log "$postgres_dir/log" --wait --silent \
  --options "-h 127.0.0.1 -p $postgres_port -c unix_socket_directories= -c max_connections=400 -c fsync=off"

export OUTLIVE_TEST_POSTGRES="postgres://postgres@127.0.0.1:$postgres_port/postgres"
