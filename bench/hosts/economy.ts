// What output economy saves of real programs' logs, under its default setting, and whether anything that matters is lost.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { stripVTControlCharacters as plain } from 'node:util';
import type { Supervisor } from '../../runtime/index.ts';
import { percent, printTable, progress, type Target } from '../shared/output.ts';
import { outputTail, runCommand, shell, type Place } from '../shared/run-command.ts';
import { logProjects, type LogProject } from './log-projects.ts';
import { startRegistry } from './registry.ts';

export interface LogRow {
  program: string;
  command: string;
  exitCode: number | null;
  rawChars: number;
  shownChars: number;
  reason: string;
  /** The lines and facts that had to be kept, and those of them that were not. */
  checked: number;
  lost: string[];
}

export interface Economy {
  rows: LogRow[];
  isSound: boolean;
}

/** It shares no code with the product's own proof, and is blunter: any of these letters, anywhere in a line. */
const MUST_STAY = /error|fail|warn|panic|deprecat|exit|\.[a-z]+[:(]\d/i;

export function lossesOf(raw: string, shown: string, facts: string[]): Pick<LogRow, 'checked' | 'lost'> {
  // Vitest colours its output even in a pipe, with codes between a path and its line.
  const kept = new Set(shown.split('\n'));
  const lines = raw.split('\n').filter((line) => MUST_STAY.test(plain(line)));
  const lost = [...lines.filter((line) => !kept.has(line)), ...facts.filter((fact) => !plain(shown).includes(fact))];
  return { checked: lines.length + facts.length, lost };
}

function write(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text);
  }
}

async function measureProject(project: LogProject, place: Place, supervisor: Supervisor): Promise<LogRow[]> {
  const rows: LogRow[] = [];
  for (const isBroken of [false, true]) {
    write(place.cwd, isBroken ? project.broken : project.files);
    for (const command of isBroken ? project.failing : project.passing) {
      const run = await runCommand(shell(`{ ${command}; } 2>&1`), place);
      if (isBroken === (run.exitCode === 0))
        throw new Error(`\`${command}\` exited with ${run.exitCode}:\n${outputTail(run)}`);
      // As a host hands it to its model.
      const raw = `${run.stdout}\nCommand exited with code ${run.exitCode}`;
      const { text, reason } = await supervisor.compact({ text: raw, command, exitCode: run.exitCode ?? 1 });
      rows.push({
        program: project.name,
        command: command.replace(/^rm [^;]+; /, '').replace(/^node ".*\/(\w+)[^/]*"/, '$1'),
        exitCode: run.exitCode,
        rawChars: raw.length,
        shownChars: text.length,
        reason,
        ...lossesOf(raw, text, isBroken ? project.facts : []),
      });
    }
  }
  return rows;
}

export async function measureEconomy(): Promise<Economy> {
  const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'ues-economy-')));
  using _scratch = { [Symbol.dispose]: () => rmSync(scratch, { recursive: true, force: true }) };
  await using registry = await startRegistry(path.join(scratch, 'registry'));
  const built = (await import(
    new URL('../../dist/index.js', import.meta.url).href
  )) as typeof import('../../runtime/index.ts');
  await using supervisor = await built.createSupervisor({ root: scratch, settings: { outputEconomy: 'auto' } });
  const { PATH, HOME, RUSTUP_HOME, CARGO_HOME, GOCACHE } = process.env;
  const env = {
    PATH,
    HOME,
    RUSTUP_HOME,
    CARGO_HOME,
    GOCACHE,
    GOPROXY: 'off',
    GOTOOLCHAIN: 'local',
    CGO_ENABLED: '0',
    npm_config_registry: registry.url,
    npm_config_userconfig: path.join(scratch, 'npmrc'),
    npm_config_cache: path.join(scratch, 'npm-cache'),
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  };
  const rows: LogRow[] = [];
  for (const [index, project] of logProjects().entries()) {
    progress(`logs of ${project.name}`);
    rows.push(...(await measureProject(project, { cwd: path.join(scratch, `project-${index}`), env }, supervisor)));
  }
  return { rows, isSound: rows.every(({ lost }) => lost.length === 0) };
}

/** Prints the table, and gives the target. */
export function reportEconomy({ rows, isSound }: Economy): Target {
  const total = (name: 'rawChars' | 'shownChars' | 'checked'): number => rows.reduce((sum, row) => sum + row[name], 0);
  const sizes = (raw: number, shown: number): (string | number)[] => [raw, shown, percent(1 - shown / raw)];
  printTable([
    ['Command', 'Exit', 'Raw chars', 'Shown', 'Saved', 'Why'],
    ...rows.map((row) => [row.command, String(row.exitCode), ...sizes(row.rawChars, row.shownChars), row.reason]),
    ['All', '', ...sizes(total('rawChars'), total('shownChars'))],
  ]);
  const lost = rows.flatMap(({ command, lost: lines }) => lines.map((line) => `${command}: ${line}`));
  for (const line of lost.slice(0, 20)) console.log(`  lost by ${line}`);
  return {
    name: 'output economy keeps every error, path:line and exit code',
    measured: `${lost.length} of ${total('checked')} lost`,
    met: isSound,
  };
}
