import { appendFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../machines/contracts/processes.ts';
import { headlineOf } from '../../machines/policy/budget/task-signals.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { mostRelevant } from '../../machines/policy/pack/relevance.ts';
import { shorten } from '../../machines/policy/pack/rows.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Settings } from '../shared/actor.ts';
import { digest } from '../shared/digest.ts';
import { fromRoot } from '../shared/paths.ts';
import { decodeRecord, encodeRecord, readLines, writeLines } from '../shared/records.ts';

const VerifiedTask = z.object({ task: z.string(), files: z.array(z.string()) });
export type VerifiedTask = z.infer<typeof VerifiedTask>;

const [HEADLINE_CHARS, KEPT_FILES, RECALLED] = [200, 10, 3];
/** Redaction needs the whole of a secret, which may start on the first line and end below it. */
const REDACTED_CHARS = 20_000;

/** The tasks whose change the verifier passed, and the files that they changed. Worktrees share them. */
export class Memory {
  readonly #root: string;
  readonly #file: string;

  constructor({ root, gitTop = root, stateFolder }: Settings) {
    this.#root = root;
    this.#file = path.join(stateFolder, 'memory', digest(fromRoot(gitTop, root)));
  }

  async remember(task: string, files: string[], env: Environment): Promise<void> {
    const redactor = await (await import('../shared/redactor.ts')).openRedactor(this.#root, env);
    const headline = shorten(headlineOf(redactor.redact(task.trimStart().slice(0, REDACTED_CHARS))), HEADLINE_CHARS);
    const line = encodeRecord(this.#file, {
      task: headline,
      files: files.filter((file) => !isSecretFile(file)).slice(0, KEPT_FILES),
    });
    const earlier = readLines(this.#file);
    if (earlier.includes(line)) return;
    if (earlier.length >= LIMITS.rememberedTasks) writeLines(this.#file, earlier.slice(-LIMITS.rememberedTasks / 2));
    mkdirSync(path.dirname(this.#file), { recursive: true });
    // Appended, so that two runs that end together both count.
    appendFileSync(this.#file, `\n${line}`);
  }

  /** The most alike first, with those of their files that still exist. */
  recall(task: string, exists: (file: string) => boolean): VerifiedTask[] {
    const all = readLines(this.#file)
      .flatMap((line) => decodeRecord(this.#file, line, VerifiedTask) ?? [])
      .map((past) => ({ ...past, files: past.files.filter(exists) }))
      .filter(({ files }) => files.length > 0);
    return mostRelevant(task, all.reverse(), (past) => ['', past.task], RECALLED);
  }
}
