import path from 'node:path';
import { quote } from 'shell-quote';
import { DriverMessage, type DriverOptions, type DriverOrder } from '../../../machines/contracts/driver.ts';
import { globKey } from '../../../machines/contracts/inputs.ts';
import type { Exit } from '../../../machines/contracts/processes.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import { fromRoot, toPosix } from '../../shared/paths.ts';
import type { Launched } from '../launcher.ts';
import { foldEventLog, newFootprint, unobserved } from './event-log.ts';
import { doubtAbout, incomplete, locationIn, missingTool, placed, readLog, tailOf } from './outcomes.ts';
import type { Attempt, FileFinding, Listing, Runner, RunnerContext, RunOptions, UnitResult } from './runner.ts';

type Message<Type> = Extract<DriverMessage, { type: Type }>;

/** A runner that is driven through its own API, by a script of ours in its main process. */
export interface DriverSpec {
  /** The package, and the command. */
  name: string;
  /** Where the package is installed, if it is. */
  runnerFolder: string | undefined;
  script: string;
  nodeArgs: string[];
  args: string[];
  /** The words before a unit's own arguments, in the command that reruns it. */
  rerun: string[];
}

/** One life of a driver: it lists, takes one order, and exits. */
class Session {
  readonly log: string;
  readonly startedAtMs: number;
  readonly footprint: Footprint;
  readonly record: boolean;
  listed: Message<'listed'> | undefined;
  hasEnded = false;
  exit: Exit | undefined;
  readonly #context: RunnerContext;
  readonly #events: string | undefined;
  #child: Launched | undefined;
  #eventsRead = 0;

  constructor(context: RunnerContext, record: boolean) {
    const { launcher, root, gate } = context;
    this.#context = context;
    this.record = record;
    this.log = launcher.newLog(gate.name);
    this.#events = record ? launcher.newScratchFile('events') : undefined;
    this.footprint = record ? newFootprint(root) : unobserved(root, 'it ran unrecorded');
    this.startedAtMs = launcher.nowMs();
  }

  async open(spec: DriverSpec, options: DriverOptions): Promise<void> {
    const { launcher, node, cwd, env } = this.#context;
    this.#child = await launcher.start({
      argv: [node.file, ...spec.nodeArgs, launcher.asset(spec.script), JSON.stringify(options)],
      cwd,
      env: this.#events ? launcher.recording(env, { role: 'runner', log: this.#events }) : env,
      log: this.log,
      channel: true,
    });
    const first = await this.next();
    if (first?.type === 'listed') this.listed = first;
  }

  /** Undefined once the driver has exited. */
  async next(): Promise<DriverMessage | undefined> {
    const step = await this.#child?.lines().next();
    if (this.#events) this.#eventsRead = foldEventLog(this.footprint, this.#events, this.#eventsRead);
    if (step && !step.done) {
      const message = DriverMessage.parse(JSON.parse(step.value));
      this.hasEnded ||= message.type === 'ended';
      return message;
    }
    this.exit ??= step?.value;
    return undefined;
  }

  async order(order: DriverOrder): Promise<void> {
    await this.#child?.write(JSON.stringify(order));
  }

  async close(): Promise<void> {
    if (!this.exit) await this.#child?.kill();
  }

  /** What to make of a driver that ended without saying what it should have. */
  breakdown(name: string): Pick<Attempt, 'findings' | 'doubt'> {
    const { root, gate } = this.#context;
    const doubt = this.exit && doubtAbout(this.exit, name, this.log);
    // A runner that crashes in mid-run has said nothing about the project.
    const hasCrashed = this.listed !== undefined && !this.hasEnded;
    if (doubt || hasCrashed || !this.exit?.code)
      return { findings: [], doubt: doubt ?? incomplete(name, 'did not finish', this.log) };
    const output = readLog(this.log);
    return { findings: [{ test: gate.name, message: tailOf(output), location: locationIn(output, root) }] };
  }
}

export function drivenRunner(context: RunnerContext, spec: DriverSpec): Runner {
  const { root, cwd, gate, launcher } = context;
  let waiting: Session | undefined;

  async function open(record: boolean, runnerFolder: string): Promise<Session> {
    const session = new Session(context, record);
    await using _lease = await launcher.lease('CPU_HEAVY', 1);
    await session.open(spec, { runnerFolder, args: spec.args });
    // The driver is handed the package, so the look-up that found it is noted here.
    for (let folder = cwd; folder !== path.dirname(folder); folder = path.dirname(folder)) {
      session.footprint.add(['probe', toPosix(path.join(folder, 'node_modules', spec.name)), null]);
    }
    return session;
  }

  function located(findings: FileFinding[]): FileFinding[] {
    return findings.map(({ test, message, file, location }) => ({
      test,
      message,
      file: file && fromRoot(root, file),
      location: location && placed(root, cwd, location),
    }));
  }

  function resultOf(session: Session, unit: Unit, message: Message<'finished'>): UnitResult {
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
      findings: located(message.findings),
      doubt: message.doubt === undefined ? undefined : incomplete(unit.id, message.doubt, log),
      tests: { passed: message.passed, skipped },
      durationMs: message.durationMs,
      log,
      footprint,
      startedAtMs,
    };
  }

  async function drive(session: Session, units: Unit[], options: RunOptions): Promise<void> {
    const { cores } = launcher.settings;
    const { listed, log, footprint, startedAtMs } = session;
    const byId = new Map(units.map((unit) => [unit.id, unit]));
    const results = new Map<string, UnitResult>();
    let ended: Message<'ended'> | undefined;

    const fileCount = units.reduce((sum, unit) => sum + unit.files.length, 0);
    const workers = Math.min(options.alone ? 1 : cores, fileCount, listed?.maxWorkers ?? cores);
    await using _lease = await launcher.lease('CPU_HEAVY', options.alone ? cores : workers);
    if (listed) await session.order({ units: [...byId.keys()], workers });
    for (let message; listed && (message = await session.next());) {
      if (message.type === 'ended') ended = message;
      const unit = 'unit' in message ? byId.get(message.unit) : undefined;
      if (unit && message.type === 'started') options.onStart(unit);
      if (!unit || message.type !== 'finished') continue;
      const result = resultOf(session, unit, message);
      results.set(unit.id, result);
      if (!listed.hasTeardown || result.findings.length > 0) options.onResult(result);
    }

    const late = ended?.findings ?? [];
    const isClean = ended !== undefined && session.exit?.code === 0;
    const blank = { tests: { passed: 0, skipped: [] }, durationMs: 0, log, footprint, startedAtMs };
    for (const unit of units) {
      const result = results.get(unit.id);
      const findings = located(late.filter((finding) => (finding.unit ?? unit.id) === unit.id));
      if (result?.findings.length) continue;
      if (findings.length > 0) options.onResult({ ...blank, ...result, unit, findings });
      else if (!result || (!isClean && (listed?.hasTeardown || !session.exit?.signal))) {
        options.onResult({ ...blank, unit, ...session.breakdown(unit.id) });
      } else if (listed?.hasTeardown) options.onResult(result);
    }
  }

  return {
    async list(record): Promise<Listing> {
      if (!spec.runnerFolder) {
        const doubt = missingTool(spec.name, gate.name);
        return { units: [], findings: [], doubt, log: '', footprint: newFootprint(root), startedAtMs: 0 };
      }
      await waiting?.close();
      const session = (waiting = await open(record, spec.runnerFolder));
      const { listed, log, footprint, startedAtMs } = session;
      if (!listed) return { units: [], ...session.breakdown(spec.name), log, footprint, startedAtMs };
      // The globs decide which tests there are; they are no input of any one test.
      const listing = newFootprint(root, footprint);
      for (const query of listed.globs) listing.addKey(globKey({ ...query, cwd: fromRoot(root, query.cwd) }));
      const units = listed.units.map(({ id, files, args }) => ({
        id,
        files: files.map((file) => fromRoot(root, file)),
        command: quote([...spec.rerun, ...args]).replaceAll('\\=', '='),
      }));
      const followUps = listed.followUps.map(({ kind, args }) => ({
        id: kind === 'tests' ? gate.name : `${gate.name}: ${kind}`,
        files: [],
        command: `${gate.command} ${quote(args).replaceAll('\\=', '=')}`.trim(),
        followUp: kind,
      }));
      return { units: [...units, ...followUps], findings: [], log, footprint: listing, startedAtMs };
    },
    async run(units, options) {
      for (const batch of options.alone ? units.map((unit) => [unit]) : [units]) {
        const ready = waiting?.record === options.record ? waiting : undefined;
        const session = ready ?? (await open(options.record, spec.runnerFolder ?? ''));
        if (ready) waiting = undefined;
        await drive(session, batch, options).finally(() => session.close());
      }
    },
    [Symbol.asyncDispose]: async () => await waiting?.close(),
  };
}
