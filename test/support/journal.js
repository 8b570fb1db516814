import { listJournals, readJournal } from '../../actors/shared/journal-reader.ts';

export const placeOf = (sample) => ({ stateFolder: sample.path('.git/ues/v1'), root: sample.root });

/** The entries of a sample's newest journal. */
export function journalOf(sample) {
  const place = placeOf(sample);
  return readJournal(place.stateFolder, listJournals(place)[0].id);
}
