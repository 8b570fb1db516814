import type { EvidenceAnswer, EvidenceRequest } from '../../contracts/advisor.ts';
import { EVIDENCE, EVIDENCE_CHARS, type EvidenceKind } from './bounds.ts';
import type { EvidenceAmount } from './decide.ts';
import { fitRows, type Row } from './rows.ts';

export interface Wanted {
  kind: string;
  target: string;
}

/** Rows that have been contained and redacted, or why there are none. */
export type Found = Row[] | { refusal: string };

export interface Dossier extends EvidenceAmount {
  /** To append to a message. Empty where nothing was asked for. */
  text: string;
  answers: EvidenceAnswer[];
}

/** Kept back for each request, so that every one is answered. */
const NOTICE_CHARS = 100;

export function isEvidenceKind(kind: string): kind is EvidenceKind {
  return Object.hasOwn(EVIDENCE_CHARS, kind);
}

export function wantedBy(requests: EvidenceRequest[]): Wanted[] {
  const line = (text: string): string =>
    text
      .slice(0, EVIDENCE.targetChars)
      .replaceAll(/[\p{C}\s]+/gu, ' ')
      .trim();
  const all = requests.map(({ kind, target }) => ({ kind: line(kind), target: line(target ?? '') }));
  return [...new Map(all.map((one) => [`${one.kind} ${one.target}`, one])).values()].slice(0, EVIDENCE.heard);
}

/** Serves the requests in order while there is room, and says of each other one why it was refused. */
export function compileDossier(items: (Wanted & { found: Found })[], room: EvidenceAmount): Dossier {
  const dossier: Dossier = { text: '', answers: [], requests: 0, chars: 0 };
  const headingOf = ({ kind, target }: Wanted): string => `\n\n## EVIDENCE ${kind} ${target}`.trimEnd();
  const reserve = items.reduce((sum, item) => sum + headingOf(item).length + NOTICE_CHARS, 0);
  const serve = (kind: string, found: Found): string | { refusal: string } => {
    if (!isEvidenceKind(kind)) return { refusal: 'there is no such kind of evidence' };
    if ('refusal' in found) return found;
    if (found.length === 0) return { refusal: 'there is none' };
    if (dossier.requests >= room.requests) return { refusal: 'the budget of requests is spent' };
    const left = Math.min(EVIDENCE_CHARS[kind], room.chars - reserve - dossier.chars);
    const { text, dropped } = fitRows(found, left, kind !== 'diff');
    return dropped > 0 && text.length < EVIDENCE.leastChars ? { refusal: 'the budget of characters is spent' } : text;
  };
  for (const { found, ...wanted } of items) {
    const served = serve(wanted.kind, found);
    const isServed = typeof served === 'string';
    dossier.text += `${headingOf(wanted)}\n${isServed ? served : `Refused: ${served.refusal}.`}`;
    dossier.answers.push({ ...wanted, ...(isServed ? { chars: served.length } : { chars: 0, ...served }) });
    dossier.requests += Number(isServed);
    dossier.chars += isServed ? served.length : 0;
  }
  return dossier;
}
