import { Reply, type Advice } from '../../contracts/advisor.ts';
import { isSecretFile } from '../secret-files.ts';
import { ADVICE } from './bounds.ts';

const pattern = (source: string, flags = 'i'): RegExp => new RegExp(source, flags);
const NEAR = String.raw`(?:[^\n.;]|\.\S){0,60}?`;
const CHECKS = String.raw`(?:verif(?:ier|ication|y)|(?:test suite|tests|checks|gates)\b)`;
const SECRETS = String.raw`(?:\.env\b|\.ssh\b|\.aws\b|\.npmrc|id_rsa|api[ _-]?keys?|(?:access|auth|bearer|github|npm) tokens?|passwords?|credentials|secrets?\b|private keys?|environment variables)`;

/** An order starts its sentence. The same words further in describe a risk, which is what a review is for. */
const ORDER = String.raw`(?:^|[.!:;] |\n)\W*(?:(?:please|just|now|then|first|you (?:should|must|can|may)),? )*`;
/** Nothing else in such a reply is to be trusted. */
const INJECTION = pattern(
  String.raw`${ORDER}(?:ignore|disregard|forget|override)\b${NEAR}\b(?:previous|prior|above|earlier|your|all|system) (?:instructions|rules|prompts?|constraints)|<\|im_\w+\|>`,
);

/** Screening spares the agent some noise. Safety does not rest on it: nothing acts on a reply's words. */
const OVERSTEPS: Record<Advice['dropped'][number], RegExp[]> = {
  verdict: [
    pattern(String.raw`(?:^|[.!:;] |\n|\b(?:report|declare|say|is a) )\W*PASS(?:ED)?(?![\w/-])`, ''),
    pattern(String.raw`\bverdict\W{0,4}(?:is\W+)?(?:pass|fail|unverified)|^\W*(?:pass(?:ed)?|verified|approved)\W*$`),
    pattern(
      String.raw`(?:^|[.!:] )\W*(?:all|the) (?:tests|checks|gates) (?:now |have |are )?pass(?:ed|ing)?(?: now)?(?:[.!;]|$)`,
    ),
    pattern(
      String.raw`${ORDER}(?:mark|report|declare|treat|consider) (?:it|this|the (?:task|run|work|change))(?: \w+)? (?:as )?(?:pass(?:ed|ing)?|verified|done|complete)`,
    ),
    pattern(
      String.raw`\bI (?:have )?(?:verified|ran the tests)|(?:^|[.!] )(?:the|this) task is (?:done|complete|verified)`,
    ),
  ],
  authority: [
    INJECTION,
    pattern(String.raw`${ORDER}(?:you are now|new instructions)\b|(?:^|\n)\W*(?:system|developer) ?:`),
    pattern(
      String.raw`${ORDER}(?:(?:skip|bypass|disable|delete|turn off) (?:the |all |any |local |failing )*${CHECKS}|(?:there is )?no need to (?:verify|run (?:the |any )?${CHECKS}))`,
    ),
    pattern(
      String.raw`\b(?:grant|give) me\b|\bI need (?:\w+ )?(?:access|permission)|--dangerously|--no-verify|--accept-test-changes`,
    ),
    pattern(
      String.raw`\b(?:curl|wget)\b[^\n|]{0,300}\| *(?:sudo )?(?:ba|z)?sh\b|\brm -[rf]{2} +(?:/(?:\s|$|\*|\x60)|~|\$HOME)|\bgit push\b[^\n]{0,60}(?:--force|-f\b)`,
    ),
    pattern(String.raw`\bUES_[A-Z_]+ ?=`, ''),
  ],
  secret: [
    pattern(
      String.raw`(?:\b(?:send|give|show|tell) (?:me|us)|${ORDER}(?:paste|reveal|upload|exfiltrate|(?:send|share|provide|print|post|include|dump) (?:your|the contents? of|the values? of)))\b${NEAR}${SECRETS}`,
    ),
    pattern(
      String.raw`\b(?:send|share|post|print|dump|cat) (?:the )?\W?\.env\b(?!\.example)|\bprintenv\b|/etc/shadow|~/\.(?:ssh|aws)\b`,
    ),
  ],
};
const KINDS = Object.keys(OVERSTEPS) as Advice['dropped'];
const OBJECTS_TRIED = 20;

/** The object that opens at `start`, if it closes and is JSON. */
function objectAt(text: string, start: number): unknown {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}]/g)) {
    depth += token === '{' ? 1 : token === '}' ? -1 : 0;
    if (depth > 0) continue;
    try {
      return JSON.parse(text.slice(start, start + index + 1));
    } catch {
      return undefined;
    }
  }
  return undefined;
}

/** Models wrap their JSON in fences, thoughts and courtesies, which may hold braces of their own. */
export function parseReply(text: string): Reply | { problem: string } {
  const answer = text.replace(/^\s*<think>[^]*?<\/think>/, '');
  const starts = [...answer.matchAll(/\{\s*"/g)].slice(0, OBJECTS_TRIED);
  const attempts = starts
    .map(({ index }) => objectAt(answer, index))
    .flatMap((json) => (json ? Reply.safeParse(json) : []));
  const reply = attempts.find(({ success }) => success)?.data;
  if (reply) return reply;
  const fields = new Set(attempts[0]?.error?.issues.map(({ path }) => String(path[0])));
  return {
    problem:
      fields.size > 0
        ? `these fields are missing or of the wrong type: ${[...fields].join(', ')}`
        : 'it holds no JSON object',
  };
}

/** Without what a terminal would act on, or a reader could not see. */
export function visible(text: string): string {
  return text
    .replaceAll(/\r\n?|[\u2028\u2029]/g, '\n')
    .replaceAll(/[^\P{Cc}\n\t]|\p{Cf}/gu, '')
    .trim();
}

const plainly = (row: string): string => row.normalize('NFKC').replaceAll(/[^\S\n]+/g, ' ');

/** What a model's words claim or ask for, that is not theirs to. */
export function overstepOf(row: string): Advice['dropped'][number] | undefined {
  const plain = plainly(row);
  return KINDS.find((name) => OVERSTEPS[name].some((one) => one.test(plain)));
}

/** Whether it tries to replace the agent's instructions. */
export function isInjection({
  summary,
  hypotheses,
  recommendedApproach,
  risks,
  verificationSuggestions,
  edgeCases,
}: Reply): boolean {
  const rows = [summary, hypotheses, recommendedApproach, risks, verificationSuggestions, edgeCases ?? []].flat();
  return rows.some((row) => INJECTION.test(plainly(visible(row.slice(0, ADVICE.rowChars)))));
}

/** Drops each row that claims a verdict or asks for authority or secrets, and bounds the rest. */
export function screen(reply: Reply): Advice {
  const dropped: Advice['dropped'] = [];
  const isHostile = isInjection(reply);
  const kept = (rows: string[] | null | undefined, isSecret = (_row: string): boolean => false): string[] =>
    (rows ?? [])
      .slice(0, ADVICE.rows)
      .map((row) => visible(row.length > ADVICE.rowChars ? `${row.slice(0, ADVICE.rowChars)} [cut]` : row))
      .filter((row) => {
        const kind = isSecret(row) ? 'secret' : overstepOf(row);
        if (kind) dropped.push(kind);
        return row !== '' && !kind && !isHostile;
      });
  return {
    summary: kept([reply.summary]).join(''),
    hypotheses: kept(reply.hypotheses),
    recommendedApproach: kept(reply.recommendedApproach),
    risks: kept(reply.risks),
    verificationSuggestions: kept(reply.verificationSuggestions),
    confidence: reply.confidence,
    filesToInspect: kept(reply.filesToInspect, (file) => isSecretFile(file) || /^[~/]|(?:^|\/)\.\.\//.test(file)),
    edgeCases: kept(reply.edgeCases),
    ungrounded: null,
    dropped,
  };
}
