import { createRandom } from '../shared/random.ts';
import type { Mutant, Mutator } from './mutate.ts';
import { mutators } from './mutators.ts';
import type { Survey } from './survey.ts';

export interface Mutation extends Mutant, Pick<Mutator, 'kind' | 'name'> {
  number: number;
}

const MAX_DRAWS = 1000;

/** Mutations 1 to `count`, all different. Each is the same whatever the count, so it can be replayed by number. */
export function drawMutations(
  survey: Survey,
  subjectName: string,
  seed: number,
  count: number,
  kind?: string,
): Mutation[] {
  const candidates = mutators.filter((mutator) => (kind ?? mutator.kind) === mutator.kind);
  const seen = new Set<string>();
  function draw(number: number): Mutation {
    const random = createRandom(seed, subjectName, number);
    for (let attempt = 0; attempt < MAX_DRAWS; attempt++) {
      const mutator = random.pickWeighted(candidates);
      const mutant = mutator.mutate(survey, random, number);
      const content = JSON.stringify(mutant?.change);
      if (!mutant || seen.has(content)) continue;
      seen.add(content);
      return { number, kind: mutator.kind, name: mutator.name, ...mutant };
    }
    throw new Error(`${subjectName} has nothing left to mutate`);
  }
  return Array.from({ length: count }, (_, index) => draw(index + 1));
}
