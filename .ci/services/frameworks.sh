# shellcheck shell=bash
# The agent frameworks of examples/frameworks, the newer Node that they need, and Temporal's dev server.
frameworks_env="${FRAMEWORKS_ENV:-$CI_TOOLS/frameworks}"
[[ -x "$frameworks_env/bin/temporal" ]] ||
  micromamba create --yes --quiet --prefix "$frameworks_env" --channel conda-forge temporalio-cli=1.7.0 nodejs=24
export OUTLIVE_TEST_EXAMPLES_NODE="$frameworks_env/bin/node"

PATH="$frameworks_env/bin:$PATH" npm ci --prefix examples/frameworks
npx tsc -p examples/frameworks

temporal_port="$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => (console.log(`${s.address().port}`), s.close()))')"
export OUTLIVE_TEST_TEMPORAL="127.0.0.1:$temporal_port"
temporal=(env TEMPORAL_VERSION_CHECK_DISABLED=true "$frameworks_env/bin/temporal" --disable-config-env --disable-config-file)

"${temporal[@]}" server start-dev --headless --ip 127.0.0.1 --port "$temporal_port" >"$CI_TMP/temporal.log" 2>&1 &
on_exit wait $!
on_exit kill $!
for ((tries = 1; ; tries++)); do
  "${temporal[@]}" operator namespace describe --address "$OUTLIVE_TEST_TEMPORAL" --namespace default &>/dev/null && break
  ((tries < 120)) || { cat "$CI_TMP/temporal.log" && false; }
  sleep 1
done
