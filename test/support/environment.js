// A test file gets only these variables, so neither the user's own `UES_*` settings nor a git hook's `GIT_DIR` reach it.

const inBothCases = (names) => names.flatMap((name) => [name, name.toUpperCase()]);
const given = (names) =>
  Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));

const OF_THE_MACHINE = ['PATH', 'HOME', 'TMPDIR', 'RUSTUP_HOME', 'GOCACHE'];
const OF_THE_SUITE = ['CI', 'TEST_MATRIX', 'WARM_RUNNERS'];
const OF_NPM = inBothCases([
  ...['registry', 'cache', 'cafile', 'userconfig', 'globalconfig'].map((setting) => `npm_config_${setting}`),
  ...['http', 'https', 'no'].map((scheme) => `${scheme}_proxy`),
]);

/** Node parses the certificates of `NODE_EXTRA_CA_CERTS` at every start, so they travel under a name that it ignores. */
export const suiteEnvironment = () => ({
  ...given([...OF_THE_MACHINE, ...OF_THE_SUITE, ...OF_NPM]),
  CA_CERTS_FOR_NPM: process.env.NODE_EXTRA_CA_CERTS,
});

/** npm alone keeps the machine's own settings and cache, so it seldom needs its registry. */
export const npmEnvironment = () => ({
  ...given(['HOME', ...OF_NPM]),
  NODE_EXTRA_CA_CERTS: process.env.CA_CERTS_FOR_NPM ?? process.env.NODE_EXTRA_CA_CERTS,
  npm_config_prefer_offline: 'true',
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
});
