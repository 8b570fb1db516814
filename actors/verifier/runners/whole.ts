import path from 'node:path';
import type { Gate } from '../../../machines/contracts/gate.ts';
import { toolOf } from '../../../machines/policy/scripts/tools.ts';
import { literal } from '../../../machines/policy/scripts/words.ts';
import { fromRoot } from '../../shared/paths.ts';
import { runCommand, type Step } from './command.ts';
import { globInto, newFootprint } from './event-log.ts';
import { runLint } from './lint.ts';
import { runEach } from './one-by-one.ts';
import { commandLine } from './outcomes.ts';
import type { Runner, RunnerContext } from './runner.ts';
import { findCompiler, runTypeCheck } from './type-check.ts';

function stepOf({ runner, command, env }: Gate): Step {
  return { command, env, argv: runner.kind === 'program' ? runner.argv : undefined };
}

/** A gate that is one unit: a command, or several that only make sense together. */
export function wholeRunner(context: RunnerContext): Runner {
  const { gate, launcher, root } = context;
  const steps = (gate.runner.kind === 'steps' ? gate.runner.gates : [gate]).map(stepOf);
  const argv = stepOf(gate).argv ?? [];
  return {
    list: async () => ({
      units: [{ id: gate.name, files: [], command: gate.command }],
      findings: [],
      log: '',
      footprint: newFootprint(root),
      startedAtMs: 0,
    }),
    async run(units, options) {
      const parts = options.record ? context.parts : undefined;
      const compiler = parts && gate.role === 'typecheck' ? findCompiler(context, argv) : undefined;
      const [unit] = units;
      const result = parts && compiler && unit && (await runTypeCheck(context, parts, unit, compiler, options));
      if (result) return options.onResult(result);
      await runEach(launcher, units, options, (one) =>
        parts && toolOf(argv.map(literal)).tool === 'eslint'
          ? runLint(context, parts, one, stepOf(gate))
          : runCommand(context, one, steps, options.record),
      );
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

/** A gate that is declared to run file by file. */
export function eachFileRunner(context: RunnerContext, spec: { argv: string[]; patterns: string[] }): Runner {
  const { gate, launcher, workspace, root, cwd } = context;
  function stepFor(file: string): Step {
    const argv = spec.argv.map((word) => word.replaceAll('{file}', () => fromRoot(cwd, path.resolve(root, file))));
    return { argv, command: commandLine(argv), env: gate.env };
  }
  return {
    async list() {
      const query = { cwd: context.globFolder, include: spec.patterns, exclude: ['**/node_modules/**'], dot: false };
      const footprint = newFootprint(root);
      const files = (await globInto(footprint, workspace, query)).map((file) =>
        fromRoot(root, path.resolve(cwd, file)),
      );
      const units = files.map((file) => ({ id: file, files: [file], command: stepFor(file).command }));
      return { units, findings: [], log: '', footprint, startedAtMs: 0 };
    },
    run: (units, options) =>
      runEach(launcher, units, options, (unit) => runCommand(context, unit, [stepFor(unit.id)], options.record)),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
