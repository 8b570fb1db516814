/** A path of this server, with the page's own token. */
export function addressOf(path: string, query: Record<string, string> = {}): string {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  return `${path}?${new URLSearchParams({ token, ...query }).toString()}`;
}
