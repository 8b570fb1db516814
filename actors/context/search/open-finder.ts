import type { Discovery } from '../../../machines/contracts/search.ts';
import { queryOf } from '../../../machines/policy/search/query.ts';
import { Ranking, type Sources } from '../../../machines/policy/search/rank.ts';
import { termsOf, wordsOf } from '../../../machines/policy/search/terms.ts';
import type { Settings } from '../../shared/actor.ts';
import type { Governor } from '../../shared/lease.ts';
import { discover } from './discover.ts';
import type { Finder, Survey } from './finder.ts';
import { Lister, type Listing } from './listing.ts';
import { rankFiles } from './rank-files.ts';
import type { SearchIndex } from './search-index.ts';
import { searchLight } from './search-light.ts';

function surveyOf(listing: Listing, openIndex: () => Promise<SearchIndex>): Survey {
  let discovered: { text: string; discovery: Discovery } | undefined;
  let sources: Sources | undefined;
  const indexed = (): Sources => {
    if (!sources) throw new Error('The index must be updated before it is searched.');
    return sources;
  };
  const survey: Survey = {
    paths: listing.catalog.paths,
    async discover(text, signal) {
      if (discovered?.text === text) return discovered.discovery;
      const discovery = await discover(listing, text, signal);
      discovered = { text, discovery };
      return discovery;
    },
    searchLight: async (task, signal) => searchLight(listing, task, await survey.discover(task, signal), signal),
    async updateIndex(signal) {
      const update = await (await openIndex()).update(listing, signal);
      sources = { catalog: listing.catalog, corpus: update.corpus, history: update.history };
      return { files: listing.entries.length, indexed: update.indexed };
    },
    searchFull: (task, signal) => rankFiles(listing, new Ranking(indexed(), queryOf(listing.catalog, task)), signal),
    filesWith: (word) =>
      indexed()
        .corpus.filesWith(wordsOf(word).flatMap((each) => termsOf(each)))
        .map((file) => listing.catalog.pathOf(file))
        .sort(),
  };
  return survey;
}

export function openFinder(settings: Settings, governor: Governor): Finder {
  const lister = new Lister(settings);
  let index: Promise<SearchIndex> | undefined;
  let last: { listing: Listing; survey: Survey } | undefined;
  const openIndex = (): Promise<SearchIndex> =>
    (index ??= import('./search-index.ts').then((module) => new module.SearchIndex(settings, governor)));
  return {
    async survey(signal) {
      const listing = await lister.list(signal);
      if (last?.listing !== listing) last = { listing, survey: surveyOf(listing, openIndex) };
      return last.survey;
    },
    close: async () => (await index)?.close(),
  };
}
