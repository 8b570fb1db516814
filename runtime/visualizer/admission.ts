import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** On every response, refusals too. */
export const HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect', 'worker'].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

export interface Refusal {
  status: number;
  cause: string;
}

function isSame(given: string, token: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(token)];
  return one.length === other.length && timingSafeEqual(one, other);
}

/** The address that was asked for, if the request may have it. */
export function admit({ headers, method, url = '', socket }: IncomingMessage, token: string): URL | Refusal {
  // Any other name may be a stranger's that has been pointed at this machine.
  const own = ['127.0.0.1', 'localhost']
    .map((name) => new URL(`http://${name}:${socket.localPort}`))
    .find(({ host }) => host === headers.host?.toLowerCase());
  if (!own) return { status: 403, cause: 'The Host is not this server. Open the URL that ues inspect printed.' };
  if (headers.origin !== undefined && headers.origin !== own.origin)
    return { status: 403, cause: 'Requests from other pages are refused.' };
  const address = url.startsWith('/') ? new URL(own.origin + url) : own;
  if (!isSame(address.searchParams.get('token') ?? '', token))
    return { status: 403, cause: 'The token is missing or wrong. Open the URL that ues inspect printed.' };
  return method === 'GET' ? address : { status: 405, cause: 'Only GET is served.' };
}
