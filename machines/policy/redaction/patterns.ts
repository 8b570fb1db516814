// What secretlint's preset misses. Every repetition is bounded, or starts only where a run of its characters starts.
import { isPlaceholder, isSecretName } from './names.ts';
import { LENGTHS, looksRandom, MARKER, type Span } from './shapes.ts';

const VENDOR_TOKEN = new RegExp(
  String.raw`(?<![\w-])[-+]?((?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|hf_|gsk_|xai-|pplx-|` +
    String.raw`AIza|GOCSPX-|ya29\.|pypi-|do[opr]_v1_|dckr_pat_|hv[sb]\.|sbp_|sb_secret_|sntry[su]_|AGE-SECRET-KEY-)[\w-]{16,})`,
  'dg',
);
const WEB_TOKEN = /(?<![\w-])[-+]?(eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?)/dg;
/** The last `@` ends the password, which may hold others. The user may be absent. */
const URL_PASSWORD = /:\/\/[^\s:/"'`<>]{0,256}:(?!\d{1,5}[?#,])([^\s/"`<>]{1,512})@/dg;
const URL_TOKEN = /:\/\/([\w-]{16,256}):?@/dg;
const AUTHORIZATION =
  /authorization\\?["']?(?:[ \t]{0,8}(?:=>|[:=,]))[ \t]{0,8}\\?["'`]?(?:basic|bearer|token) ([\w.~+/-]+=*)/dgi;
const SCHEME = /\b(?:Basic|Bearer) ([\w.~+/-]{12,}=*)/dg;
const OPTION = /(?<![\w-])--[a-z-]{0,40}(?:token|secret|password|key)[ \t]['"]?([^\s'"-][^\s'"]{7,})/dg;
const NAMED =
  /(?<![\w.-])([\w.-]{1,80})(\\?["']?[ \t]{0,8}(?:=>|:=|[:=])[ \t]{0,8})(?=(\\?["'`]|)([^\s"'`\\,;&]{1,64}))/g;
/** In prose, and in XML. */
const STATED = /(?:password|passphrase|secret|token|api[ _-]?key)(?: is:? ["'`]?|>)([^\s"'`<]{8,200})(?<![.,;)])/dgi;
/** Names that a parser's `token` or a map's `key` never has. */
const SURELY_SECRET =
  /secret|passw|pwd|passphrase|(?:api|access|private)[-_]?key|(?:api|auth|access|refresh|bearer)[-_]?token/i;
const NO_LITERAL = /^[=>$<{[(]|^\/[\^[(]|^[~.]*\/[a-z.]+\/|:\/\//;
const EXPRESSION = /^[!\w$.?]+[([<]|^[a-z][a-z\d]*\??\.[\w.?]+[)}\]]*$/i;
const QUOTED_CHARS = 200;
const KEY_EDGE = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g;
const KEY_LINE = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{40,}={0,2}/g;
/** What may stand between two lines of a key: quotes, line numbers, diff marks and armour headers. */
const KEY_GAP_CHARS = 200;

function captured(text: string, pattern: RegExp, isSecret: (value: string) => boolean): Span[] {
  return [...text.matchAll(pattern)].flatMap((match): Span[] => {
    const span = match.indices?.[1];
    return span && isSecret(match[1] ?? '') ? [span] : [];
  });
}

function endOfValue(text: string, start: number, quote: string): number {
  const line = text.slice(start, start + QUOTED_CHARS).split('\n', 1)[0] ?? '';
  if (quote !== '' && line.includes(quote)) return start + line.indexOf(quote);
  const end = /[\s"'`\\,;&]|$/g;
  end.lastIndex = start;
  return end.exec(text)?.index ?? text.length;
}

/** In source code most such values are expressions, so outside `NAME=value` they must look random. */
function readsAsSecret(name: string, sign: string, isQuoted: boolean, value: string): boolean {
  if (value.startsWith(MARKER) || NO_LITERAL.test(value) || (!isQuoted && EXPRESSION.test(value))) return false;
  if (sign === '=' && !/[a-z]/.test(name)) return true;
  const isLiteral = isQuoted || sign === '=';
  const hasDigit = /\d/.test(value);
  if (isLiteral && hasDigit && /pass(?:w|phrase)|pwd/i.test(name)) return true;
  return value.length >= (isLiteral || hasDigit ? LENGTHS.piece : LENGTHS.telling) && looksRandom(value);
}

/** A passphrase need not look random. A constant that spells a name, as in `API_KEY = 'apiKey'`, is none. */
function isSecretLiteral(name: string, value: string): boolean {
  const isName = /^[A-Za-z_]+$|^x-/i.test(value) && SURELY_SECRET.test(value);
  return SURELY_SECRET.test(name) && value.length >= LENGTHS.piece && !isName && !NO_LITERAL.test(value);
}

function namedValues(text: string): Span[] {
  const spans: Span[] = [];
  let judgedUpTo = 0;
  for (const { 0: head, 1: name = '', 2: sign = '', 3: quote = '', 4: value = '', index } of text.matchAll(NAMED)) {
    const start = index + head.length + quote.length;
    if (start < judgedUpTo || !isSecretName(name)) continue;
    judgedUpTo = start + value.length;
    const isWholeLiteral = quote !== '' && text.startsWith(quote, judgedUpTo);
    if (!(isWholeLiteral && isSecretLiteral(name, value)) && !readsAsSecret(name, sign, quote !== '', value)) continue;
    const end = endOfValue(text, start, quote);
    if (!isPlaceholder(text.slice(start, end))) spans.push([start, end]);
    judgedUpTo = end;
  }
  return spans;
}

/** The lines of key material that follow one another from one end of `text`. */
function keyLines(text: string, from: 'start' | 'end'): Span | undefined {
  const lines = [...text.matchAll(KEY_LINE)].map(({ 0: line, index }): Span => [index, index + line.length]);
  let span: Span | undefined;
  for (const [start, end] of from === 'start' ? lines : lines.toReversed()) {
    const gap = from === 'start' ? start - (span?.[1] ?? 0) : (span?.[0] ?? text.length) - end;
    if (gap > KEY_GAP_CHARS) break;
    span = [Math.min(start, span?.[0] ?? start), Math.max(end, span?.[1] ?? end)];
  }
  return span;
}

/** Whatever prefixes its lines, and even where a cut has taken its first or its last line. */
function privateKeys(text: string): Span[] {
  const edges = [...text.matchAll(KEY_EDGE)];
  return edges.flatMap((edge, at): Span[] => {
    const [before, next] = [edges[at - 1], edges[at + 1]];
    const after = edge.index + edge[0].length;
    if (edge[1] === 'END') {
      const from = before ? before.index + before[0].length : 0;
      const lines = keyLines(text.slice(from, edge.index), 'end');
      return lines ? [[from + lines[0], after]] : [];
    }
    const body = text.slice(after, next?.index);
    const lines = keyLines(body, 'start');
    if (!lines) return [];
    const rest = body.slice(lines[1], lines[1] + KEY_GAP_CHARS);
    return [[edge.index, after + lines[1] + (/^\s+[-+]?[A-Za-z\d+/=]+(?=\.{3}|…|\s*$)/.exec(rest)?.[0].length ?? 0)]];
  });
}

export function patternSpans(text: string): Span[] {
  const isGiven = (value: string): boolean => !isPlaceholder(value);
  return [
    captured(text, VENDOR_TOKEN, (token) => /\d{4}/.test(token) || looksRandom(token.slice(-LENGTHS.telling * 2))),
    captured(text, STATED, (value) => /\d/.test(value) && isGiven(value) && !EXPRESSION.test(value)),
    captured(text, WEB_TOKEN, isGiven),
    captured(text, URL_PASSWORD, (password) => password !== MARKER && !/^(?:\$?\{|\$[A-Za-z_]\w*$)/.test(password)),
    captured(text, URL_TOKEN, looksRandom),
    captured(text, AUTHORIZATION, isGiven),
    captured(text, SCHEME, looksRandom),
    captured(text, OPTION, (value) => looksRandom(value) && isGiven(value)),
    namedValues(text),
    privateKeys(text),
  ].flat();
}
