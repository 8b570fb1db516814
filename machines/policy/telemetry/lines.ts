import type { Budget, ReasoningMode } from '../../contracts/budget.ts';
import type { Figure } from '../../contracts/figure.ts';
import type { Progress } from '../../contracts/observer.ts';
import type { Turn } from '../../contracts/run.ts';
import { LIMITS } from '../limits.ts';
import { describeFailure, duration, failureHeading, place, printable, type Palette } from '../wording.ts';

export interface Manner {
  palette: Palette;
  isDetailed: boolean;
  /** A live view has counts and lanes, so fewer lines need to stay. */
  isLive: boolean;
}

/** How many of each a verification has had, this event included. */
export type Tally = Record<'failure' | 'note', number>;

export function headerOf(version: string, mode: ReasoningMode, { executionProfile }: Budget): string {
  return `UES ${version} · ${mode.toUpperCase()} · ${executionProfile}`;
}

export function describeTurn({ kind, attempt, profile, stage }: Turn): string {
  return `attempt ${attempt}: the agent ${kind === 'plan' ? 'plans' : 'edits'} (${profile}, ${stage} context)`;
}

export function describeScan(secrets: Figure): string {
  return `secrets in this progress: ${secrets.value ?? 'unknown'} (${secrets.provenance})`;
}

/** One line of at most `noteChars`. Redact first: a cut could leave a piece of a secret that no longer looks like one. */
export function asNote(text: string): string {
  const line = printable(text).replaceAll(/\s+/g, ' ').trim();
  return line.length <= LIMITS.noteChars ? line : `${line.slice(0, LIMITS.noteChars - 1).replace(/\p{Cs}$/u, '')}…`;
}

/** The line that stays on the screen or in a log, if this event has one. */
export function describeProgress(progress: Progress, tally: Tally, manner: Manner): string | undefined {
  const { palette, isDetailed, isLive } = manner;
  const hasEveryStep = isDetailed || !isLive;
  switch (progress.type) {
    case 'planned':
      return hasEveryStep
        ? printable(`${progress.gate}: ${progress.toRun} to run, ${progress.reused} reused`)
        : undefined;
    case 'started':
      return isDetailed ? printable(`started ${progress.name}: ${asNote(progress.because.join('; '))}`) : undefined;
    case 'finished':
      return hasEveryStep
        ? printable(`${progress.outcome} ${progress.name} (${duration(progress.durationMs)})`)
        : undefined;
    case 'note': {
      const most = isDetailed ? LIMITS.detailedNotes : LIMITS.compactNotes;
      if (tally.note <= most) return asNote(progress.text);
      return tally.note === most + 1 ? 'Further notes are in the journal: see ues inspect.' : undefined;
    }
    case 'diagnostic': {
      const { gate, location, message } = progress;
      return printable(`early hint, for ${gate} to confirm: ${place(location)} ${asNote(message)}`);
    }
    case 'failure':
      // The final report holds every failure in full; the stream need not bury the reader twice.
      return tally.failure <= (isDetailed ? LIMITS.detailedFailures : LIMITS.compactFailures)
        ? describeFailure(progress.failure, palette)
        : `${palette.red('✗')} ${failureHeading(progress.failure)}`;
    case 'settled':
      return undefined;
  }
}
