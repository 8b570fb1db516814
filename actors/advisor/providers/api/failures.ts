import { messageOf } from '../../../../machines/contracts/fault.ts';
import type { Setback } from '../../../../machines/contracts/provider.ts';
import { SETTINGS } from '../../../../machines/contracts/settings.ts';
import { CUT_OFF } from '../answer.ts';
import type { Endpoint } from './endpoint.ts';

export interface Failure extends Setback {
  /** The same request might succeed in a moment. */
  mayPass?: boolean;
  /** How long the server asked us to wait. */
  waitMs?: number | undefined;
}

/** Makes a server's words fit to show. */
export type Quote = (words: string) => string;

const ADDRESS = SETTINGS.advisorBaseUrl.variable;
const MODEL = SETTINGS.advisorModel.variable;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504, 529];
const BROKEN_CONNECTION = /^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH)$/;

export const CUT: Failure = { ...CUT_OFF, mayPass: true };
export const JUNK: Failure = {
  state: 'degraded',
  cause: `The reply was not a chat completion. Check that ${ADDRESS} names an OpenAI-compatible server.`,
};

export function serverError(words: string): Failure {
  return { state: 'degraded', cause: `The server sent an error in place of a reply: ${words}. Try again later.` };
}

export function unfinished(reason: string | undefined, quote: Quote): Failure {
  if (reason === 'length')
    return {
      state: 'degraded',
      cause: `The reply was cut off at the model's length limit. Ask a narrower question, or give the model more context.`,
    };
  const cause = `The reply did not finish: its finish_reason was ${reason ? quote(reason) : 'missing'}, and only "stop" is accepted. Ask again.`;
  return { state: 'degraded', cause, mayPass: reason === 'insufficient_system_resource' || reason === 'aborted' };
}

export function unreachable({ address }: Endpoint, error: unknown, quote: Quote): Failure {
  // `fetch` itself says only that it failed.
  const reason = (error instanceof Error && error.cause) || error;
  const code = reason instanceof Error && 'code' in reason ? String(reason.code) : '';
  if (BROKEN_CONNECTION.test(code)) return CUT;
  const cause = `${address} cannot be reached: ${quote(messageOf(reason) || code)}. Check that the server is running, and ${ADDRESS}.`;
  return { state: 'unavailable', cause };
}

/** The header holds seconds or a date. */
function retryAfterMs(header: string | null): number | undefined {
  if (!header) return undefined;
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms >= 0 ? ms : undefined;
}

/** `words` are the server's own, already quoted, or empty. */
export function refused({ address, keyAdvice }: Endpoint, { status, headers }: Response, words: string): Failure {
  const answered = `${address} answered HTTP ${status}`;
  const said = words ? `${answered}: ${words}.` : `${answered}.`;
  // A refusal of a key tends to quote a part of it.
  if (status === 401 || status === 403)
    return { state: 'needs-auth', cause: `${answered}: not authorised. ${keyAdvice}` };
  if (status === 402) return { state: 'unavailable', cause: `${said} The account's balance has run out: top it up.` };
  if (status < 400)
    return {
      state: 'unavailable',
      cause: `${answered}, a redirect, which is never followed. Set ${ADDRESS} to the final address.`,
    };
  if (PASSING_STATUSES.includes(status)) {
    const waitMs = retryAfterMs(headers.get('retry-after'));
    const trouble = status === 429 ? 'Its rate limit was reached' : 'It is overloaded or failing';
    const when = waitMs ? `in ${Math.ceil(waitMs / 1000)} s` : 'later';
    return { state: 'degraded', cause: `${said} ${trouble}: try again ${when}.`, mayPass: true, waitMs };
  }
  const advice =
    status === 404
      ? `Check ${ADDRESS}, which often ends in /v1, and ${MODEL}.`
      : `Check ${MODEL}, and that the question fits the model's context.`;
  return { state: 'unavailable', cause: `${said} ${advice}` };
}
