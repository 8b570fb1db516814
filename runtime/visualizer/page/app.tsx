import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { JournalInfo } from '../../../machines/contracts/journal.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import type { ChartShape } from '../chart-shape.ts';
import { BudgetView } from './budget-view.tsx';
import { ChartsView } from './charts-view.tsx';
import { Header, VIEWS, type View } from './header.tsx';
import type { Layouter } from './layout.ts';
import { MessagesView } from './messages-view.tsx';
import { chartAt, SCOPES, type Replay, type Scope } from './replay.ts';
import { StepList } from './step-list.tsx';
import { TestsView } from './tests-view.tsx';
import { TimelineView } from './timeline-view.tsx';
import { Transport } from './transport.tsx';
import { useJournal } from './use-journal.ts';
import { useKeys } from './use-keys.ts';

/** One that is running is not left for another, as when an agent under `ues run` calls `ues verify`. */
function latestOf(journals: JournalInfo[], shown: string | undefined): string | undefined {
  const live = journals.filter(({ state }) => state === 'live');
  return (live.find(({ id }) => id === shown) ?? live.find(({ isOneShot }) => !isOneShot) ?? live[0] ?? journals[0])
    ?.id;
}

export function App({ charts, layouter }: { charts: ChartShape[]; layouter: Layouter }): JSX.Element {
  const [chosen, setChosen] = useState(new URLSearchParams(location.search).get('journal') ?? undefined);
  const [latest, setLatest] = useState<string>();
  const [held, setHeld] = useState<number>();
  const [view, setView] = useState<View>('Charts');
  const [scope, setScope] = useState<Scope>('main steps');
  const [pinned, setPinned] = useState<string>();
  const shown = chosen ?? latest;
  const { journals, story, isConnected, reload } = useJournal(shown);

  const isFollowing = held === undefined;
  const last = story.steps.length - 1;
  const cursor = Math.min(held ?? last, last);
  const replay: Replay = { story, cursor, isFollowing, seek: setHeld };
  const parts = (story.headers[1]?.part ?? 0) - (story.headers[0]?.part ?? 0);
  useEffect(() => {
    if (isFollowing) setLatest(latestOf(journals ?? [], shown));
    if (isFollowing && parts >= LIMITS.shownJournalParts) reload();
  }, [journals, isFollowing, parts, chosen]);

  const moved = isFollowing ? undefined : chartAt(story, cursor);
  const chart = pinned ?? moved ?? (story.runs.size > 0 ? 'run' : 'verifier');
  const stops = useMemo(
    () => story.steps.filter((step) => SCOPES[scope](step, chart)),
    [story, last, scope, scope === 'this chart' && chart],
  );
  useKeys(Object.fromEntries(VIEWS.map((name, at) => [String(at + 1), () => setView(name)])));

  const choose = (journal: string | undefined): void => {
    setChosen(journal);
    setHeld(undefined);
  };
  const stepThrough = (wanted: Scope): void => {
    setScope(wanted);
    if (wanted === 'this chart') setPinned(chart);
  };
  const info = journals?.find(({ id }) => id === shown);
  const isLive = info?.state === 'live';
  const views: Record<View, JSX.Element> = {
    Charts: <ChartsView {...{ replay, charts, layouter, chart, pinned }} pin={setPinned} />,
    Messages: <MessagesView replay={replay} />,
    Timeline: <TimelineView replay={replay} isLive={isLive} />,
    Tests: <TestsView replay={replay} />,
    Budget: <BudgetView replay={replay} />,
  };
  return (
    <>
      <Header {...{ journals, info, chosen, choose, isConnected, view, setView }} />
      <Transport
        {...{ replay, stops, scope }}
        setScope={stepThrough}
        isLive={isLive}
        follow={() => setHeld(undefined)}
      />
      <div class="panes">
        <main>{views[view]}</main>
        {view !== 'Messages' && <StepList replay={replay} stops={stops} />}
      </div>
    </>
  );
}
