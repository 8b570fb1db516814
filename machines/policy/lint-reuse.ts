// When ESLint's answer for one file may stand in for linting it again.

export interface LintPlugin {
  meta?: { name?: string };
  rules?: Record<string, { meta?: { docs?: { url?: string } } }>;
}

/** One file's configuration, in either of ESLint's formats. */
export interface LintSetup {
  /** Without ESLint's own. */
  plugins: LintPlugin[];
  /** Undefined for the default. */
  parser: { name?: string; meta?: { name?: string } } | undefined;
  parserOptions: Record<string, unknown> | undefined;
  hasProcessor: boolean;
  settings?: { react?: { version?: unknown } } | undefined;
  /** By name: a severity, alone or before options. */
  rules: Record<string, unknown> | undefined;
}

const PLUGINS = 'import|import-x|n|promise|react|react-hooks|jsx-a11y|unicorn|jest|prettier';
const KNOWN_NAME = new RegExp(
  `^(?:eslint-plugin-(?:${PLUGINS})|@(?:typescript-eslint|stylistic|vitest)/eslint-plugin(?:-[jt]sx?)?)$`,
);
/** Many plugins give no name, but each of their rules gives its home. */
const KNOWN_HOME = new RegExp(
  `^https://(?:github\\.com/[\\w-]+/eslint-plugin-(?:${PLUGINS})[/#]|(?:typescript-eslint\\.io|eslint\\.style)/)`,
);
/** Of eslint-plugin-import. */
const HOMELESS_RULE = 'no-import-module-exports';
const KNOWN_PARSER = /^(?:espree|@?typescript-eslint\/parser|@babel\/eslint-parser)$/;
const TYPED = ['project', 'projectService', 'programs', 'EXPERIMENTAL_useProjectService'];
/** Of both import plugins. It counts the imports of the files that were linted before. */
const REMEMBERING_RULE = 'no-unused-modules';
/** Of eslint-plugin-unicorn. It holds the dates in comments against today's. */
const EXPIRING_RULE = 'expiring-todo-comments';
const DATE = /\d{4}-\d\d-\d\d/;
/** With these, even a file that passes leaves something in the output or in ESLint's cache, or meets unknown rules. */
const NEEDS_EVERY_FILE = /^(?:-[fo]|--(?:format|output-file|stats|cache|rulesdir)(?:=|$))/;

function isKnown({ meta, rules = {} }: LintPlugin): boolean {
  if (KNOWN_NAME.test(meta?.name ?? '')) return true;
  const homes = Object.entries(rules).flatMap(([name, rule]) =>
    name === HOMELESS_RULE ? [] : (rule.meta?.docs?.url ?? ''),
  );
  return homes.length > 0 && homes.every((home) => KNOWN_HOME.test(home));
}

/**
 * Whether a file's messages follow from its text and from what the process reads. A rule may also remember the files
 * before it, which no recorder sees, and a comment can switch on any rule: so every plugin must be known not to.
 */
export function lintsAlone(
  { plugins, parser, parserOptions, hasProcessor, settings, rules = {} }: LintSetup,
  text: string,
): boolean {
  const isOn = (name: string): boolean => !/^(?:0|off)$/.test(String([rules[name]].flat()[0]));
  const mayRun = (rule: string): boolean =>
    text.includes(rule) || Object.keys(rules).some((name) => name.endsWith(rule) && isOn(name));
  return (
    !mayRun(REMEMBERING_RULE) &&
    !(mayRun(EXPIRING_RULE) && DATE.test(text)) &&
    // The plugin detects React once, beside the first file that it lints, and holds all others to that version.
    settings?.react?.version !== 'detect' &&
    !hasProcessor &&
    !TYPED.some((option) => parserOptions?.[option]) &&
    (!parser || KNOWN_PARSER.test(parser.meta?.name ?? parser.name ?? '')) &&
    plugins.every(isKnown)
  );
}

/** Whether leaving these messages out changes nothing that counts. Warnings do only where they are summed. */
export function mayBeLeftOut(messages: { severity: number }[], args: string[]): boolean {
  if (args.some((arg) => NEEDS_EVERY_FILE.test(arg))) return false;
  const countsWarnings = args.some((arg) => arg.startsWith('--max-warnings'));
  return messages.every(({ severity }) => severity === 1 && !countsWarnings);
}
