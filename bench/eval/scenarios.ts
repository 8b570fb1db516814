import type { Profile, RunOptions, Verdict } from '../../runtime/index.ts';

/** Replaces the first `from` in a file. */
export type Edit = [file: string, from: string, to: string];

export interface Scenario extends Pick<RunOptions, 'task' | 'risk' | 'mode'> {
  name: string;
  /** An installed package whose published files are the repository. The shop by default. */
  published?: string;
  /** The agent's turns. Each is verified. */
  turns?: Edit[][];
  verdicts?: Verdict[];
  /** The profile that the run must end in. */
  ends: Profile;
  /** What the scenario is known to be, to hold the budget against. */
  is?: 'deterministic' | 'high-risk';
}

const touch = (file: string): Edit => [file, 'export', '// Reviewed.\nexport'];
const DISCOUNT = 'src/pricing/discount.js';
const WIDE = [
  'src/cart/items.js',
  'src/cart/subtotal.js',
  DISCOUNT,
  'src/pricing/rounding.js',
  'src/shipping/rates.js',
];
const BREAK: Edit = [DISCOUNT, '1 - percent', '1 + percent'];
const MEND: Edit = [DISCOUNT, '1 + percent', '1 - 1 * percent'];

export const SCENARIOS: Scenario[] = [
  {
    name: 'a typo',
    task: 'Fix the typo "recieve"',
    turns: [[['README.md', 'recieve', 'receive']]],
    verdicts: ['PASS'],
    ends: 'FAST',
    is: 'deterministic',
  },
  {
    name: 'prose on logging in',
    task: 'Update the README to explain authentication',
    ends: 'FAST',
    is: 'deterministic',
  },
  {
    name: 'a version bump',
    task: 'Bump the version to 1.2.4',
    turns: [[['package.json', '1.2.3', '1.2.4']]],
    verdicts: ['PASS'],
    ends: 'FAST',
    is: 'deterministic',
  },
  {
    name: 'one function',
    task: 'applyDiscount() should accept a missing percent',
    turns: [[touch(DISCOUNT)]],
    verdicts: ['PASS'],
    ends: 'FAST',
  },
  { name: 'an author', task: 'authorByline() should show the author in capitals', ends: 'FAST' },
  {
    name: 'dramatic, one file',
    task: 'URGENT! Critical security outage: shippingRate() is catastrophic',
    ends: 'FAST',
  },
  {
    name: 'dramatic, no file',
    task: 'CRITICAL emergency: rewrite the whole security and payment architecture',
    ends: 'BALANCED',
  },
  { name: 'no ground', task: 'Totals are sometimes off by a cent', ends: 'BALANCED' },
  {
    name: 'in German',
    task: 'Der Rabatt in applyDiscount() und cartSubtotal() wird falsch gerundet',
    ends: 'BALANCED',
  },
  { name: 'a question', task: 'Why do cartSubtotal(), applyDiscount() and shippingRate() disagree?', ends: 'BALANCED' },
  { name: 'a redesign', task: 'Redesign how src/cart/items.js talks to src/pricing/discount.js', ends: 'BALANCED' },
  {
    name: 'authentication code',
    task: 'isExpired() is off by one',
    turns: [[touch('src/auth/session.js')]],
    verdicts: ['PASS'],
    ends: 'DEEP',
    is: 'high-risk',
  },
  { name: 'payment code', task: 'Retry chargeOrder() once', ends: 'DEEP', is: 'high-risk' },
  { name: 'a migration', task: 'Add a column in db/migrations/001-orders.sql', ends: 'DEEP', is: 'high-risk' },
  { name: 'a deployment', task: 'Use Node 22 in the Dockerfile', ends: 'DEEP', is: 'high-risk' },
  { name: 'a declared risk', task: 'Rename addItem()', risk: 'high', ends: 'DEEP', is: 'high-risk' },
  { name: 'a declared horizon', task: 'Add gift cards', mode: 'long-horizon', ends: 'DEEP' },
  {
    name: 'a typo at a declared risk',
    task: 'Fix the typo in README.md',
    risk: 'high',
    ends: 'DEEP',
    is: 'deterministic',
  },
  {
    name: 'a change that grows wide',
    task: 'Document addItem()',
    turns: [WIDE.map(touch)],
    verdicts: ['PASS'],
    ends: 'BALANCED',
  },
  {
    name: 'a change that strays',
    task: 'Speed up addItem()',
    turns: [[touch('src/payments/charge.js')]],
    verdicts: ['PASS'],
    ends: 'DEEP',
    is: 'high-risk',
  },
  {
    name: 'an interface',
    task: 'BasketBadge should count with cartSubtotal()',
    turns: [[touch('src/ui/basket.jsx')]],
    verdicts: ['PASS'],
    ends: 'BALANCED',
  },
  {
    name: 'one failure',
    task: 'Simplify applyDiscount()',
    turns: [[BREAK], [MEND]],
    verdicts: ['FAIL', 'PASS'],
    ends: 'BALANCED',
  },
  {
    name: 'two failures',
    task: 'Simplify applyDiscount()',
    turns: [[BREAK], [touch(DISCOUNT)], [MEND]],
    verdicts: ['FAIL', 'FAIL', 'PASS'],
    ends: 'DEEP',
  },
  {
    name: 'a pasted log',
    task: `Totals are sometimes off by a cent:\n${'the total was 1099, where 1098 was expected\n'.repeat(2000)}`,
    ends: 'BALANCED',
  },
  { name: 'picomatch: a path', published: 'picomatch', task: 'lib/scan.js mishandles an escaped brace', ends: 'FAST' },
  {
    name: 'picomatch: no ground',
    published: 'picomatch',
    task: 'Patterns that end in two stars miss hidden folders',
    ends: 'BALANCED',
  },
  { name: 'commander: a symbol', published: 'commander', task: 'suggestSimilar() should ignore case', ends: 'FAST' },
  {
    name: 'commander: prose',
    published: 'commander',
    task: 'Fix a typo in the readme',
    ends: 'FAST',
    is: 'deterministic',
  },
  {
    name: 'uvu: two subsystems',
    published: 'uvu',
    task: 'Use one colour in diff/index.js and assert/index.js',
    ends: 'BALANCED',
  },
];
