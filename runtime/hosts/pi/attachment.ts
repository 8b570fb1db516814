import type { ExtensionContext } from '@earendil-works/pi-coding-agent';
import { createSupervisor, findRoot, type Session, type Supervisor, type UserSettings } from '../../index.ts';
import { definedVariables } from '../../options.ts';
import { readSettings } from '../../settings.ts';
import { advisorOver } from './advisor.ts';
import { Screen } from './screen.ts';

export interface Attached {
  supervisor: Supervisor;
  session: Session;
  settings: UserSettings;
  screen: Screen;
  /** Aborts when Pi's session ends. Pi gives most events no signal. */
  signal: AbortSignal;
}

/** The supervisor of one session of Pi's. It starts on first use: Pi also loads its extensions to list its models. */
export class Attachment {
  #opened: { attached: Promise<Attached>; ending: AbortController } | undefined;

  open(context: ExtensionContext): Promise<Attached> {
    const ending = this.#opened?.ending ?? new AbortController();
    return (this.#opened ??= { attached: attach(context, ending.signal), ending }).attached;
  }

  /** Ends every thread and process, so that none keeps Pi alive. */
  async close(): Promise<void> {
    const opened = this.#opened;
    opened?.ending.abort();
    const attached = await opened?.attached.catch(() => undefined);
    await using _supervisor = attached?.supervisor;
    await attached?.session.close();
  }
}

async function attach(context: ExtensionContext, signal: AbortSignal): Promise<Attached> {
  const { cwd, modelRegistry, sessionManager } = context;
  const { user } = readSettings({}, definedVariables());
  const advisor = user.piAdvisorModel === null ? undefined : advisorOver(modelRegistry, user.piAdvisorModel);
  const screen = new Screen(context, user);
  const supervisor = await createSupervisor({ root: findRoot(cwd), offer: true, advisor });
  try {
    const session = await supervisor.openSession({ id: sessionManager.getSessionId(), cwd });
    return { supervisor, session, settings: user, screen, signal };
  } catch (error) {
    await supervisor.close();
    throw error;
  }
}
