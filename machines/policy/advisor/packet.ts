import { hash } from 'node:crypto';
import type { AdvisorTurn } from '../../contracts/advisor.ts';
import { ROTATION } from './bounds.ts';
import { fitRows, type Fitted, type Row } from './rows.ts';

interface Layout {
  /** Of the room that the fixed sections leave. What a section does not use goes to the others. */
  share: number | 'fixed';
  /** Stands in a first packet where there are no rows. A section without it is left out then. */
  whenEmpty?: string;
  isUnbroken?: boolean;
  mostChars?: number;
}

/** In the order of a packet: what changes least comes first, for the provider's prefix cache. */
const LAYOUT = {
  instructions: { share: 'fixed' },
  verification: { share: 'fixed' },
  constraints: { share: 0.13, whenEmpty: 'None are stated.' },
  requirements: { share: 0.13, whenEmpty: 'None beyond the task.' },
  task: { share: 0.26, isUnbroken: true },
  context: { share: 0.12 },
  resume: { share: 0.08, mostChars: ROTATION.capsuleChars },
  diff: { share: 0.14 },
  failures: { share: 0.14 },
  request: { share: 'fixed' },
} satisfies Record<string, Layout>;
export type SectionName = keyof typeof LAYOUT;

const NAMES = Object.keys(LAYOUT) as SectionName[];
const GAP = '\n\n';
const EMPTIED = 'Nothing now.';

export type Sections = Record<SectionName, Row[]>;

/** A digest of each section that a conversation has been sent. Empty for a new one. */
export type Held = Partial<Record<SectionName, string>>;

export interface Packet extends Pick<AdvisorTurn, 'omittedChangedSections' | 'isPartial'> {
  text: string;
  changedSections: SectionName[];
  /** Once this packet has arrived. */
  held: Held;
}

const layoutOf = (name: SectionName): Layout => LAYOUT[name];
const headingOf = (name: SectionName): string => `## ${name.toUpperCase()}\n`;
const digestOf = (rows: Row[]): string => hash('sha256', rows.map(({ text }) => text).join('\0'));

/** Each section gets its share; then all that want more divide what is left, by the same shares; then one by one. */
function fitAll(wanted: [SectionName, Row[]][], maxChars: number): Map<SectionName, Fitted> {
  const fitted = new Map<SectionName, Fitted>();
  let room = maxChars - wanted.reduce((sum, [name]) => sum + headingOf(name).length + GAP.length, 0);
  const grow = ([name, rows]: [SectionName, Row[]], more: number): void => {
    const { isUnbroken, mostChars = Infinity } = layoutOf(name);
    const had = fitted.get(name)?.text.length ?? 0;
    const next = fitRows(rows, Math.min(mostChars, had + Math.floor(more)), isUnbroken);
    fitted.set(name, next);
    room -= next.text.length - had;
  };
  const shareOf = ([name]: [SectionName, Row[]]): number => Number(layoutOf(name).share);
  const hungry = (): [SectionName, Row[]][] => wanted.filter(([name]) => fitted.get(name)?.dropped !== 0);

  for (const section of wanted) if (layoutOf(section[0]).share === 'fixed') grow(section, room);
  for (let round = 0; round < 2; round++) {
    const sections = hungry();
    const unit = room / sections.reduce((sum, section) => sum + shareOf(section), 0);
    for (const section of sections) grow(section, unit * shareOf(section));
  }
  for (const section of hungry().sort((a, b) => shareOf(b) - shareOf(a))) grow(section, room);
  return fitted;
}

/** The message that brings a conversation up to date: a whole packet for a new one, and otherwise a delta. */
export function composePacket(sections: Sections, held: Held, maxChars: number): Packet {
  const wanted = NAMES.flatMap((name): [SectionName, Row[]][] => {
    const rows = sections[name];
    if (held[name] === digestOf(rows) && name !== 'request') return [];
    if (rows.length > 0) return [[name, rows]];
    const standIn = layoutOf(name).whenEmpty ?? (held[name] && name !== 'resume' ? EMPTIED : undefined);
    return standIn ? [[name, [{ text: standIn, rank: 0 }]]] : [];
  });
  const fitted = fitAll(wanted, maxChars);
  const names = wanted.map(([name]) => name);
  // One that kept no row still has its heading, so the advisor knows that what it holds is out of date.
  const sent = names.filter((name) => fitted.get(name)?.kept);
  return {
    text: names.map((name) => headingOf(name) + fitted.get(name)?.text).join(GAP),
    changedSections: sent,
    omittedChangedSections: names.filter((name) => !sent.includes(name)),
    isPartial: [...fitted.values()].some(({ dropped }) => dropped > 0),
    held: { ...held, ...Object.fromEntries(sent.map((name) => [name, digestOf(sections[name])])) },
  };
}
