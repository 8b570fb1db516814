import type { Progress } from '../../machines/contracts/observer.ts';
import type { AnswerTo, ResidentMethod, ResidentRequest } from '../../machines/contracts/resident.ts';
import type { SessionHost } from '../session/host.ts';
import type { Session } from '../session/session.ts';
import { readSettings } from '../settings.ts';
import type { Supervisor } from '../supervisor.ts';

/** What a resident has of its supervisor. */
export interface Residence {
  supervisor: Supervisor;
  host: SessionHost;
  isVerifying(): boolean;
  /** Writes what the journal holds. */
  flush(): void;
}

interface Call {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

export type Handlers = {
  [Method in ResidentMethod]: (request: ResidentRequest, call: Call) => Promise<AnswerTo<Method>>;
};

const calls = (): Promise<typeof import('../run/calls.ts')> => import('../run/calls.ts');

/** The public calls, made as the caller would make them. Each checks its own options. */
export function handlersFor(
  residence: Residence,
  served: () => number,
  onSession: (session: Session) => void,
): Handlers {
  const { supervisor, host } = residence;
  const since = new Date().toISOString();
  const hostFor = ({ settings, settingsEnv: env }: ResidentRequest): SessionHost => ({
    ...host,
    settings: { ...host.settings, ...readSettings(settings, env), env, hasHostAdvisor: false },
  });
  const task =
    <Method extends 'plan' | 'context'>(method: Method) =>
    async (request: ResidentRequest, { signal }: Call): Promise<AnswerTo<Method>> => {
      const options = { ...request.options, env: request.env, signal } as never;
      return (await (await calls())[method](hostFor(request), options)) as AnswerTo<Method>;
    };
  return {
    async verify({ options, env, settingsEnv }, call) {
      const result = await supervisor.prove({ ...options, env, ...call }, { settingsEnv });
      return { ...result, notes: result.notes.filter((note) => !supervisor.notes.includes(note)) };
    },
    why: ({ options, env }, { signal }) => supervisor.why({ ...options, env, signal }),
    plan: task('plan'),
    context: task('context'),
    search: ({ options }, { signal }) => supervisor.search({ ...options, signal } as never),
    read: ({ options }, { signal }) => supervisor.read({ ...options, signal } as never),
    grep: ({ options }, { signal }) => supervisor.grep({ ...options, signal } as never),
    leases: (_, { signal }) => supervisor.leases({ signal }),
    async session(request, { signal }) {
      const { event, ...options } = request.options;
      const caller = hostFor(request);
      const session = await supervisor.sessionOver(caller, { ...options, env: request.env } as never);
      onSession(session);
      // Whoever deletes the project after a hook has answered must not meet a late write.
      using _journal = { [Symbol.dispose]: () => residence.flush() };
      return await (await import('../session/answer-event.ts')).answerEvent(caller, session, event, signal);
    },
    status: async (_, { signal }) => ({
      pid: process.pid,
      since,
      served: served(),
      isVerifying: residence.isVerifying(),
      leases: await supervisor.leases({ signal }),
    }),
  };
}
