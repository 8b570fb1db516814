import type { DeclaredTest } from '../contracts/baseline.ts';
import { groupBy } from './group-by.ts';

export interface PlacedTest extends DeclaredTest {
  file: string;
}

/** Shares of the words of two tests: enough alone, and enough where a title or a table also speaks for the pair. */
const ALIKE = 0.5;
const RELATED = 0.25;

const nameOf = ({ titles }: PlacedTest): string => titles.join('\0');

/** Surest first. */
const EXACT_KEYS: ((test: PlacedTest) => string)[] = [
  (test) => `${test.file}\0${nameOf(test)}\0${test.body}`,
  (test) => `${nameOf(test)}\0${test.body}`,
  (test) => `${test.file}\0${test.body}`,
  (test) => `${test.file}\0${nameOf(test)}`,
  (test) => test.body,
];

/** Zero for two tests that cannot be one. */
function likeness(old: PlacedTest, oldWords: Set<string>, test: PlacedTest): number {
  const shared = test.words.filter((word) => oldWords.has(word)).length;
  const share = (2 * shared) / (oldWords.size + test.words.length || 1);
  const imported = old.subjects.filter((subject) => !subject.startsWith('.'));
  const sharesSubject = imported.some((subject) => test.subjects.includes(subject));
  const sharesTitle = old.titles.at(-1) === test.titles.at(-1);
  if (sharesTitle && (sharesSubject || old.file === test.file || share >= RELATED)) return 1 + share;
  if (imported.length > 0 && !sharesSubject) return 0;
  return share >= ALIKE || (test.isTable && (sharesSubject || share >= RELATED)) ? share : 0;
}

/** What each test of the baseline has become. Only a table can stand for several. */
export function pairTests(before: PlacedTest[], now: PlacedTest[]): Map<PlacedTest, PlacedTest> {
  const pairs = new Map<PlacedTest, PlacedTest>();
  const runningFirst = (tests: PlacedTest[]): PlacedTest[] =>
    tests.toSorted((a, b) => Number(b.mode === 'runs') - Number(a.mode === 'runs'));
  const [open, free] = [new Set(runningFirst(before)), new Set(runningFirst(now))];
  const pair = (old: PlacedTest, test: PlacedTest): void => {
    pairs.set(old, test);
    open.delete(old);
  };
  for (const keyOf of EXACT_KEYS) {
    const byKey = groupBy([...free], keyOf);
    for (const old of open) {
      const test = byKey.get(keyOf(old))?.shift();
      if (test && free.delete(test)) pair(old, test);
    }
  }
  const candidates = [...open].flatMap((old) => {
    const words = new Set(old.words);
    return [...free].map((test) => ({ old, test, score: likeness(old, words, test) })).filter(({ score }) => score > 0);
  });
  for (const { old, test } of candidates.sort((a, b) => b.score - a.score)) {
    if (open.has(old) && (free.delete(test) || test.isTable)) pair(old, test);
  }
  return pairs;
}
