import { availableParallelism } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { openHistorySubject } from '../history/bench-history.ts';
import { zodCanaries } from '../history/subjects.ts';
import { outputTail, runOrThrow, type Command } from '../shared/run-command.ts';
import { progress } from '../shared/output.ts';
import { verifyCommand } from '../shared/ues.ts';
import { Embedded } from './embedded.ts';
import { medians, prove, type Timer } from './timing.ts';

/** Median milliseconds. */
export type Unchanged = Record<'node' | 'vitest' | 'turbo' | 'oneShot' | 'resident', number>;

const subject: typeof zodCanaries = {
  ...zodCanaries,
  name: 'zod-turbo',
  devDependencies: { ...zodCanaries.devDependencies, turbo: '2.11.19' },
  addedFiles: {
    ...zodCanaries.addedFiles,
    '.gitignore': 'node_modules\n.turbo\n',
    'turbo.json': '{ "dangerouslyDisablePackageManagerCheck": true, "daemon": false, "tasks": { "test": {} } }\n',
  },
};

const OFFLINE = { TURBO_TELEMETRY_DISABLED: '1', TURBO_NO_UPDATE_NOTIFIER: '1', npm_config_update_notifier: 'false' };
/** A supervisor that stays has answered before. */
const RESIDENT_WARM_UPS = 10;

/** zod, once every contender has seen it pass. */
export async function measureUnchanged(cli: string, runs: number): Promise<Unchanged> {
  const checkout = await openHistorySubject(subject);
  const place = { ...checkout, env: { ...checkout.env, ...OFFLINE } };
  const flags = ['--sinceLastRun', `--maxWorkers=${availableParallelism()}`];
  const vitest: Command = ['vitest', 'run', ...flags];
  // With Vitest's flags, Turborepo's one miss repeats no test.
  const turbo: Command = ['turbo', 'run', 'test', '--cache=local:rw', '--', ...flags];
  const ues = verifyCommand(cli, checkout.node);

  progress('zod: the first run of each');
  for (const command of [vitest, turbo]) await runOrThrow(command, place);
  await runOrThrow(ues, place);

  const timer =
    (command: Command, sign: RegExp): Timer =>
    async () => {
      const run = await runOrThrow(command, place);
      if (!sign.test(stripVTControlCharacters(outputTail(run))))
        throw new Error(`${command[0]} found work to do:\n${outputTail(run)}`);
      return run.wallMs;
    };
  await using embedded = new Embedded(cli, place, 'private');
  for (let call = 0; call < RESIDENT_WARM_UPS; call++) await embedded.time('verify');
  return await medians(
    {
      node: timer([checkout.node, '-e', '0'], /^$/),
      vitest: timer(vitest, /^(?![^]*Tests +\d+ passed)/),
      turbo: timer(turbo, /FULL TURBO/),
      oneShot: async () => (await prove(ues, place, 0)).wallMs,
      resident: () => embedded.time('verify'),
    },
    runs,
  );
}
