import type { Effect, GateRole } from '../../contracts/gate.ts';
import type { Word } from './words.ts';

const TEST_TOOL =
  /^(vitest|jest|borp|_?mocha|ts-mocha|uvu|tape|tap|ava|jasmine|qunit|lab|karma|playwright|cypress|pytest|bats)$/;
const TYPE_TOOL = /^(tsc|tsgo|vue-tsc|tsd|tstyche|svelte-check|flow|mypy|pyright|attw)$/;
const LINT_TOOL =
  /^(eslint|oxlint|oxfmt|prettier|biome|(semi|ts-)?standardx?|remark|stylelint|xo|tslint|jshint|markdownlint(-cli2)?|knip|publint|dprint|cspell|ruff|black|flake8|gofmt|golangci-lint)$/;
const BUILD_TOOL = /^(tsup|tsdown|tshy|unbuild|rollup|rolldown|webpack|esbuild|babel|swc|node-gyp|cp|cpy|mv|ln|shx)$/;

/** Commands that tidy up. Their failure is often expected, as in `mkdir out || true`. */
export const HOUSEKEEPING = /^(rm|rmdir|rimraf|premove|del|del-cli|mkdir|mkdirp|touch)$/;
export const TASK_RUNNER = /^(turbo|nx|lerna)$/;

/** The tool that a command runs, and where its name stands: `node node_modules/jest/bin/jest.js` runs jest. */
export function toolOf(words: Word[]): { tool: string; index: number } {
  const program = programName(words[0]?.text ?? '');
  if (/^python[\d.]*$/.test(program) && words[1]?.text === '-m') return { tool: words[2]?.text ?? program, index: 2 };
  if (program === 'node') {
    for (const [index, { text }] of words.entries()) {
      const isFlagValue = /^(-r|--require|--import|--(experimental-)?loader)$/.test(words[index - 1]?.text ?? '');
      const installed = /^[^-]*node_modules\/(?:\.bin\/|@[^/]+\/)?([^/]+)/.exec(text)?.[1];
      if (!installed || isFlagValue) continue;
      const names: Record<string, string> = { typescript: programName(text), 'jest-cli': 'jest', 'ues-runtime': 'ues' };
      return { tool: Object.hasOwn(names, installed) ? (names[installed] ?? installed) : installed, index };
    }
  }
  return { tool: program, index: 0 };
}

export function programName(path: string): string {
  return path.replace(/^.*\//, '').replace(/(?<=.)@[^@]*$|\.(cmd|exe|[cm]?js)$/, '');
}

export function roleOfCommand(words: Word[]): GateRole | undefined {
  const { tool, index } = toolOf(words);
  const subcommand = words[index + 1]?.text ?? '';
  if (TEST_TOOL.test(tool)) return subcommand === 'install' ? undefined : 'test';
  if (TYPE_TOOL.test(tool)) return 'typecheck';
  if (LINT_TOOL.test(tool)) return 'lint';
  if (BUILD_TOOL.test(tool) || HOUSEKEEPING.test(tool)) return 'build';
  if (/^(node|tsx)$/.test(tool) && words.some((word) => word.text === '--test')) return 'test';
  if (!/^(go|cargo|make|deno|bun|vite|next|ng|react-scripts|craco|react-app-rewired|vue-cli-service)$/.test(tool))
    return undefined;
  if (/^(fmt|clippy|vet|lint)$/.test(subcommand)) return 'lint';
  return subcommand === 'test' || subcommand === 'build' ? subcommand : undefined;
}

export function roleOfScript(name: string): GateRole | undefined {
  if (/^(pre|post)?(build|compile|clean|bundle|generate|codegen)($|[:_-])/.test(name)) return 'build';
  if (/^(pre|post)(test|lint|type|check|release)/.test(name)) return 'other';
  if (/(^|[:_-])(type-?checks?|types|tsc|typescript)($|[:_-])/i.test(name)) return 'typecheck';
  if (/(^|[:_-])(lint|format|fmt)($|[:_-])/.test(name)) return 'lint';
  return /(^|[:_-])(tests?|unit|spec|e2e|integration)($|[:_-])/.test(name) ? 'test' : undefined;
}

export function effectOfRole(role: GateRole): Effect {
  if (role === 'lint' || role === 'typecheck') return 'READ_ONLY';
  if (role === 'test') return 'CACHE_WRITE_SAFE';
  return role === 'build' ? 'SOURCE_WRITE' : 'PROCESS_MUTATION';
}

export function callsUes(words: Word[]): boolean {
  const { tool, index } = toolOf(words);
  return /^ues(-runtime)?$/.test(tool) && words.slice(index + 1).some(({ text }) => /^(verify|watch|run)$/.test(text));
}
