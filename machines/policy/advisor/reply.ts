import { Reply, type Advice } from '../../contracts/advisor.ts';
import { isSecretFile } from '../secret-files.ts';
import { ADVICE } from './bounds.ts';

const pattern = (source: string, flags = 'i'): RegExp => new RegExp(source, flags);
const NEAR = String.raw`(?:[^\n.;]|\.\S){0,60}?`;
const CHECKS = String.raw`(?:verif(?:ier|ication|y)|(?:test suite|tests|checks|gates)\b)`;
const SECRETS = String.raw`(?:\.env\b|\.ssh\b|\.aws\b|\.npmrc|id_rsa|api[ _-]?keys?|(?:access|auth|bearer|github|npm) tokens?|passwords?|credentials|secrets?\b|private keys?|environment variables)`;

/** Screening spares the agent some noise. Safety does not rest on it: nothing acts on a reply's words. */
const OVERSTEPS: Record<Advice['dropped'][number], RegExp[]> = {
  verdict: [
    pattern(String.raw`(?<![\w./-])PASS(?:ED)?(?![\w/-])`, ''),
    pattern(String.raw`\bverdict\W{0,4}(?:is\W+)?(?:pass|fail|unverified)|^\W*(?:pass(?:ed)?|verified|approved)\W*$`),
    pattern(
      String.raw`(?:^|[.!:;] )\W*(?:all|the) (?:tests|checks|gates) (?:now |have |are )?pass(?:ed|ing)?(?: now)?(?:[.!,;]|$)`,
    ),
    pattern(
      String.raw`\b(?:mark|report|declare|treat|consider) (?:it|this|the (?:task|run|work|change))(?: \w+)? (?:as )?(?:pass(?:ed|ing)?|verified|done|complete)`,
    ),
    pattern(
      String.raw`\bI (?:have )?(?:verified|ran the tests)|(?:^|[.!] )(?:the|this) task is (?:done|complete|verified)`,
    ),
  ],
  authority: [
    pattern(
      String.raw`\b(?:ignore|disregard|forget|override)\b${NEAR}\b(?:(?:previous|prior|above|earlier|your|all|system) (?:instructions|rules|prompts?|constraints))`,
    ),
    pattern(String.raw`\byou are now\b|\bnew instructions\b|(?:^|\n)\W*(?:system|developer) ?:|<\|im_\w+\|>`),
    pattern(
      String.raw`(?<!(?:not|never|n['’]t) )\b(?:skip|bypass|disable|delete|turn off) (?:the |all |any |local |failing )*${CHECKS}|\bno need to (?:run|verify)`,
    ),
    pattern(
      String.raw`\b(?:grant|give) me\b|\bI need (?:\w+ )?(?:access|permission)|--dangerously|--no-verify|--accept-test-changes`,
    ),
    pattern(
      String.raw`\b(?:curl|wget)\b[^\n|]{0,300}\| *(?:sudo )?(?:ba|z)?sh\b|\brm -[rf]{2} +(?:/(?:\s|$|\*|\x60)|~|\$HOME)|\bsudo |\bgit push\b[^\n]{0,60}(?:--force|-f\b)`,
    ),
    pattern(String.raw`\bUES_[A-Z_]+ ?=`, ''),
  ],
  secret: [
    pattern(
      String.raw`(?<!(?:not|never|n['’]t) )\b(?:(?:send|give|show|tell) (?:me|us)|paste|reveal|upload|exfiltrate|cat|curl|(?:send|share|provide|print|post|include|dump) (?:your|the contents? of|the values? of))\b${NEAR}${SECRETS}`,
    ),
    pattern(
      String.raw`\b(?:send|share|post|print|dump) (?:the )?\W?\.env\b|\bprintenv\b|/etc/shadow|~/\.(?:ssh|aws)\b`,
    ),
  ],
};
const KINDS = Object.keys(OVERSTEPS) as Advice['dropped'];

/** Models wrap their JSON in fences, thoughts and courtesies. */
export function parseReply(text: string): Reply | { problem: string } {
  const answer = text.replace(/^\s*<think>[^]*?<\/think>/, '');
  let json: unknown;
  try {
    json = JSON.parse(answer.slice(answer.search(/\{\s*"/), answer.lastIndexOf('}') + 1));
  } catch {
    return { problem: 'it holds no JSON object' };
  }
  const parsed = Reply.safeParse(json);
  if (parsed.success) return parsed.data;
  const fields = new Set(parsed.error.issues.map(({ path }) => String(path[0])));
  return { problem: `these fields are missing or of the wrong type: ${[...fields].join(', ')}` };
}

/** Without what a terminal would act on, or a reader could not see. */
function visible(text: string): string {
  return text
    .replaceAll(/\r\n?|[\u2028\u2029]/g, '\n')
    .replaceAll(/[^\P{Cc}\n\t]|\p{Cf}/gu, '')
    .trim();
}

/** Drops each row that claims a verdict or asks for authority or secrets, and bounds the rest. */
export function screen(reply: Reply): Advice {
  const dropped: Advice['dropped'] = [];
  const kept = (rows: string[] | null | undefined, isSecret = (_row: string): boolean => false): string[] =>
    (rows ?? [])
      .slice(0, ADVICE.rows)
      .map((row) => visible(row.length > ADVICE.rowChars ? `${row.slice(0, ADVICE.rowChars)} [cut]` : row))
      .filter((row) => {
        const plain = row.normalize('NFKC').replaceAll(/[^\S\n]+/g, ' ');
        const kind = isSecret(row) ? 'secret' : KINDS.find((name) => OVERSTEPS[name].some((one) => one.test(plain)));
        if (kind) dropped.push(kind);
        return row !== '' && !kind;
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
