import { posix } from 'node:path';
import { packagesOfCall, scriptsOfCall } from './call-targets.ts';
import { checkingForm } from './checking-form.ts';
import { readMakefile, recipesOf } from './makefile.ts';
import { parseScriptCall, withoutLaunchers } from './manager-call.ts';
import { leavesRoot, nearestPackage, scriptId, type Package, type Project, type Variables } from './project.ts';
import { parseScript } from './shell-syntax.ts';
import { programName, callsUes, roleOfCommand, TASK_RUNNER, toolOf } from './tools.ts';
import { findMasked } from './unmask.ts';
import { expandCommand, shellText, textsOf, type Word } from './words.ts';

/** What a command that we cannot take apart would do, itself or through the scripts that it calls. Each holds the culprit. */
export interface Hazards {
  rewrites?: string;
  recurses?: string;
  masks?: string;
  /** Runs only what git says has changed. */
  selects?: string;
  /** Switches off the caches of the tools that it reaches. */
  env: Variables;
}

const RUNS_QUOTED_SCRIPTS =
  /^((ba|z|da)?sh|eval|concurrently|conc|cross-env(-shell)?|start-server-and-test|npx|nodemon)$/;
const CALLS_SCRIPTS = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|conc|start-server-and-test)$/;

export function findHazards(text: string, cwd: string, overlay: Variables, project: Project): Hazards {
  const hazards: Hazards = { env: {} };
  const env = { ...project.env, ...overlay };
  const visited = new Set<string>();

  function visitText(script: string, start: string): void {
    if (visited.has(`${start}\0${script}`)) return;
    visited.add(`${start}\0${script}`);
    hazards.masks ??= findMasked(script);
    const { commands, substitutions } = parseScript(script);
    let dir = start;
    for (const command of commands) {
      const { words } = withoutLaunchers(expandCommand(command.words, env).words);
      if (words[0]?.text === 'cd') dir = posix.join(dir, words[1]?.text ?? '.');
      else if (!/^(echo|printf|grep|which|command|type|for|test|\[)$/.test(words[0]?.text ?? ''))
        visitCommand(words, dir);
    }
    for (const inner of substitutions) {
      const { words } = expandCommand(parseScript(inner).commands[0]?.words ?? [], env);
      if (roleOfCommand(withoutLaunchers(words).words) === 'test') hazards.masks ??= `$(${inner})`;
      if (words.some(({ text: word }) => word === '--fix' || word === '--write')) hazards.rewrites ??= inner;
    }
  }

  function visitCommand(words: Word[], dir: string): void {
    const { tool, index } = toolOf(words);
    const args = textsOf(words.slice(index + 1));
    if (checkingForm(words).rewrites) hazards.rewrites ??= shellText(words);
    if (callsUes(words)) hazards.recurses ??= shellText(words);
    const isCounted = [env.GOFLAGS, ...args].some((word) => word?.includes('-count'));
    if (tool === 'go' && !isCounted) hazards.env.GOFLAGS = `${env.GOFLAGS ?? ''} -count=1`.trim();
    if (tool === 'wireit') hazards.env.WIREIT_CACHE = 'none';
    if (/^(jest|vitest|pnpm|yarn|turbo|nx|lerna)$/.test(tool)) {
      const selects = /^(affected(:.*)?|--(affected|changed|onlyChanged|changedSince|lastCommit|since)(=.*)?)$|\[.+\]/;
      if (args.some((arg) => selects.test(arg) && (!arg.includes('[') || /^(pnpm|turbo)$/.test(tool)))) {
        hazards.selects ??= shellText(words);
      }
    }
    if (tool === 'make') {
      const rules = readMakefile(dir, project);
      for (const line of args.flatMap((target) => recipesOf(target, rules))) visitText(line, dir);
    } else if (TASK_RUNNER.test(tool)) {
      hazards.env[tool === 'turbo' ? 'TURBO_FORCE' : 'NX_SKIP_NX_CACHE'] = 'true';
      visitNamedScripts(
        args.flatMap((arg) => arg.split(/[=,#]/)),
        project.members(),
      );
    } else {
      visitCall(words, tool, args, dir);
    }
    if (RUNS_QUOTED_SCRIPTS.test(tool)) for (const arg of args) if (/\s/.test(arg)) visitText(arg, dir);
  }

  function visitCall(words: Word[], tool: string, args: string[], dir: string): void {
    const call = parseScriptCall(words);
    const owners = call && packagesOfCall(call, dir, project);
    if (call && owners) {
      for (const owner of owners) visitNamedScripts(scriptsOfCall(call, owner), [owner]);
      if (!call.mayBeProgram) return;
    } else if (CALLS_SCRIPTS.test(tool)) {
      // The call is not understood, so any word of it may name a script.
      const owner = leavesRoot(dir) ? undefined : nearestPackage(project, dir);
      const fansOut = args.some((arg) => /^(-[rwF]|-ws|--(recursive|filter|workspaces?)(=.*)?|workspaces?)$/.test(arg));
      const scripts = args.map((arg) => arg.replace(/^(npm|pnpm|yarn):| .*/g, ''));
      for (const one of [...(owner && !fansOut ? [owner] : []), ...(fansOut ? project.members() : [])]) {
        visitNamedScripts(scriptsOfCall({ manager: 'npm-run-all', scripts, args: [] }, one), [one]);
      }
    }
    // An unknown program may be a wrapper, as `dotenv -- jest -u` and `xargs prettier -w` are.
    if (roleOfCommand(words) !== undefined) return;
    const start = words.findIndex(({ text: word }, at) => {
      const rest = words.slice(at);
      const isProgram = at > 0 && (programName(word) === word || word.includes('.bin/') || word.includes('@'));
      const isLauncher = CALLS_SCRIPTS.test(word) || RUNS_QUOTED_SCRIPTS.test(word) || TASK_RUNNER.test(word);
      return isProgram && (isLauncher || callsUes(rest) || roleOfCommand(rest) !== undefined);
    });
    if (start > 0) visitCommand(words.slice(start), dir);
  }

  function visitNamedScripts(names: string[], owners: Package[]): void {
    for (const owner of owners) {
      for (const name of names.filter((candidate) => owner.scripts.has(candidate))) {
        if (visited.has(scriptId(owner, name))) continue;
        visited.add(scriptId(owner, name));
        for (const part of [`pre${name}`, name, `post${name}`]) visitText(owner.scripts.get(part) ?? '', owner.dir);
      }
    }
  }

  visitText(text, cwd);
  return hazards;
}
