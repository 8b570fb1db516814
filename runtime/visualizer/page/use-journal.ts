import { useEffect, useMemo, useReducer, useState } from 'preact/hooks';
import type { JournalInfo } from '../../../machines/contracts/journal.ts';
import type { News } from '../news.ts';
import { addressOf } from './address.ts';
import { Story } from './story.ts';

export interface Followed {
  /** Undefined until the server has answered. */
  journals: JournalInfo[] | undefined;
  story: Story;
  isConnected: boolean;
  /** Forgets the parts that the server has dropped. */
  reload: () => void;
}

/** One journal, as it grows. */
export function useJournal(journal: string | undefined): Followed {
  const [journals, setJournals] = useState<JournalInfo[]>();
  const [isConnected, setConnected] = useState(true);
  const [loads, reload] = useReducer<number, void>((count) => count + 1, 0);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const story = useMemo(() => new Story(), [journal, loads]);

  useEffect(() => {
    const source = new EventSource(addressOf('feed', journal === undefined ? {} : { journal }));
    source.addEventListener('message', ({ data }: MessageEvent<string>) => {
      const news = JSON.parse(data) as News;
      if ('journals' in news) return setJournals(news.journals);
      story.add(news.entries);
      redraw();
    });
    source.addEventListener('open', () => {
      setConnected(true);
      // A feed that reconnects starts from the beginning.
      if (story.steps.length > 0) reload();
    });
    source.addEventListener('error', () => setConnected(false));
    return () => source.close();
  }, [story]);

  return { journals, story, isConnected, reload };
}
