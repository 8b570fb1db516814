import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { Oracle } from './oracle.ts';

export const MODULES = 4;
/** Where a module can be wrong. A receipt counts each of them in a different way. */
export const FLAWS = ['function', 'constant', 'data'] as const;
export type Flaw = (typeof FLAWS)[number];

interface Module {
  revision: number;
  flaw: Flaw | undefined;
}

const run = promisify(execFile);
export const sourceOf = (module: number): string => `src/price${module}.js`;
const dataOf = (module: number): string => `data/rate${module}.json`;

// A flaw leaves the size of its file as it was.
const source = (module: number, { revision, flaw }: Module): string => `import { readFileSync } from 'node:fs';
const FEE = ${flaw === 'constant' ? 2 : 1};
export function price${module}(items) {
  const { rate } = JSON.parse(readFileSync(new URL('../${dataOf(module)}', import.meta.url), 'utf8'));
  return items * rate ${flaw === 'function' ? '-' : '+'} FEE + ${revision} * 0;
}
`;

// It lingers once it has read its inputs, which is when an edit is easiest to miss.
const test = (module: number): string => `import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { price${module} } from '../${sourceOf(module)}';
test('price ${module}', async () => {
  const price = price${module}(3);
  await setTimeout(25);
  assert.equal(price, 16);
});
`;

/** A throwaway git repository whose every edit goes through here, and so past the oracle. */
export class Project implements Disposable {
  readonly home = realpathSync(mkdtempSync(path.join(tmpdir(), 'ues-soak-')));
  readonly root = path.join(this.home, 'shop');
  readonly stateFolder = path.join(this.root, '.git/ues/v1');
  /** Its `HOME` also marks the processes that run the checks. */
  readonly env = { PATH: [path.dirname(process.execPath), process.env.PATH].join(path.delimiter), HOME: this.home };
  readonly oracle = new Oracle();
  readonly #modules = Array.from({ length: MODULES }, (): Module => ({ revision: 0, flaw: undefined }));
  readonly #written = new Map<string, string>();
  readonly #remove = (): void => rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });

  static async create(): Promise<Project> {
    const project = new Project();
    process.once('exit', project.#remove);
    project.#write('package.json', JSON.stringify({ name: 'shop', type: 'module', scripts: { test: 'node --test' } }));
    for (let module = 0; module < MODULES; module++) {
      project.#write(`test/price${module}.test.js`, test(module));
      project.#edit(module, () => undefined);
    }
    await project.#git('init', '-q', '-b', 'main');
    await project.commit();
    return project;
  }

  /** New code that does the same, flaw and all. */
  revise(module: number): void {
    this.#edit(module, (state) => state.revision++);
  }

  spoil(module: number, flaw: Flaw): void {
    this.#edit(module, (state) => (state.flaw = flaw));
  }

  repair(): void {
    for (const module of this.#modules.keys()) this.#edit(module, (state) => (state.flaw = undefined));
  }

  async commit(): Promise<void> {
    await this.#git('add', '-A');
    await this.#git('commit', '-q', '--allow-empty', '-m', 'Save');
  }

  /** The check on the oracle itself: a plain run of the tests, without ues. */
  async isOracleRight(): Promise<boolean> {
    const tests = run(process.execPath, ['--test'], { cwd: this.root, env: this.env });
    return (await tests.then(Boolean, () => false)) === this.oracle.isSound;
  }

  [Symbol.dispose](): void {
    process.off('exit', this.#remove);
    this.#remove();
  }

  #edit(module: number, change: (state: Module) => unknown): void {
    const state = this.#modules[module];
    if (!state) throw new Error(`There is no module ${module}.`);
    change(state);
    this.#write(sourceOf(module), source(module, state));
    this.#write(dataOf(module), JSON.stringify({ rate: state.flaw === 'data' ? 7 : 5 }));
    this.oracle.edited(this.#modules.every(({ flaw }) => flaw === undefined));
  }

  /** In place, as most agents write. */
  #write(file: string, text: string): void {
    if (this.#written.get(file) === text) return;
    if (!this.#written.has(file)) mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
    writeFileSync(path.join(this.root, file), text);
    this.#written.set(file, text);
  }

  async #git(...args: string[]): Promise<void> {
    const settings = ['user.name=Soak', 'user.email=soak@example.com', 'gc.auto=0', 'maintenance.auto=false'];
    await run('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd: this.root, env: this.env });
  }
}
