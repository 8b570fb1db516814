/** The body's text as it arrives, and then null if there is more than `limitBytes` of it. */
export async function* piecesOf({ body }: Response, limitBytes: number): AsyncGenerator<string | null> {
  const decoder = new TextDecoder();
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > limitBytes) return yield null;
    yield decoder.decode(chunk, { stream: true });
  }
}

/** Empty if it is over the limit. */
export async function textOf(response: Response, limitBytes: number): Promise<string> {
  let text = '';
  for await (const piece of piecesOf(response, limitBytes)) text = piece === null ? '' : text + piece;
  return text;
}
