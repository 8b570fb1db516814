import type { LintPlugin, LintSetup } from '../../../../machines/policy/lint-reuse.ts';

interface FlatConfig extends Pick<LintSetup, 'rules' | 'settings'> {
  plugins: Record<string, LintPlugin>;
  languageOptions?: Pick<LintSetup, 'parser' | 'parserOptions'>;
  processor?: unknown;
}

interface EslintrcConfig extends Pick<LintSetup, 'parserOptions' | 'rules' | 'settings'> {
  plugins: Record<string, { definition: LintPlugin | null }>;
  parser: { definition: LintSetup['parser'] } | null;
  processor: unknown;
}

/** What ESLint's command hands to its linter. */
export interface Config {
  getConfig?(file: string): FlatConfig | undefined;
  extractConfig?(file: string): EslintrcConfig;
}

const BUILT_IN = '@';

export function setupOf(config: Config, file: string): LintSetup | undefined {
  const flat = config.getConfig?.(file);
  if (flat) {
    return {
      plugins: Object.entries(flat.plugins).flatMap(([name, plugin]) => (name === BUILT_IN ? [] : plugin)),
      parser: flat.languageOptions?.parser,
      parserOptions: flat.languageOptions?.parserOptions,
      hasProcessor: Boolean(flat.processor),
      settings: flat.settings,
      rules: flat.rules,
    };
  }
  const old = config.extractConfig?.(file);
  return (
    old && {
      plugins: Object.values(old.plugins).map(({ definition }) => definition ?? {}),
      parser: old.parser?.definition,
      parserOptions: old.parserOptions,
      hasProcessor: Boolean(old.processor),
      settings: old.settings,
      rules: old.rules,
    }
  );
}
