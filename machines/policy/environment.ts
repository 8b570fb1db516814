/** Variables that only name a shell, a terminal or a folder. */
const TERMINAL = new RegExp(
  '^(?:_|SHLVL|PWD|OLDPWD|INIT_CWD|SHELL|PS[1-4]|PROMPT.*|HIST.*|COLUMNS|LINES|DISPLAY|WINDOWID|STY|WINDOW|GPG_TTY|' +
    'LS_COLORS|LSCOLORS|COLORTERM|COLORFGBG|LC_TERMINAL.*|SECURITYSESSIONID|SESSIONNAME|XDG_SESSION_.*|' +
    'SSH_(?:TTY|CLIENT|CONNECTION|AUTH_SOCK|AGENT_PID)|TERM|TERM_.*|TERMINFO.*|TERMINAL_.*|TERMINUS_.*|ConEmu.*|' +
    'TMUX.*|ZELLIJ.*|(?:ITERM|KITTY|WT|WEZTERM|ALACRITTY|GHOSTTY|VSCODE|VTE|KONSOLE|GNOME_TERMINAL|STARSHIP)_.*)$',
);
/** Runners read these only to choose a reporter or to word a hint. */
const LAUNCHER =
  /^(?:PATH|EDITOR|npm_(?:config_user_agent|execpath)|AI_AGENT|AGENT|REPL_ID|(?:CLAUDE|CURSOR|CODEX|GEMINI|OPENCODE|AUGMENT|GOOSE|JUNIE|COPILOT|PI_).*)$/;

/** Vitest words its summary for GitHub with these. `CI` and `GITHUB_ACTIONS` do change what it does. */
const CI_REPORT = /^GITHUB_(?:SHA|STEP_SUMMARY|REPOSITORY|WORKSPACE)$/;
/** They name one build of a CI service. The toolchain asks only whether they are set, to tell that it is in CI. */
const CI_BUILD =
  /^(?:(?:CI_|CF_|APPCENTER_)?BUILD_(?:ID|NUMBER)|RUN_ID|CHANGE_ID|ghprbPullId|BITBUCKET_(?:COMMIT|PR_ID)|CODEBUILD_BUILD_ARN|CI_MERGE_REQUEST_ID|CIRCLE_PULL_REQUEST|GO_PIPELINE_LABEL)$/;
/** After a name: all that counts is whether the variable is set. */
const IF_SET = '?';

/** Read by Node, ICU, OpenSSL or the loader of libraries, out of the recorder's sight. */
export const RUNTIME_VARIABLES = [
  'TZ',
  'LANG',
  'LANGUAGE',
  'LC_ALL',
  'LC_COLLATE',
  'LC_CTYPE',
  'LC_MESSAGES',
  'LC_NUMERIC',
  'LC_TIME',
  'ICU_TIMEZONE_FILES_DIR',
  'NODE_OPTIONS',
  'NODE_PATH',
  'NODE_DEBUG',
  'NODE_ICU_DATA',
  'NODE_EXTRA_CA_CERTS',
  'NODE_NO_WARNINGS',
  'NODE_PENDING_DEPRECATION',
  'NODE_PRESERVE_SYMLINKS',
  'NODE_PRESERVE_SYMLINKS_MAIN',
  'NODE_TLS_REJECT_UNAUTHORIZED',
  'NODE_USE_ENV_PROXY',
  'NODE_USE_SYSTEM_CA',
  'OPENSSL_CONF',
  'UV_THREADPOOL_SIZE',
  'LD_PRELOAD',
  'LD_LIBRARY_PATH',
  'DYLD_INSERT_LIBRARIES',
  'DYLD_LIBRARY_PATH',
];

/** Inherited from a runner or a git hook around us, these would change or silence the project's checks. */
const INHERITED_BY_ACCIDENT =
  /^(?:NODE_TEST_(?:CONTEXT|WORKER_ID)|NODE_V8_COVERAGE|NODE_CHANNEL_.*|UPDATE_SNAPSHOT|VITEST(?:_(?:MODE|POOL_ID|WORKER_ID))?|JEST_WORKER_ID|GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX))$/;

/** They give access to a team, so no process that we start gets them. */
export const TEAM_VARIABLES = ['UES_REDIS_URL', 'UES_TEAM_KEY', 'UES_TEAM_PUBLISH'];

export function withoutTeam(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !TEAM_VARIABLES.includes(name)));
}

/** Of the first of these environments that sets any. They are never mixed: a key must not go to another's server. */
export function teamVariables(...environments: Record<string, string>[]): Record<string, string> {
  const given = environments.map((env) => TEAM_VARIABLES.flatMap((name) => (name in env ? [[name, env[name]]] : [])));
  return Object.fromEntries(given.find((entries) => entries.length > 0) ?? []) as Record<string, string>;
}

/** Stands for `HOME` where only a runner has asked for it, to look for packages and settings there. */
export const TOOLS_HOME = '~';

/** Whether a read of this variable is no input when it is the toolchain that reads it. */
export function isAmbient(name: string): boolean {
  return TERMINAL.test(name) || LAUNCHER.test(name) || CI_REPORT.test(name);
}

/** The `env` input for a read of this variable by the toolchain. */
export function asToolchainReads(name: string): string {
  return CI_BUILD.test(name) ? name + IF_SET : name;
}

/** The variable of an `env` input, without the way in which it was read. */
export function variableOf(name: string): string {
  return name === TOOLS_HOME ? 'HOME' : name.endsWith(IF_SET) ? name.slice(0, -1) : name;
}

export function checkEnvironment(caller: Record<string, string>): Record<string, string> {
  return withoutTeam(Object.fromEntries(Object.entries(caller).filter(([name]) => !INHERITED_BY_ACCIDENT.test(name))));
}

/** The names that an `env` input stands for. */
export function variablesMeantBy(env: Record<string, string>, name: string): string[] {
  const isMeant = (one: string): boolean =>
    one.startsWith(name.slice(0, -1)) && !TERMINAL.test(one) && !one.startsWith('UES_');
  return name.endsWith('*') ? Object.keys(env).filter(isMeant) : [variableOf(name)];
}

/** The text that an `env` input is a digest of. The root is left out, so that another worktree agrees. */
export function environmentText(env: Record<string, string>, name: string, root: string): string {
  if (name.endsWith(IF_SET)) return String(Boolean(env[variableOf(name)]));
  const names = variablesMeantBy(env, name);
  return JSON.stringify(names.sort().map((one) => [one, env[one]?.replaceAll(root, '\0root') ?? null]));
}

/** Those of a gate's variables that its script assigns. The others imitate a package manager. */
export function scriptAssignments(env: Record<string, string>): [name: string, value: string][] {
  return Object.entries(env).filter(([name]) => !/^(?:npm_|PATH$|PWD$|INIT_CWD$|NODE$)/i.test(name));
}
