import type { Pack, PackRequest } from '../../machines/contracts/context.ts';
import type { Candidate } from '../../machines/contracts/search.ts';
import type { Client } from '../../machines/contracts/service.ts';
import type { Reach, verifierService } from '../../machines/contracts/verifier.ts';
import { composePack, type Materials, type Surroundings } from '../../machines/policy/pack/compose.ts';
import { LINE_CHARS } from '../../machines/policy/pack/excerpts.ts';
import { orderFiles } from '../../machines/policy/pack/order.ts';
import { folderOutline } from '../../machines/policy/pack/outline.ts';
import { linesOf, withoutSecretLines } from '../../machines/policy/pack/rows.ts';
import { skillCapsule } from '../../machines/policy/pack/skills.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { kindOf } from '../../machines/policy/search/file-kinds.ts';
import { listOf } from '../../machines/policy/wording.ts';
import type { Settings } from '../shared/actor.ts';
import { lastRunVersion } from '../shared/last-run.ts';
import { capabilitiesOf } from './capabilities.ts';
import { executedFiles } from './executed.ts';
import type { Memory, VerifiedTask } from './memory.ts';
import { relationsOf } from './relations.ts';
import { readSkills } from './skills.ts';
import type { View } from './view.ts';

const INSTRUCTION_NAMES = ['AGENTS.md', 'CLAUDE.md'];
const [LEADING_FILES, INSTRUCTION_FILES] = [3, 2];

/** Those of the best files' folders and of the folders above, nearest first. */
function instructionsFor(view: View, files: string[]): Materials['instructions'] {
  const above = (file: string): string[] => (file === '.' ? [] : [folderOf(file), ...above(folderOf(file))]);
  const folders = [...new Set([...files.flatMap(above), '.'])].sort((a, b) => Number(a === '.') - Number(b === '.'));
  const found = folders.flatMap((folder) => {
    const paths = INSTRUCTION_NAMES.map((name) => (folder === '.' ? name : `${folder}/${name}`));
    return paths.find((path) => view.text(path)?.trim()) ?? [];
  });
  return found.slice(0, INSTRUCTION_FILES).map((path) => ({ path, lines: linesOf(view.text(path) ?? '') }));
}

/** Gathers what a pack is made of. */
export class Packer {
  readonly #settings: Settings;
  readonly #verifier: Client<typeof verifierService>;
  readonly #memory: Memory;

  constructor(settings: Settings, verifier: Client<typeof verifierService>, memory: Memory) {
    this.#settings = settings;
    this.#verifier = verifier;
    this.#memory = memory;
  }

  async pack(view: View, request: PackRequest, ranked: Candidate[], signal: AbortSignal): Promise<Pack> {
    const redactor = await (await import('../shared/redactor.ts')).openRedactor(view.root, request.env);
    // Output is redacted whole, before the pack cuts it.
    const setbacks = redactor.redactValue(request.setbacks);
    const runtimeFailure = request.runtimeFailure && redactor.redact(request.runtimeFailure);
    const pack = await this.#compose(view, { ...request, setbacks, runtimeFailure }, ranked, signal);
    return { ...pack, text: withoutSecretLines(pack.text, redactor.redact(pack.text)) };
  }

  async #compose(view: View, request: PackRequest, ranked: Candidate[], signal: AbortSignal): Promise<Pack> {
    const { task, stage, budget, setbacks, changed, env } = request;
    const has = (file: string): boolean =>
      view.layout.has(file) && (kindOf(file) === 'source' || !view.isKeyFile(file));
    const failing = [...new Set(setbacks.at(-1)?.failures.map(({ file, gate }) => file ?? gate))];
    const { executed } = await this.#reach([], failing, signal);
    const recalled = stage === 'FULL' ? this.#memory.recall(task, has) : [];
    const remembered = recalled.flatMap(({ files }) =>
      files.map((path) => ({ path, reason: 'changed by a verified task like this one', ranges: [] })),
    );
    const chosen = orderFiles(
      request,
      { ranked, remembered, executed: await executedFiles(view, executed, changed) },
      has,
    );
    const paths = chosen.map(({ path }) => path);
    const [{ testsOf }, skills] = await Promise.all([this.#reach(paths, [], signal), readSkills(view.root, env)]);
    return composePack(request, {
      files: chosen.map((file, index) => {
        const text = view.text(file.path);
        const lines = text && file.isWanted ? linesOf(text) : [];
        const isHidden = text === undefined || lines.every((line) => line.length > LINE_CHARS);
        const reason =
          isHidden && file.isWanted && text !== ''
            ? `${file.reason} (not shown: binary, minified, too large or secret)`
            : file.reason;
        return { ...file, reason, lines, tests: testsOf[index] ?? [] };
      }),
      instructions: instructionsFor(view, paths.slice(0, LEADING_FILES)),
      skills: skillCapsule(task, skills, budget.skillBudget),
      surroundings: stage === 'FULL' ? surroundingsOf(view, request, paths, recalled) : undefined,
    });
  }

  /** The verifier is not started where it can have nothing to say, and a pack does not fail with it. */
  async #reach(paths: string[], tests: string[], signal: AbortSignal): Promise<Reach> {
    const nothing = { testsOf: [], executed: [] };
    if (paths.length + tests.length === 0 || lastRunVersion(this.#settings) === undefined) return nothing;
    return await this.#verifier.reach({ paths, tests }, signal).catch(() => nothing);
  }
}

function surroundingsOf(view: View, { env }: PackRequest, paths: string[], recalled: VerifiedTask[]): Surroundings {
  return {
    relations: relationsOf(view, paths),
    memory: recalled.map(({ task, files }) => `- ${JSON.stringify(task)} changed ${listOf(files)}`),
    outline: folderOutline(view.layout.paths, paths.slice(0, LEADING_FILES)),
    capabilities: capabilitiesOf(view, env),
  };
}
