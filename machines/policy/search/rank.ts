import { raise, type Column } from './bm25.ts';
import type { Catalog } from './catalog.ts';
import type { Corpus } from './corpus.ts';
import { weighHistory } from './history-signals.ts';
import type { History } from './history.ts';
import { SEARCH_LIMITS } from './limits.ts';
import type { Phrase } from './phrases.ts';
import type { Query } from './query.ts';
import { weighText, type TextEvidence } from './text-signals.ts';
import { WEIGHTS, type Signal } from './weights.ts';

export interface Sources {
  catalog: Catalog;
  corpus: Corpus;
  history: History | undefined;
}

/** A phrase of the task, as found in a file. */
export interface Quote {
  phrase: Phrase;
  file: number;
  line: number;
}

const INDEX_FILE = /(?:^|\/)(?:index|__init__)\.\w+$/;
/** Source that a task is seldom about unless it says so. */
const ASIDES = [
  { files: /\.(?:d\.[cm]?ts|pyi)$/, unless: /\b(?:types?|typings?|typescript|ts|stubs?)\b/i },
  {
    files: /\.(?:s?css|less|html?)$/,
    unless: /\b(?:s?css|styles?|stylesheet|styling|html|template|colou?r|font|margin|padding)\b/i,
  },
];

function addTimes(sum: Column, column: Column, weight: number): void {
  for (let file = 0; file < sum.length; file++) sum[file] = (sum[file] ?? 0) + weight * (column[file] ?? 0);
}

/** The scores of all files for one task. */
export class Ranking {
  readonly sources: Sources;
  readonly query: Query;
  readonly text: TextEvidence;
  readonly signals: Partial<Record<Signal, Column>> = {};
  quotes: Quote[] = [];
  readonly #scores: Column;

  constructor(sources: Sources, query: Query) {
    const { catalog, corpus, history } = sources;
    this.sources = sources;
    this.query = query;
    this.#scores = this.#column();
    const source = this.#sum([catalog.marks('source'), ...query.kinds.map((kind) => catalog.marks(kind))]);
    this.text = weighText(catalog, corpus, query, source);
    const [path, frame, named] = [this.#column(), this.#column(), this.#column()];
    for (const { files, by, depth, isSure } of query.references) {
      for (const file of files) {
        if (depth !== undefined) raise(frame, file, 1 / files.length / (1 + depth));
        else if (by === 'path') raise(path, file, 1 / files.length);
        if (query.isShort && (by === 'path' || isSure)) raise(named, file, 1 / files.length);
      }
    }
    this.#add({
      ...this.text.signals,
      ...(history && weighHistory(history, query, source)),
      path,
      frame,
      named,
      source,
      unedited: this.#sum([catalog.marks('generated'), catalog.marks('asset')]),
      size: new Float32Array(corpus.fileSizes).map((size) => Math.log(10 + size)),
      index: catalog.marks(INDEX_FILE),
      aside: this.#sum(
        ASIDES.filter(({ unless }) => !unless.test(query.title)).map(({ files }) => catalog.marks(files)),
      ),
    });
  }

  /** For each phrase, the best files that have all its words together. Only reading them can tell more. */
  leads(): { phrase: Phrase; files: number[] }[] {
    return this.query.phrases.map((phrase) => ({
      phrase,
      files: this.best(SEARCH_LIMITS.phraseFiles, this.sources.corpus.filesWith(phrase.terms)),
    }));
  }

  addQuotes(quotes: Quote[]): void {
    this.quotes = quotes;
    const [quote, message, sought] = [this.#column(), this.#column(), this.#column()];
    for (const [order, phrase] of this.query.phrases.entries()) {
      const files = quotes.filter((each) => each.phrase === phrase).map(({ file }) => file);
      const sharers = Math.max(1, files.filter((file) => this.signals.source?.[file]).length);
      for (const file of files) raise(phrase.isQuoted ? quote : message, file, 1 / sharers);
      if (!this.query.isShort || !phrase.isQuoted || files.length >= SEARCH_LIMITS.phraseFiles) continue;
      // In "change 'this' to 'that'", it is the first that is sought.
      for (const file of files) raise(sought, file, 1 / Math.sqrt(files.length) / (1 + order));
    }
    this.#add({ quote, message, sought });
  }

  /** Best first. Among equals, the order is that of the paths. */
  best(count: number, files: Iterable<number> = this.#scores.keys()): number[] {
    const scores = this.#scores;
    const isAhead = (a: number, b: number): boolean =>
      (scores[a] ?? 0) > (scores[b] ?? 0) || (scores[a] === scores[b] && a < b);
    const best: number[] = [];
    for (const file of files) {
      let place = best.length;
      while (place > 0 && isAhead(file, best[place - 1] ?? 0)) place--;
      if (place < count) best.splice(place, 0, file);
      if (best.length > count) best.pop();
    }
    return best;
  }

  /** How far the best file is ahead of the next. */
  lead(): number {
    const [first = 0, second = -Infinity] = this.best(2).map((file) => this.#scores[file]);
    return first - second;
  }

  #column(): Column {
    return new Float32Array(this.sources.catalog.paths.length);
  }

  #sum(columns: Column[]): Column {
    const sum = this.#column();
    for (const column of columns) addTimes(sum, column, 1);
    return sum;
  }

  #add(signals: Partial<Record<Signal, Column>>): void {
    Object.assign(this.signals, signals);
    for (const [signal, column] of Object.entries(signals)) {
      addTimes(this.#scores, column, WEIGHTS[signal as Signal][this.sources.history ? 0 : 1]);
    }
  }
}
