import type { Discovery } from '../../../machines/contracts/search.ts';
import type { Corpus } from '../../../machines/policy/search/corpus.ts';
import type { Settings } from '../../shared/actor.ts';
import type { Governor } from '../../shared/lease.ts';
import { discover } from './discover.ts';
import type { Finder, Survey } from './finder.ts';
import { Lister, type Listing } from './listing.ts';
import { filesWith, searchFull } from './search-full.ts';
import type { SearchIndex } from './search-index.ts';
import { searchLight } from './search-light.ts';

function surveyOf(listing: Listing, openIndex: () => Promise<SearchIndex>): Survey {
  let discovered: { text: string; discovery: Discovery } | undefined;
  let corpus: Corpus | undefined;
  const indexed = (): Corpus => {
    if (!corpus) throw new Error('The index must be updated before it is searched.');
    return corpus;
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
      corpus = update.corpus;
      return { files: listing.entries.length, indexed: update.indexed };
    },
    searchFull: (task, signal) => searchFull(listing, indexed(), task, signal),
    filesWith: (word) =>
      filesWith(indexed(), word)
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
