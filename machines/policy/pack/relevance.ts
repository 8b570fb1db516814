import { termsOf, wordsOf } from '../search/terms.ts';

/** With a handful of texts there are no frequencies to tell these by. */
const EMPTY_WORDS =
  'a about add after all an and any are as at be bug by can change code do file fix for from has have help how if in into is issue it its make new no not of on or should skill so task that the their this to too up update use user was we when which will with work you your';
const READ_CHARS = 2000;
/** One shared word is chance, unless it is in the title or the task has hardly any other. */
const [TITLE_POINTS, NEEDED_POINTS, FEW_TERMS] = [2, 2, 3];

const termsIn = (text: string): Set<number> =>
  new Set(wordsOf(text.slice(0, READ_CHARS)).flatMap((word) => termsOf(word)));

/** Of a few short texts, those that bear on the task, the closest first. */
export function mostRelevant<Item>(
  task: string,
  items: Item[],
  textsOf: (item: Item) => [title: string, body: string],
  most: number,
): Item[] {
  if (items.length === 0) return [];
  const empty = termsIn(EMPTY_WORDS);
  const wanted = [...termsIn(task)].filter((term) => !empty.has(term));
  const scored = items.map((item) => {
    const [title, body] = textsOf(item).map(termsIn);
    const points = wanted.reduce((sum, term) => sum + (title?.has(term) ? TITLE_POINTS : Number(body?.has(term))), 0);
    return { item, points };
  });
  return scored
    .filter(({ points }) => points >= (wanted.length <= FEW_TERMS ? 1 : NEEDED_POINTS))
    .sort((a, b) => b.points - a.points)
    .slice(0, most)
    .map(({ item }) => item);
}
