// Which descriptions serve a model, by what the verifier made of its work.
import { hash } from 'node:crypto';
import * as z from 'zod/mini';
import { DescriptionProfile, type Standing } from '../../contracts/tools.ts';
import { sum } from '../telemetry/figures.ts';
import { DESCRIPTION_LEARNER as BOUNDS } from './bounds.ts';

export const DescriptionSample = z.object({
  key: z.string(),
  profile: DescriptionProfile,
  hasPassed: z.boolean(),
  calls: z.number(),
  /** Calls of a tool that is not there, or with arguments that it does not take. */
  misuses: z.number(),
});
export type DescriptionSample = z.infer<typeof DescriptionSample>;

const SHORTER = { full: 'compact', compact: 'minimal', minimal: 'minimal' } as const;

/** `vendor/name-4.5-large-20260101` is of the family `name large`. */
function familyOf(model: string): string {
  const words = model.slice(model.lastIndexOf('/') + 1).toLowerCase();
  return (words.match(/(?<![a-z\d])[a-z]{2,}/g) ?? [])
    .filter((word) => !['latest', 'preview'].includes(word))
    .join(' ');
}

/** What was proven for one surface says nothing of another. */
export function learnerKey(model: string, { isHighRisk, isPlanning }: Standing, shown: string[]): string {
  return hash(
    'sha256',
    JSON.stringify([familyOf(model), isHighRisk, isPlanning, shown.toSorted(), BOUNDS.schemaVersion]),
  );
}

function isHealthy(samples: DescriptionSample[]): boolean {
  const passes = samples.filter(({ hasPassed }) => hasPassed).length;
  const [calls, misuses] = [sum(samples.map((one) => one.calls)), sum(samples.map((one) => one.misuses))];
  return passes >= samples.length * BOUNDS.leastPassRate && misuses <= calls * BOUNDS.mostMisuseRate;
}

/** The budget's profile; one step shorter once that has proven itself; and `full` at any drop, until it has aged out. */
export function learnedProfile(standing: Standing, key: string, all: DescriptionSample[]): DescriptionProfile {
  const planned = standing.budget.toolDescriptionProfile;
  const recent = all.filter((sample) => sample.key === key).slice(-BOUNDS.window);
  const under = (profile: DescriptionProfile): DescriptionSample[] => recent.filter((one) => one.profile === profile);
  if (!isHealthy(under('compact')) || !isHealthy(under('minimal'))) return 'full';
  // Work under the shorter profile goes on proving it, after the samples that promoted it have aged out.
  const proof = recent.filter(({ profile }) => profile === planned || profile === SHORTER[planned]);
  return !standing.isHighRisk && proof.length >= BOUNDS.leastSamples && isHealthy(proof) ? SHORTER[planned] : planned;
}
