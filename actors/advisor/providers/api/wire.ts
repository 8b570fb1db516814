import * as z from 'zod/mini';

/** Servers differ in all but the essentials, so an extra of the wrong shape counts as absent. */
const extra = <T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> => z.catch(z.optional(schema), undefined);
const count = extra(z.number());

const Content = z.object({
  content: z.nullish(z.union([z.string(), z.array(z.object({ type: z.string(), text: extra(z.string()) }))])),
});
export type Content = z.infer<typeof Content>;

const ServerError = z.union([z.string(), z.object({ message: extra(z.string()) })]);

export const ErrorBody = z.object({ error: extra(ServerError), message: extra(z.string()) });

export function wordsOf({ error, message }: Partial<z.infer<typeof ErrorBody>> = {}): string | undefined {
  return (typeof error === 'string' ? error : error?.message) ?? message;
}

/** A whole completion, or one event of a stream. */
export const Chunk = z.object({
  error: extra(ServerError),
  choices: z.nullish(
    z.array(z.object({ message: z.nullish(Content), delta: z.nullish(Content), finish_reason: z.nullish(z.string()) })),
  ),
  usage: extra(
    z.object({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_cache_hit_tokens: count,
      prompt_tokens_details: extra(z.object({ cached_tokens: count })),
      completion_tokens_details: extra(z.object({ reasoning_tokens: count })),
    }),
  ),
});
export type Chunk = z.infer<typeof Chunk>;

export const ModelList = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      context_length: count,
      context_window: count,
      max_model_len: count,
      meta: extra(z.object({ n_ctx: count })),
    }),
  ),
});
