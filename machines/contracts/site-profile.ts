import * as z from 'zod/mini';
import { isWebAddress } from './settings.ts';

function isPattern(source: string): boolean {
  try {
    return new RegExp(source) instanceof RegExp;
  } catch {
    return false;
  }
}

const text = (what: string): z.ZodMiniString<string> => z.string(what).check(z.regex(/\S/, what));
const selector = text('a CSS selector');
const pattern = text('a regular expression').check(z.refine(isPattern, 'a regular expression'));
const ADDRESS = 'an http:// or https:// address';

/** All that is particular to one chat site. */
export const SiteProfile = z.strictObject({
  name: text('a name'),
  /** Loading it gives an empty conversation. */
  newChatUrl: z.string(ADDRESS).check(z.refine(isWebAddress, ADDRESS)),
  composer: selector,
  /** Without it, Enter is pressed. */
  send: z.optional(selector),
  /** Each of the advisor's messages. */
  answer: selector,
  /** What is no part of an answer, inside it or around it: thinking, buttons. */
  ignore: z.optional(selector),
  /** What shows that an answer is whole. Text that has stopped changing never does. */
  finished: z.union(
    [
      /** The last answer matches it, or holds a match. */
      z.strictObject({ selector }),
      /** The page's own request to a matching path has received the marker. */
      z.strictObject({ requestPath: pattern, marker: pattern }),
    ],
    '{ "selector" } or { "requestPath", "marker" }',
  ),
  signInPath: z.optional(pattern),
  signIn: z.optional(selector),
  challenge: z.optional(selector),
  /** How long the page may take to show its composer, or to react to a question. */
  patienceMs: z.optional(z.int('a whole number').check(z.positive('above 0'))),
  /** Shown before signing in. */
  notice: z.optional(text('a text')),
});
export type SiteProfile = z.infer<typeof SiteProfile>;
