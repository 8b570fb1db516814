import { setTimeout as sleep } from 'node:timers/promises';
import type { Figure } from '../../../../machines/contracts/figure.ts';
import type { Environment } from '../../../../machines/contracts/processes.ts';
import type { Answer, ChatMessage, Observation, Setback } from '../../../../machines/contracts/provider.ts';
import { KEY_VARIABLE, type UserSettings } from '../../../../machines/contracts/settings.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { parseJson } from '../../../shared/parse-json.ts';
import { quoted, reported } from '../answer.ts';
import type { Completer } from '../chat-provider.ts';
import { textOf } from './body.ts';
import { addressOf, endpointOf, type Endpoint } from './endpoint.ts';
import { refused, unreachable, type Failure, type Quote } from './failures.ts';
import { readCompletion } from './read-completion.ts';
import { ErrorBody, ModelList, wordsOf } from './wire.ts';

/** How a server says that it is there, and serves completions alone. */
const NO_MODEL_LIST = [400, 403, 404, 405, 415, 422, 501];

/** DeepSeek's API, or any server that speaks OpenAI's chat completions. */
export class ApiCompleter implements Completer {
  readonly name = 'api';
  readonly model: string;
  readonly address: string;
  readonly loginNotice = `The API has no sign-in. Its key, if it needs one, is read from ${KEY_VARIABLE}.`;
  readonly #key: string;
  readonly #endpoint: Endpoint | Setback;
  readonly #timeoutMs: number;
  /** Fields that a request can do without. One that the server refuses by name is left out from then on. */
  readonly #extras = new Map<string, unknown>([
    ['response_format', { type: 'json_object' }],
    ['stream_options', { include_usage: true }],
  ]);
  #contextTokens: number | undefined;

  constructor({ advisorBaseUrl, advisorModel, advisorTimeoutMs }: UserSettings, env: Environment) {
    this.model = advisorModel;
    this.address = advisorBaseUrl === null ? 'no address' : addressOf(advisorBaseUrl);
    this.#key = env[KEY_VARIABLE]?.trim() ?? '';
    this.#endpoint = endpointOf(advisorBaseUrl, this.#key);
    this.#timeoutMs = advisorTimeoutMs;
  }

  contextWindow(): Figure {
    return reported(this.#contextTokens);
  }

  probe(signal: AbortSignal): Promise<Observation> {
    return this.#persist(Math.min(this.#timeoutMs, LIMITS.probeMs), signal, async (endpoint) => {
      const response = await this.#fetch(endpoint, 'models', signal);
      if (!response.ok && !NO_MODEL_LIST.includes(response.status)) return await this.#refusal(endpoint, response);
      const models = parseJson(ModelList, await textOf(response, LIMITS.modelListBytes))?.data ?? [];
      // A server of one model answers to any name.
      const model = models.length === 1 ? models[0] : models.find(({ id }) => id === this.model);
      this.#contextTokens =
        model?.meta?.n_ctx || model?.max_model_len || model?.context_length || model?.context_window;
      const listing = model ? `serves ${this.#quote(model.id)}` : `does not list ${this.model}`;
      return { state: 'ready', cause: `${this.address} answers, and ${listing}.` };
    });
  }

  complete(messages: ChatMessage[], signal: AbortSignal): Promise<Answer | Setback> {
    return this.#persist(this.#timeoutMs, signal, (endpoint) => this.#post(endpoint, messages, signal));
  }

  async #post(endpoint: Endpoint, messages: ChatMessage[], signal: AbortSignal): Promise<Answer | Failure> {
    // JSON mode without a request for JSON is refused, or yields blanks up to the length limit.
    const wantsJson = messages.some(({ content }) => /json/i.test(content));
    const extras = [...this.#extras].filter(([field]) => wantsJson || field !== 'response_format');
    const body = JSON.stringify({ model: this.model, messages, stream: true, ...Object.fromEntries(extras) });
    const response = await this.#fetch(endpoint, 'chat/completions', signal, body);
    if (response.ok) return await readCompletion(response, this.#quote);

    const failure = await this.#refusal(endpoint, response);
    const [unwanted] = extras.find(([field]) => failure.cause.includes(field)) ?? [];
    if (!unwanted || ![400, 422].includes(response.status)) return failure;
    this.#extras.delete(unwanted);
    return await this.#post(endpoint, messages, signal);
  }

  /** Tries again while the failure may pass, and the wait is short and fits in the time left. */
  async #persist<Success extends { state: 'ready' }>(
    timeoutMs: number,
    signal: AbortSignal,
    attempt: (endpoint: Endpoint) => Promise<Success | Failure>,
  ): Promise<Success | Setback> {
    const endpoint = this.#endpoint;
    if ('state' in endpoint) return endpoint;
    const endMs = performance.now() + timeoutMs;
    for (let tries = 1; ; tries++) {
      const outcome = await attempt(endpoint).catch((error: unknown) => unreachable(endpoint, error, this.#quote));
      signal.throwIfAborted();
      if (outcome.state === 'ready') return outcome;
      const backOffMs = LIMITS.adviceBackOffMs * 2 ** (tries - 1) * (1 + Math.random() / 2);
      const waitMs = Math.max(backOffMs, outcome.waitMs ?? 0);
      const isWorthIt = waitMs <= Math.min(LIMITS.adviceRetryWaitMs, (endMs - performance.now()) / 2);
      if (!outcome.mayPass || tries === LIMITS.adviceAttempts || !isWorthIt)
        return { state: outcome.state, cause: outcome.cause };
      await sleep(waitMs, undefined, { signal });
    }
  }

  #fetch({ address, query, headers }: Endpoint, route: string, signal: AbortSignal, body?: string): Promise<Response> {
    const post = body && { method: 'POST', body, headers: { ...headers, 'content-type': 'application/json' } };
    // A redirect would take the user's code to an address that they never named.
    return fetch(`${address}/${route}${query}`, { headers, redirect: 'manual', signal, ...post });
  }

  async #refusal(endpoint: Endpoint, response: Response): Promise<Failure> {
    const text = await textOf(response, LIMITS.errorBodyBytes).catch(() => '');
    const words = wordsOf(parseJson(ErrorBody, text)) ?? text.trim();
    return refused(endpoint, response, words && this.#quote(words));
  }

  readonly #quote: Quote = (words) => quoted(this.#key ? words.replaceAll(this.#key, '[key]') : words);
}
