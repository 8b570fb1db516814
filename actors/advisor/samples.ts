import path from 'node:path';
import * as z from 'zod/mini';
import { LEARNER } from '../../machines/policy/advisor/bounds.ts';
import { Sample } from '../../machines/policy/advisor/learner.ts';
import type { Settings } from '../shared/actor.ts';
import { digest } from '../shared/digest.ts';
import { readRecord, writeRecord } from '../shared/records.ts';

/** What one advisor has earned says nothing of another. */
function fileOf({ stateFolder, user, hasHostAdvisor }: Settings): string {
  const advisor = hasHostAdvisor ? 'host' : `${user.advisorProvider} ${user.advisorModel}`;
  return path.join(stateFolder, 'advisor', `samples.${digest(advisor)}`);
}

export function readSamples(settings: Settings): Sample[] {
  return readRecord(fileOf(settings), z.array(Sample)) ?? [];
}

export function addSamples(settings: Settings, samples: Sample[]): void {
  writeRecord(fileOf(settings), [...readSamples(settings), ...samples].slice(-LEARNER.keptSamples));
}
