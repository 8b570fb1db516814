import path from 'node:path';
import type { Diagnostics, Position, Relation } from '../../../machines/contracts/tools.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { isScriptFile } from '../../../machines/policy/paths.ts';
import { TOOL_BOUNDS } from '../../../machines/policy/tools/bounds.ts';
import { unlessAborted } from '../../shared/abort.ts';
import type { Settings } from '../../shared/actor.ts';
import { fromRoot } from '../../shared/paths.ts';
import { takingTurns } from '../../shared/turns.ts';
import { isInProject } from './checked-files.ts';
import type { Problem } from './dialect.ts';
import { findLanguageServer, type LanguageServer } from './language-server.ts';
import type { Services } from './services.ts';
import { scanSources } from './source-scan.ts';

interface Source {
  path: string;
  text: string;
}

/** An agent's questions to the language servers that the verifier keeps. No answer bears on a verdict. */
export class CodeQuestions {
  readonly #root: string;
  readonly #services: Services;
  readonly #inTurn = takingTurns();

  constructor({ root }: Settings, services: Services) {
    this.#root = root;
    this.#services = services;
  }

  async navigate(request: Source & Position & { relation: Relation }, signal: AbortSignal): Promise<Position[] | null> {
    const { relation, text, line, column } = request;
    const file = path.join(this.#root, request.path);
    const found = await this.#ask(
      file,
      (server) => server.placesOf(relation, { file, text }, { line, column }),
      signal,
    );
    return found?.map(({ file: other, ...at }) => ({ path: fromRoot(this.#root, other), ...at })) ?? null;
  }

  async diagnose({ path: name, text }: Source, signal: AbortSignal): Promise<Diagnostics> {
    const file = path.join(this.#root, name);
    const answer = (source: Diagnostics['source'], all: Problem[]): Diagnostics => ({
      source,
      problems: all
        .slice(0, TOOL_BOUNDS.places)
        .map(({ message, ...at }) => ({ path: name, ...at, message: message.slice(0, LIMITS.messageChars) })),
      omitted: Math.max(0, all.length - TOOL_BOUNDS.places),
    });
    if (!isScriptFile(file)) return answer('none', []);
    const syntax = (await import('./syntax-errors.ts')).syntaxErrorsIn({ file, text });
    const typed =
      syntax.length > 0 ? undefined : await this.#ask(file, (server) => server.errorsIn({ file, text }), signal);
    return typed ? answer('language-server', typed) : answer('parser', syntax);
  }

  /** A service has room for one question, so these take turns. Undefined where no server answers. */
  #ask<T>(file: string, put: (server: LanguageServer) => Promise<T>, signal: AbortSignal): Promise<T | undefined> {
    const result = this.#inTurn(async () => {
      signal.throwIfAborted();
      const isServed = isScriptFile(file) && isInProject(file);
      const spec = isServed ? findLanguageServer(this.#root, path.dirname(file), process.execPath) : undefined;
      if (!spec) return undefined;
      const [pool, scan] = await Promise.all([this.#services.languageServers(), scanSources(this.#root)]);
      let answer: T | undefined;
      await pool.serviceFor(spec).ask(async (server) => {
        await server.catchUp(scan);
        answer = await put(server);
      });
      return answer;
    });
    return unlessAborted(result, signal);
  }
}
