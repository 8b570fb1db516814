import type { JSX } from 'preact';
import type { JournalInfo } from '../../../machines/contracts/journal.ts';

export const VIEWS = ['Charts', 'Messages', 'Timeline', 'Tests', 'Budget'] as const;
export type View = (typeof VIEWS)[number];

interface Props {
  journals: JournalInfo[] | undefined;
  /** Of the one that is shown. */
  info: JournalInfo | undefined;
  chosen: string | undefined;
  choose: (journal: string | undefined) => void;
  isConnected: boolean;
  view: View;
  setView: (view: View) => void;
}

const STATES = {
  live: { words: 'live', tone: 'good' },
  closed: { words: 'finished', tone: 'plain' },
  killed: { words: 'ended without closing', tone: 'doubtful' },
};

function titleOf({ startedAt, state, verdict, pid }: JournalInfo): string {
  const when = new Date(startedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
  return [when, state === 'live' ? `live, process ${pid}` : verdict].filter(Boolean).join(' · ');
}

export function Header({ journals, info, chosen, choose, isConnected, view, setView }: Props): JSX.Element {
  const absence = !journals
    ? 'loading'
    : chosen
      ? 'this journal is empty or gone'
      : 'waiting: run ues verify, watch or run';
  const { words, tone } = !isConnected
    ? { words: 'ues inspect has stopped', tone: 'bad' }
    : info
      ? STATES[info.state]
      : { words: absence, tone: 'doubtful' };
  return (
    <header>
      <h1>ues inspect</h1>
      <nav role="tablist">
        {VIEWS.map((name, at) => (
          <button role="tab" aria-selected={name === view} title={`Key ${at + 1}`} onClick={() => setView(name)}>
            {name}
          </button>
        ))}
      </nav>
      <span class="project cut">{info?.root.split(/[/\\]/).at(-1)}</span>
      <select
        aria-label="Journal"
        value={chosen ?? ''}
        onChange={({ currentTarget }) => choose(currentTarget.value || undefined)}
      >
        <option value="">Follow the latest journal</option>
        {journals?.map((journal) => (
          <option key={journal.id} value={journal.id}>
            {titleOf(journal)}
          </option>
        ))}
      </select>
      <span role="status" class={`badge ${tone}`}>
        {words}
      </span>
    </header>
  );
}
