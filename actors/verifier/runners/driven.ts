import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { globKey } from '../../../machines/contracts/inputs.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { unlessAborted } from '../../shared/abort.ts';
import { fromRoot, toPosix } from '../../shared/paths.ts';
import { DriverSession, type DriverSpec, type Loan, type Message } from './driver-session.ts';
import { foldEventLog, newFootprint } from './event-log.ts';
import { commandLine, doubtAbout, incomplete, locationIn, missingTool, placed, readLog, tailOf } from './outcomes.ts';
import type { Attempt, FileFinding, Listing, Runner, RunnerContext, RunOptions, UnitResult } from './runner.ts';
import { StaleWorkers } from './stale-workers.ts';

export function drivenRunner(context: RunnerContext, spec: DriverSpec): Runner {
  const { root, cwd, gate, launcher, drivers, edits } = context;
  let { ahead } = context;
  let waiting: Loan | undefined;

  /** A driver that was started earlier is taken only if it `suits`. */
  async function open(record: boolean, suits: (kept: DriverSession) => boolean): Promise<Loan> {
    const warm = record ? await drivers?.borrow(context, spec, suits) : undefined;
    if (warm) return warm;
    const session = (record && ahead) || new DriverSession(context, launcher, record ? 'recorded' : 'unrecorded');
    ahead = undefined;
    await session.open(context, spec);
    return { session, [Symbol.asyncDispose]: () => session.kill() };
  }

  /** What it has listed may be out of date, and a unit may be several files. */
  function hasListed({ listed }: DriverSession, units: Unit[]): boolean {
    const filesOf = new Map(listed?.units.map(({ id, files }) => [id, files.map((file) => fromRoot(root, file))]));
    return units.every(({ id, files }) => isDeepStrictEqual(filesOf.get(id)?.toSorted(), files.toSorted()));
  }

  /** What to make of a driver that ended without saying what it should have. */
  function breakdown({ exit, listed, ended, log }: DriverSession, name: string): Pick<Attempt, 'findings' | 'doubt'> {
    const doubt = exit && doubtAbout(exit, name, log);
    // A runner that crashes in mid-run has said nothing about the project.
    const hasCrashed = listed !== undefined && !ended;
    if (doubt || hasCrashed || !exit?.code)
      return { findings: [], doubt: doubt ?? incomplete(name, 'did not finish', log) };
    const output = readLog(log);
    return { findings: [{ test: gate.name, message: tailOf(output), location: locationIn(output, root) }] };
  }

  function located({ test, message, file, location }: FileFinding): FileFinding {
    return { test, message, file: file && fromRoot(root, file), location: location && placed(root, cwd, location) };
  }

  function resultOf(session: DriverSession, unit: Unit, message: Message<'finished'>): UnitResult {
    const { log, startedAtMs } = session;
    const footprint = session.record ? newFootprint(root, session.footprint) : session.footprint;
    if (session.record) {
      for (const events of message.eventLogs) foldEventLog(footprint, events);
      if (message.eventLogs.length === 0) footprint.add(['opaque', 'it ran unrecorded', null]);
      for (const file of unit.files) footprint.add(['read', toPosix(path.resolve(root, file)), true]);
    }
    const skipped = message.skipped.map(({ file, test }) => ({ file: fromRoot(root, file), test }));
    return {
      unit,
      findings: message.findings.map(located),
      doubt: message.doubt === undefined ? undefined : incomplete(unit.id, message.doubt, log),
      tests: { passed: message.passed, skipped },
      durationMs: message.durationMs,
      log,
      footprint,
      startedAtMs,
    };
  }

  async function drive(session: DriverSession, units: Unit[], options: RunOptions): Promise<void> {
    const { cores } = launcher.settings;
    const { listed, log, footprint, startedAtMs } = session;
    const byId = new Map(units.map((unit) => [unit.id, unit]));
    const results = new Map<string, UnitResult>();
    const work = new StaleWorkers(context, session);

    const fileCount = units.reduce((sum, unit) => sum + unit.files.length, 0);
    const workers = Math.min(options.alone ? 1 : cores, fileCount, listed?.maxWorkers ?? cores);
    await using _lease = await launcher.lease('CPU_HEAVY', options.alone ? cores : workers);
    if (listed) await session.order({ units: [...byId.keys()], workers });
    // Ending it would skip a global teardown.
    using staleness = listed?.hasTeardown ? undefined : edits?.cancelWhen(() => work.verdict(), session);
    for (let message; listed && !session.isReady && (message = await unlessAborted(session.next(), launcher.signal));) {
      const unit = 'unit' in message ? byId.get(message.unit) : undefined;
      if (unit && message.type === 'started') {
        work.running.add(unit);
        options.onStart(unit);
      }
      if (unit && message.type === 'failing') options.onFailing?.(unit, located(message.finding), session.log);
      if (!unit || message.type !== 'finished') continue;
      work.finish(unit, message.eventLogs);
      const result = resultOf(session, unit, message);
      results.set(unit.id, result);
      if (!listed.hasTeardown || result.findings.length > 0) options.onResult(result);
    }

    const late = session.ended?.findings ?? [];
    const isClean = session.ended !== undefined && (session.isReady || session.exit?.code === 0);
    const cancelledFor = staleness?.cancelledFor;
    const blank = { tests: { passed: 0, skipped: [] }, durationMs: 0, log, footprint, startedAtMs };
    for (const unit of units) {
      const result = results.get(unit.id);
      const findings = late.filter((finding) => (finding.unit ?? unit.id) === unit.id).map(located);
      if (result?.findings.length) continue;
      if (findings.length > 0) options.onResult({ ...blank, ...result, unit, findings });
      else if (cancelledFor && !result) {
        if (work.running.has(unit)) options.onResult({ ...blank, unit, findings, cancelledFor });
      } else if (!result || (!isClean && (listed?.hasTeardown || !session.exit?.signal))) {
        options.onResult({ ...blank, unit, ...breakdown(session, unit.id) });
      } else if (listed?.hasTeardown) options.onResult(result);
    }
  }

  return {
    async list(record): Promise<Listing> {
      if (!spec.runnerFolder) {
        const doubt = missingTool(spec.name, gate.name);
        return { units: [], findings: [], doubt, log: '', footprint: newFootprint(root), startedAtMs: 0 };
      }
      await waiting?.[Symbol.asyncDispose]();
      const { session } = (waiting = await open(record, () => false));
      const { listed, log, footprint, startedAtMs } = session;
      if (!listed) return { units: [], ...breakdown(session, spec.name), log, footprint, startedAtMs };
      // The globs decide which tests there are; they are no input of any one test.
      const listing = newFootprint(root, footprint);
      for (const query of listed.globs) listing.addKey(globKey({ ...query, cwd: fromRoot(root, query.cwd) }));
      const units = listed.units.map(({ id, files, args }) => ({
        id,
        files: files.map((file) => fromRoot(root, file)),
        command: commandLine([...spec.rerun, ...args]),
      }));
      const followUps = listed.followUps.map(({ kind, args }) => ({
        id: kind === 'tests' ? gate.name : `${gate.name}: ${kind}`,
        files: [],
        command: `${gate.command} ${commandLine(args)}`.trim(),
        followUp: kind,
      }));
      return { units: [...units, ...followUps], findings: [], log, footprint: listing, startedAtMs };
    },
    async run(units, options) {
      for (const batch of options.alone ? units.map((unit) => [unit]) : [units]) {
        const ready = waiting?.session.record === options.record ? waiting : undefined;
        if (ready) waiting = undefined;
        await using loan = ready ?? (await open(options.record, (kept) => kept.isReady && hasListed(kept, batch)));
        await drive(loan.session, batch, options);
      }
    },
    [Symbol.asyncDispose]: async () => await waiting?.[Symbol.asyncDispose](),
  };
}
