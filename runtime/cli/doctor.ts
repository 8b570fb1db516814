import type { Colors } from 'picocolors/types.js';
import { count } from '../../machines/policy/wording.ts';
import type { Diagnosis } from '../index.ts';

const FURTHER_LINE = `\n${' '.repeat(13)}`;

export function renderDiagnosis({ checkups }: Diagnosis, { green, yellow, red, dim, bold }: Colors): string {
  const marks = { ok: green('✓'), warning: yellow('!'), problem: red('✗') };
  const amount = (level: string): string => count(checkups.filter((one) => one.level === level).length, level);
  return [
    ...checkups.map(
      ({ topic, level, message }) => `${marks[level]} ${dim(topic.padEnd(9))}${message.replaceAll('\n', FURTHER_LINE)}`,
    ),
    bold(`${amount('problem')}, ${amount('warning')}`),
  ].join('\n');
}
