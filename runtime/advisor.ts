import { randomUUID } from 'node:crypto';
import { connect } from '../actors/shared/messaging.ts';
import { advisorService, type AdvisorStatus, type Brief, type Consultation } from '../machines/contracts/advisor.ts';
import type { Progress } from '../machines/contracts/observer.ts';
import type { Observation } from '../machines/contracts/provider.ts';
import type { Send } from '../machines/contracts/service.ts';
import { workspaceService } from '../machines/contracts/workspace.ts';
import { deadlineMsFor, decideQuestion, NOTHING_SPENT } from '../machines/policy/advisor/decide.ts';
import { placesIn } from '../machines/policy/advisor/context.ts';
import type { RunHost } from './run/host.ts';
import { checkRunOptions, type Abortable } from './run/options.ts';
import { Run } from './run/run.ts';

export interface AskOptions extends Abortable {
  question: string;
  /** Answer with the message that would be sent, and reach no provider. */
  dryRun?: boolean;
}

export interface LoginOptions extends Abortable {
  /** Called with what the user must read before signing in. What it throws is dropped. */
  onNotice?: (notice: string) => void;
}

/** The user's own way to the advisor, outside any run. */
export interface Advisor {
  /** Consent for this one question, in any mode. A provider's failure is a result, whose `outcome` is `failed`. */
  ask(options: AskOptions): Promise<Consultation>;
  /** Makes no request while the mode is `off`, and never starts a browser. */
  status(options?: Abortable): Promise<AdvisorStatus>;
  /** Lets the user sign in by hand, and waits for that. */
  login(options?: LoginOptions): Promise<Observation>;
}

/** Hears the progress that is reported under `id`, until the result is disposed. */
export type Listen = (id: string, listener: (progress: Progress) => void) => Disposable;

/** All questions share one conversation. */
const SESSION = 'questions';

/** The pack that a run would get for the question, and the work that is not committed. */
async function briefFor(task: string, host: RunHost, signal: AbortSignal | undefined): Promise<Brief> {
  await using run = await Run.start(host, { task, env: host.settings.env, signal }, { isCopied: false });
  const [pack, { pin, uncommitted }] = await Promise.all([
    run.pack(signal),
    connect(workspaceService, host.send).pin({ name: SESSION, isCopied: false }, signal),
  ]);
  return {
    task,
    files: placesIn(pack),
    changed: uncommitted,
    uncommitted: [],
    baseline: pin.head,
    head: pin.head,
    telemetry: [],
    environments: [],
  };
}

export function advisorOver(host: RunHost, listen: Listen): Advisor {
  const advisor = connect(advisorService, host.send);
  return {
    async ask(options) {
      checkRunOptions('advisor.ask', options);
      const { question, dryRun, signal } = options;
      const { reason, allowance } = decideQuestion(question);
      const brief = await briefFor(question, host, signal);
      const deadlineMs = deadlineMsFor(allowance, host.settings.user);
      const request = { session: SESSION, reason, brief, allowance, spent: NOTHING_SPENT, deadlineMs };
      return dryRun ? await advisor.rehearse(request, signal) : (await advisor.consult(request, signal)).consultation;
    },
    async status(options = {}) {
      checkRunOptions('advisor.status', options);
      return await advisor.status(undefined, options.signal);
    },
    async login(options = {}) {
      checkRunOptions('advisor.login', options);
      const id = randomUUID();
      using _notices = listen(id, (progress) => progress.type === 'note' && options.onNotice?.(progress.text));
      return await advisor.login({ id }, options.signal);
    },
  };
}

/** Lets a browser save its profile. */
export function closeAdvisor(send: Send): Promise<void> {
  return connect(advisorService, send).close();
}
