# A real Gitea from conda-forge, on SQLite. It refuses to run as root, so it is installed where `nobody` can read it.
gitea_env="${GITEA_ENV:-$CI_TMP/gitea-env}"
[[ -x "$gitea_env/bin/gitea" ]] || micromamba create --yes --quiet --prefix "$gitea_env" --channel conda-forge gitea=1.25.5

gitea_dir="$CI_TMP/gitea"
gitea_port="$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => (console.log(`${s.address().port}`), s.close()))')"
export OUTLIVE_TEST_GITEA_URL="http://127.0.0.1:$gitea_port"
mkdir "$gitea_dir"
cat >"$gitea_dir/app.ini" <<INI
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $gitea_port
ROOT_URL = $OUTLIVE_TEST_GITEA_URL/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
INI

gitea=(env -C "$gitea_dir" HOME="$gitea_dir" USER=gitea PATH="$gitea_env/bin:$PATH" GITEA_WORK_DIR="$gitea_dir" gitea -c "$gitea_dir/app.ini")
if ((EUID == 0)); then
  chown -R nobody "$gitea_dir"
  gitea=(setpriv --reuid=nobody --regid=nogroup --clear-groups "${gitea[@]}")
fi
"${gitea[@]}" migrate >/dev/null
"${gitea[@]}" admin user create --username bot --email bot@example.test --random-password --must-change-password=false >/dev/null
OUTLIVE_TEST_GITEA_TOKEN="$("${gitea[@]}" admin user generate-access-token --username bot --scopes all --raw | tail -1)"
export OUTLIVE_TEST_GITEA_TOKEN

"${gitea[@]}" web >"$gitea_dir/log.txt" 2>&1 &
on_exit wait $!
on_exit kill $!
curl --silent --fail --noproxy '*' --retry 120 --retry-delay 1 --retry-all-errors --output /dev/null "$OUTLIVE_TEST_GITEA_URL/api/healthz" ||
  { cat "$gitea_dir/log.txt" && false; }
