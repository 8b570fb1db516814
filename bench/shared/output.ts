import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import colors from 'picocolors';

export interface Target {
  name: string;
  measured: string;
  met: boolean;
}

export function seconds(durationMs: number): string {
  return `${(durationMs / 1000).toFixed(durationMs < 1000 ? 3 : 2)} s`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(2)}x`;
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

export function atLeast(bound: number, name: string, ratio: number): Target {
  return { name: `${name}: at least ${bound}x`, measured: times(ratio), met: ratio >= bound };
}

export function atMost(bound: number, name: string, ratio: number): Target {
  return { name: `${name}: at most ${bound}x`, measured: times(ratio), met: ratio <= bound };
}

export function progress(message: string): void {
  console.error(colors.dim(message));
}

export function describeMachine(): string {
  return `Node ${process.version}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown CPU'}`;
}

export function printTable(rows: readonly (readonly (string | number)[])[]): void {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => String(row[column] ?? '').length));
  for (const row of rows) {
    const cells = row.map((cell, column) => String(cell).padEnd(widthOf(column)));
    console.log(`  ${cells.join('  ').trimEnd()}`);
  }
  console.log();
}

export function printTargets(targets: readonly Target[]): void {
  printTable(targets.map(({ name, measured, met }) => [met ? 'met' : 'NOT MET', name, measured]));
}

export function saveJson(file: string | undefined, results: object): void {
  if (file) writeFileSync(file, `${JSON.stringify({ machine: describeMachine(), ...results }, null, 2)}\n`);
}
