const testOf = (module: string, name: string, check: string): string =>
  [
    "import assert from 'node:assert/strict';",
    "import { test } from 'node:test';",
    `import { ${name} } from '../src/${module}.js';`,
    '',
    `test('${name}', () => assert.equal(${check}));`,
    '',
  ].join('\n');

/** A small project with real tests, and a file of each kind that the budget tells apart. */
export const SHOP: Record<string, string> = {
  'package.json': '{ "name": "shop", "version": "1.2.3", "type": "module", "scripts": { "test": "node --test" } }\n',
  'README.md': '# Shop\n\nCustomers recieve an invoice after they log in and pay.\n',
  Dockerfile: 'FROM node:20\nCOPY . .\n',
  'db/migrations/001-orders.sql': 'CREATE TABLE orders (id integer primary key, cents integer);\n',
  'src/cart/subtotal.js':
    'export function cartSubtotal(items) {\n  return items.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);\n}\n',
  'src/cart/items.js': 'export function addItem(items, item) {\n  return [...items, item];\n}\n',
  'src/pricing/discount.js':
    "import { roundCents } from './rounding.js';\n\nexport function applyDiscount(cents, percent) {\n  return roundCents(cents * (1 - percent / 100));\n}\n",
  'src/pricing/rounding.js': 'export function roundCents(cents) {\n  return Math.round(cents);\n}\n',
  'src/shipping/rates.js': 'export function shippingRate(grams) {\n  return grams > 1000 ? 900 : 450;\n}\n',
  'src/auth/session.js': 'export function isExpired(session, nowMs) {\n  return session.endsAtMs <= nowMs;\n}\n',
  'src/payments/charge.js': 'export function chargeOrder(gateway, cents) {\n  return gateway.charge(cents);\n}\n',
  'src/blog/author.js': 'export function authorByline(author) {\n  return `By ${author.name}`;\n}\n',
  'src/ui/basket.jsx': 'export function BasketBadge({ size }) {\n  return <span>{size}</span>;\n}\n',
  'test/subtotal.test.js': testOf('cart/subtotal', 'cartSubtotal', 'cartSubtotal([{ cents: 250, quantity: 2 }]), 500'),
  'test/discount.test.js': testOf('pricing/discount', 'applyDiscount', 'applyDiscount(999, 10), 899'),
  'test/rates.test.js': testOf('shipping/rates', 'shippingRate', 'shippingRate(2000), 900'),
};
