import path from 'node:path';
import type { Glance, Nudge } from '../../machines/contracts/session.ts';
import type { Background } from './background.ts';
import { changesBetween } from './glance.ts';

interface Workplace {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The work tree as the session's record has it. */
  mark(): Promise<Glance>;
  /** The work tree now. */
  look(): Promise<Glance>;
}

/** Tells background proof of one session's edits. A shell command names no file, so the work tree is looked at after each. */
export class EditReporter {
  readonly #background: Background;
  readonly #workplace: Workplace;
  #lastLook: Glance | undefined;

  constructor(background: Background, workplace: Workplace) {
    this.#background = background;
    this.#workplace = workplace;
  }

  /** Never rejects. */
  async hear({ session, type, call, files = [] }: Nudge): Promise<void> {
    const { cwd, env } = this.#workplace;
    switch (type) {
      case 'shellStarted':
        return this.#background.shellStarted(session, call);
      case 'shellEnded':
        if (await this.#hasChanged().catch(() => false)) this.#background.edited(env);
        return this.#background.shellEnded(session, call);
      case 'edited': {
        const paths = files.map((file) => path.resolve(cwd, file));
        this.#background.edited(env, paths);
        return this.#background.shellEnded(session);
      }
    }
  }

  /** For when the mark has moved. */
  forgetLastLook(): void {
    this.#lastLook = undefined;
  }

  async #hasChanged(): Promise<boolean> {
    const before = this.#lastLook ?? (await this.#workplace.mark());
    this.#lastLook = await this.#workplace.look();
    return changesBetween(before, this.#lastLook).length > 0;
  }
}
