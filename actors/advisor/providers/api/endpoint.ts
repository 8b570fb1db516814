import type { Setback } from '../../../../machines/contracts/provider.ts';
import { DEEPSEEK_BASE_URL, KEY_VARIABLE, SETTINGS } from '../../../../machines/contracts/settings.ts';

/** `URL` has already brought every spelling of an IP address to its usual one. */
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

export interface Endpoint {
  /** Without the query, which may hold a credential. */
  address: string;
  query: string;
  headers: Record<string, string>;
  /** What to do about a refusal for want of a key. */
  keyAdvice: string;
}

/** People paste the address of the whole endpoint as often as its base. */
export function addressOf(baseUrl: string): string {
  const { origin, pathname } = new URL(baseUrl);
  return origin + pathname.replace(/(?:\/chat\/completions)?\/*$/, '');
}

/** Where requests go and what they carry, or why none may be made. */
export function endpointOf(baseUrl: string | null, key: string): Endpoint | Setback {
  if (baseUrl === null) {
    const { variable } = SETTINGS.advisorBaseUrl;
    const cause = `The advisor has no address, because of a mistake in the settings. Correct it, or set ${variable} to an http:// or https:// address.`;
    return { state: 'unavailable', cause };
  }
  const { protocol, hostname, search: query } = new URL(baseUrl);
  const keyless = { address: addressOf(baseUrl), query, headers: {} };
  if (key === '') {
    return hostname === new URL(DEEPSEEK_BASE_URL).hostname
      ? { state: 'needs-auth', cause: `DeepSeek needs a key. Set ${KEY_VARIABLE}.` }
      : { ...keyless, keyAdvice: `Set ${KEY_VARIABLE} to its key.` };
  }
  if (protocol === 'http:' && !LOOPBACK.test(hostname))
    return { ...keyless, keyAdvice: `${KEY_VARIABLE} is never sent in clear text to another machine: use https://.` };
  // `fetch` would refuse such a header, and quote it.
  if (!/^[!-~]+$/.test(key))
    return {
      state: 'needs-auth',
      cause: `${KEY_VARIABLE} holds a space or a character that no key has. Set it again.`,
    };
  return { ...keyless, headers: { authorization: `Bearer ${key}` }, keyAdvice: `Check ${KEY_VARIABLE}.` };
}
