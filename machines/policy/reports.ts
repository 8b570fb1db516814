import { stripVTControlCharacters } from 'node:util';
import type { Finding } from '../contracts/verdict.ts';
import { readFindings } from './reports/findings.ts';
import { isClosing, readSummaries, type Summary } from './reports/summaries.ts';

export interface Report {
  findings: Finding[];
  /** How many tests ran, where a known summary says so. */
  testCount: number | undefined;
  missingTool: string | undefined;
  /** The output ends in a runner's summary that reports failures, whatever the exit status was. */
  failed: boolean;
}

const MISSING_TOOL = [
  /^(?:\S*\/)?(?:ba|da)?sh: (?:(?:line )?\d+: )?(?:exec: )?(\S+): (?:command )?not found$/m,
  /^zsh:(?:\d+:)? command not found: (\S+)$/m,
  /^\S*python[\d.]*(?:\.exe)?: No module named '?([\w.-]+)/m,
  /^g?make(?:\[\d+\])?: (\S+): (?:No such file or directory|Command not found)\ng?make.*Error 127/m,
  /^(?:\/usr\/bin\/)?env: ['‘]?([^\s'’]+)['’]?: No such file or directory$/m,
  /^error: no such (?:sub)?command: `([^`]+)`/m,
  /^'([^']+)' is not recognized as an internal or external command/m,
  /^Error: Cannot find module '[^'\n]*node_modules\/(?:\.bin\/)?((?:@[^/]+\/)?[^/']+)[^]{0,2000}?requireStack: \[\]/m,
];

/** Reads the whole output of a command. Text that is not recognized says nothing, either way. */
export function readReport(output: string): Report {
  const text = stripVTControlCharacters(output).replace(/\r\n?/g, '\n');
  const summaries = readSummaries(text);
  const last = summaries.at(-1);
  const closes = last !== undefined && isClosing(last, text);
  // What stands before a summary was printed by a test, or by a tool that did start.
  const afterSummaries = text.slice(last?.end ?? 0);
  return {
    findings: readFindings(text),
    testCount: countTests(summaries, closes),
    missingTool: MISSING_TOOL.map((pattern) => pattern.exec(afterSummaries)?.[1]).find(Boolean),
    failed: closes && last.failed,
  };
}

function countTests(summaries: Summary[], closes: boolean): number | undefined {
  const ofTests = summaries.filter(({ ran }) => ran !== 'none');
  const last = ofTests.at(-1);
  if (!last || last.ran === 'some') return undefined;
  // An earlier summary may be a test's own output, except that cargo prints one for each target.
  if (last.ran !== 0 && last.tool !== 'cargo') return Number(last.ran);
  const counted = last.ran === 0 ? ofTests : ofTests.filter(({ tool }) => tool === last.tool);
  const total = counted.reduce((sum, { ran }) => sum + (typeof ran === 'number' ? ran : 0), 0);
  return total > 0 || (closes && counted.every(({ ran }) => ran === 0)) ? total : undefined;
}
