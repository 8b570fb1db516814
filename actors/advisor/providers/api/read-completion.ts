import { createParser } from 'eventsource-parser';
import type { Answer } from '../../../../machines/contracts/provider.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { parseJson } from '../../../shared/parse-json.ts';
import { answerOf, EMPTY, TOO_LONG, type ReportedUsage } from '../answer.ts';
import { piecesOf } from './body.ts';
import { CUT, JUNK, serverError, unfinished, type Failure, type Quote } from './failures.ts';
import { Chunk, wordsOf, type Content } from './wire.ts';

function textIn(part: Content | null | undefined): string {
  const content = part?.content ?? '';
  return typeof content === 'string'
    ? content
    : content.map(({ type, text = '' }) => (type === 'text' ? text : '')).join('');
}

function usageIn({ usage }: Chunk): ReportedUsage | undefined {
  if (!usage) return undefined;
  return {
    promptTokens: usage.prompt_tokens,
    cachedTokens: usage.prompt_cache_hit_tokens ?? usage.prompt_tokens_details?.cached_tokens,
    completionTokens: usage.completion_tokens,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens,
  };
}

/** Reads a stream of events or one JSON document, whichever comes: the content type is not to be trusted. */
export async function readCompletion(response: Response, quote: Quote): Promise<Answer | Failure> {
  const reply: { text: string; finish?: string | undefined; usage?: ReportedUsage | undefined } = { text: '' };
  const take = (chunk: Chunk | undefined): Failure | undefined => {
    if (!chunk) return JUNK;
    if (chunk.error !== undefined) return serverError(quote(wordsOf(chunk) ?? ''));
    const [choice] = chunk.choices ?? [];
    reply.text += textIn(choice?.delta ?? choice?.message);
    reply.finish ||= choice?.finish_reason ?? undefined;
    reply.usage = usageIn(chunk) ?? reply.usage;
    return reply.text.length > LIMITS.adviceChars ? TOO_LONG : undefined;
  };

  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => void events.push(data.trim()) });
  /** The body so far, until an event shows that it is a stream. */
  let document: string | undefined = '';
  const feed = (piece: string): Failure | 'done' | undefined => {
    parser.feed(piece);
    document = document === undefined || events.length > 0 ? undefined : document + piece;
    for (const data of events.splice(0).filter(Boolean)) {
      const end = data === '[DONE]' ? 'done' : take(parseJson(Chunk, data));
      if (end) return end;
    }
    return undefined;
  };

  let end: Failure | 'done' | undefined;
  for await (const piece of piecesOf(response, LIMITS.adviceWireBytes)) {
    end = piece === null ? TOO_LONG : feed(piece);
    if (end) break;
  }
  // The last event may lack its blank line. If it is not whole, the stream was cut there.
  if (!end && (end = feed('\n\n')) === JUNK) return CUT;
  if (typeof end === 'object') return end;

  if (document !== undefined) {
    const json = document.replace(/^:.*$/gm, '').trim();
    if (json === '') return { ...EMPTY, mayPass: true };
    const whole = parseJson(Chunk, json);
    const failure = take(whole) ?? (whole?.choices?.length ? undefined : JUNK);
    if (failure) return failure;
  } else if (!reply.finish && !end) return CUT;

  if (reply.finish !== 'stop') return unfinished(reply.finish, quote);
  // Some local servers leave the model's thinking in the text.
  const answer = answerOf(reply.text.replace(/^\s*<think>.*?<\/think>/s, ''), reply.usage);
  return answer === EMPTY ? { ...EMPTY, mayPass: true } : answer;
}
