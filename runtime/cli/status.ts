import type { Colors } from 'picocolors/types.js';
import { printable } from '../../machines/policy/wording.ts';
import type { Figure, Presence, Status } from '../index.ts';
import { figure, size } from './figures.ts';
import { paintVerdict } from './render.ts';

const when = (time: string): string => new Date(time).toLocaleString();

function describeResident(resident: Presence): string {
  if (resident.state === 'serving')
    return `process ${resident.pid}, since ${when(resident.since)}, ${resident.isVerifying ? 'verifying' : 'idle'}`;
  return resident.state === 'none' || resident.state === 'off' ? resident.state : `${resident.state}: see ues doctor`;
}

/** A verdict leads the line, and has its colour, only while it holds. */
function describeVerdict(last: Status['last'], colours: Colors): string {
  if (!last) return 'none yet. Run ues verify.';
  const { verdict, at, holds, because } = last;
  if (holds) return `${paintVerdict(verdict, colours)}, given at ${when(at)}, still holds`;
  const standing = colours.yellow(colours.bold(holds === false ? 'STALE' : 'UNKNOWN'));
  return `${standing}: the last one ${verdict === 'PASS' ? 'passed' : `was ${verdict}`} at ${when(at)}. ${printable(because)}`;
}

function describeReceipts({ last, receipts: { proven, unproven, widened } }: Status, { dim }: Colors): string {
  if (last && !proven.value && !unproven.value)
    return 'none that apply. Each is for one command, one version of Node and one build of ues.';
  return `${proven.value} proven, ${unproven.value} to run, ${widened.value} widened ${dim(proven.provenance)}`;
}

function describeLeases(leases: Status['leases'], { dim }: Colors): string {
  const inUse = Object.entries(leases).flatMap(([name, { cap, held, waiting }]) => {
    const queue = waiting.value ? `, ${waiting.value} waiting` : '';
    return held.value || waiting.value ? `${name} ${held.value}/${cap.value}${queue}` : [];
  });
  const provenance = Object.values(leases)[0]?.held.provenance ?? 'NOT_MEASURED';
  return `${provenance === 'NOT_MEASURED' ? '-' : inUse.join('; ') || 'none held'} ${dim(provenance)}`;
}

export function renderStatus(status: Status, colours: Colors): string {
  const { index, advisor, state } = status;
  const labelled = (one: Figure, unit?: (value: number) => string): string => figure(one, colours, unit).join(' ');
  const rows = [
    ['verdict', describeVerdict(status.last, colours)],
    ['receipts', describeReceipts(status, colours)],
    ['resident', describeResident(status.resident)],
    ['leases', describeLeases(status.leases, colours)],
    [
      'index',
      index.updatedAt ? `${labelled(index.bytes, size)}, updated at ${when(index.updatedAt)}` : 'not built yet',
    ],
    ['advisor', advisor.mode === 'off' ? 'off' : `${advisor.mode}, ${advisor.provider}`],
    ['state', `${labelled(state.bytes, size)} in ${printable(state.folder)}`],
    ...status.notes.map((note) => ['note', printable(note)]),
  ];
  return rows.map(([label = '', value]) => `${colours.dim(label.padEnd(9))}${value}`).join('\n');
}
