import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { benchContext, type ContextOptions } from './context/bench-context.ts';
import { corpora } from './context/corpora.ts';
import { benchHosts, type HostsOptions } from './hosts/bench-hosts.ts';
import { benchHistory, type HistoryOptions } from './history/bench-history.ts';
import { historySubjects } from './history/subjects.ts';
import { benchOverhead, OVERHEAD_PARTS, type OverheadOptions } from './overhead/bench-overhead.ts';
import { benchSoak, LEVELS, PARTS, type SoakOptions } from './soak/bench-soak.ts';
import { benchSoundness, type SoundnessOptions } from './soundness/bench-soundness.ts';
import { MUTATION_KINDS } from './soundness/mutate.ts';
import { checkSubjects } from './subjects/check-subjects.ts';
import { mutatedSubjects } from './subjects/mutated-subjects.ts';
import { selectSubjects, type Subject } from './subjects/subject.ts';
import { timedSubjects } from './subjects/timed-subjects.ts';
import { benchTeam, type TeamOptions } from './team/bench-team.ts';
import { benchVerify, type VerifyOptions } from './verify/bench-verify.ts';
import { benchWatch, watchedSubjects, type WatchOptions } from './watch/bench-watch.ts';

const BUILT_CLI = fileURLToPath(new URL('../dist/cli.cjs', import.meta.url));

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a positive integer.');
  return Number(text);
}

function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('Expected a positive number.');
  return Number(text);
}

function subjectOption(subjects: readonly Pick<Subject, 'name'>[]): Option {
  return new Option('--subject <name>', 'only this subject').choices(subjects.map(({ name }) => name));
}

const program = new Command('npm run bench --');

function benchmark(name: string, subjects: readonly Pick<Subject, 'name'>[]): Command {
  return program
    .command(name)
    .addOption(subjectOption(subjects))
    .option('--seed <n>', 'seed of the edits', positiveInteger, 1)
    .option('--json <file>', 'also write every measurement to this file')
    .option('--cli <file>', 'the build of ues to measure', BUILT_CLI);
}

program
  .command('soak', { isDefault: true })
  .description('run many tasks at once under injected faults, and check the invariants (the default)')
  .option('--minutes <n>', 'about how long it lasts', positiveNumber, 2)
  .option(
    '--levels <list>',
    'numbers of concurrent runs, with commas',
    (list) => list.split(',').map(positiveInteger),
    LEVELS,
  )
  .addOption(new Option('--only <part>', 'only this part').choices(PARTS))
  .option('--seed <n>', 'seed of the edits and faults', positiveInteger, 1)
  .option('--json <file>', 'also write every measurement to this file')
  .action((options: SoakOptions) => benchSoak(options));

benchmark('verify', timedSubjects)
  .description('time `ues verify` beside the plain command and the fastest peer')
  .option('--edits <n>', 'one-function edits for each subject', positiveInteger, 10)
  .action((options: VerifyOptions) => benchVerify(options));

benchmark('history', historySubjects)
  .description('replay successive versions, and time each verdict beside the fastest peers')
  .option('--steps <n>', 'how many of the newest versions, or seeded edits, to replay', positiveInteger, 10)
  .option('--files <pattern>', 'keep only the test files that match, for a trial', (text) => RegExp(text), /(?:)/)
  .addOption(new Option('--only <part>', 'only one-shot commands, or only watchers').choices(['cold', 'warm']))
  .action((options: HistoryOptions) => benchHistory(options));

benchmark('watch', watchedSubjects)
  .description("time `ues watch` beside Vitest's watch mode, and measure its memory and idle CPU")
  .option('--edits <n>', 'one-function edits that are timed', positiveInteger, 8)
  .option('--endurance-edits <n>', 'edits of a small project, for memory', positiveInteger, 1000)
  .addOption(new Option('--only <part>', 'only this part').choices(['saves', 'endurance']))
  .action((options: WatchOptions) => benchWatch(options));

benchmark('soundness', mutatedSubjects)
  .description('compare the verdict on seeded mutations with a fresh full run')
  .option('--mutations <n>', 'mutations, shared among the subjects', positiveInteger, 320)
  .option('--only <n>', 'replay just the mutation with this number', positiveInteger)
  .addOption(new Option('--kind <kind>', 'only mutations of this kind').choices(MUTATION_KINDS))
  .option('--jobs <n>', 'subjects to run at once', positiveInteger, 1)
  .action((options: SoundnessOptions) => benchSoundness(options));

benchmark('context', corpora)
  .description('time the search index beside codegraph and ripgrep')
  .action((options: ContextOptions) => benchContext(options));

program
  .command('hosts')
  .description('time hooks that have nothing to do, check background proof, and weigh output economy')
  .option('--runs <n>', 'times that each hook is run', positiveInteger, 30)
  .addOption(new Option('--only <part>', 'only this part').choices(['hooks', 'economy']))
  .option('--json <file>', 'also write every measurement to this file')
  .option('--cli <file>', 'the build of ues to measure', BUILT_CLI)
  .action((options: HostsOptions) => benchHosts(options));

program
  .command('overhead')
  .description(
    'time verdicts with nothing changed, a project ten times the size, and every call through each interface',
  )
  .option('--tests <n>', 'test files of the large project', positiveInteger, 2000)
  .addOption(new Option('--only <part>', 'only this part').choices(OVERHEAD_PARTS))
  .option('--json <file>', 'also write every measurement to this file')
  .option('--cli <file>', 'the build of ues to measure', BUILT_CLI)
  .action((options: OverheadOptions) => benchOverhead(options));

benchmark('team', timedSubjects)
  .description('time four workers against one; with a subject, what a second clone of it reuses')
  .action((options: TeamOptions) => benchTeam(options));

const allSubjects = [...timedSubjects, ...mutatedSubjects];
program
  .command('prepare')
  .description('install the subjects and run their plain command once')
  .addOption(subjectOption(allSubjects))
  .action(({ subject }: { subject?: string }) => checkSubjects(selectSubjects(allSubjects, subject)));

// Children have their own process groups, so Ctrl-C reaches them only through our exit handlers.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.once(signal, () => process.exit(128 + constants.signals[signal]));
}

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
