import { readFileSync } from 'node:fs';

export function subtotal(items) {
  return items.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
}

export function discounted(cents, percent) {
  return Math.round(cents * (1 - percent / 100));
}

export function tax(cents, country) {
  const rates = JSON.parse(readFileSync(new URL('../tax-rates.json', import.meta.url), 'utf8'));
  return Math.round((cents * rates[country]) / 100);
}

export function total(items, { percentOff, country }) {
  const net = discounted(subtotal(items), percentOff);
  return net + tax(net, country);
}

export function format(cents) {
  return `€${(cents / 100).toFixed(2)}`;
}
