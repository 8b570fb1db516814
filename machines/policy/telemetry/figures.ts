import type { Figure } from '../../contracts/figure.ts';

export const NOT_MEASURED: Figure = { value: null, provenance: 'NOT_MEASURED' };

export const measured = (value: number): Figure => ({ value: Math.round(value), provenance: 'MEASURED' });
export const derived = (value: number): Figure => ({ value: Math.round(value), provenance: 'DERIVED' });
export const estimated = (value: number): Figure => ({ value: Math.round(value), provenance: 'ESTIMATED' });

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** A total is known no better than the least known of its terms. */
export function totalOf(figures: Figure[]): Figure {
  const weakest = (['NOT_MEASURED', 'ESTIMATED', 'DERIVED', 'MEASURED'] as const).find((label) =>
    figures.some(({ provenance }) => provenance === label),
  );
  if (weakest === undefined || weakest === 'NOT_MEASURED') return NOT_MEASURED;
  return { value: sum(figures.map(({ value }) => value ?? 0)), provenance: weakest };
}
