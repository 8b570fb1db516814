// Which sensitive kind of code a file is, by its path or by what it defines and imports. A task's words play no part.
import type { GroundedFile } from '../../contracts/context.ts';

export type Domain = NonNullable<GroundedFile['domain']>;

interface Marks {
  /** Tested against the path's whole words, joined by spaces, so that `author` is not `auth`. */
  words: RegExp;
  /** Against the words of each name that the file defines. */
  defines?: RegExp;
  text?: RegExp;
}

/** A line that imports a module with one of these words in its name. Go's stands alone in a block. */
const importing = (words: string): RegExp =>
  new RegExp(
    String.raw`(?:^(?:import|from|using|use) (?:static )?[\w.:\\]{0,80}?|(?:\b(?:from|import|require)[ (]|^\t(?:\w+ )?)['"](?!\.)[\w@./-]{0,80}?)(?<![a-z])(?:${words})\b(?![\w, ]* from ['"])`,
    'm',
  );

const MARKS: Record<Domain, Marks> = {
  authentication: {
    words:
      /\b(?:auth[nz]?|authenticat(?:e|ion|or)|authori[sz](?:e|er|ation)|oauth|openid|oidc|saml|sso|jwt|log ?in|log ?out|sign ?in|passwords?|credentials?|rbac|acl|permissions?)\b/,
    defines:
      /^(?:authenticate|authorize|login|log in|sign in)(?: user| request)?$|\b(?:verify|hash|check|compare|reset|validate) password\b|\b(?:verify|sign|issue) (?:jwt|token)\b|\b(?:access|refresh|session|auth|bearer) token\b|^(?:require|check|has|ensure) (?:auth|login|permissions?|role)$|\b(?:authenticated|authorized|logged in)$|^(?:sessions|auth|login) controller$/,
    text: importing(
      String.raw`bcrypt(?:js)?|argon2|jsonwebtoken|jose|passport|passlib|next-auth|jwt|oauth2|contrib\.auth|flask_login|springframework\.security`,
    ),
  },
  security: {
    words: /\b(?:security|crypto|cryptography|csrf|xsrf|xss|encrypt(?:ion)?|decrypt(?:ion)?|ciphers?)\b/,
    defines: /^(?:encrypt|decrypt)\b|\bverify signature\b|\bcsrf\b/,
  },
  payment: {
    words: /\b(?:payments?|billing|stripe|paypal|refunds?|payouts?)\b/,
    defines: /^(?:charge (?:card|customer)|refund|(?:process|capture|create|refund) payment)\b/,
    text: importing('stripe|braintree|paypal|adyen'),
  },
  schema: {
    words: /(?:^|\/ )(?:migrations?|migrate|alembic|schema) [/.]|\. prisma$/,
    text: /\b(?:CREATE|ALTER|DROP) TABLE\b|\b(?:pg|mysql|sqlite)Table\(|new mongoose\.Schema\(|^@Entity\b/m,
  },
  deployment: {
    words:
      /\b(?:deploy|deployments?|dockerfile|containerfile|docker compose|procfile|k 8 s|kubernetes|helm|terraform|ansible)\b|\. tf$|^\. github \/ workflows \/ .*\b(?:release|publish|cd)\b|(?:^|\/ )(?:compose|serverless|fly) \. (?:ya?ml|toml)$/,
  },
};
const DOMAINS = Object.keys(MARKS) as Domain[];

function wordsOf(name: string): string {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[/.]/g) ?? []).join(' ').toLowerCase();
}

/** By the words of a path alone. */
export function domainOfPlace(path: string): Domain | undefined {
  const words = wordsOf(path);
  return DOMAINS.find((domain) => MARKS[domain].words.test(words));
}

/** For a file of code. `names` are those that it defines. */
export function domainOfCode(path: string, text: string, names: string[]): Domain | undefined {
  const defined = names.map(wordsOf);
  const isUsed = ({ defines, text: pattern }: Marks): boolean =>
    defined.some((name) => defines?.test(name)) || Boolean(pattern?.test(text));
  return domainOfPlace(path) ?? DOMAINS.find((domain) => isUsed(MARKS[domain]));
}

/** Settings count only where they are the schema or the deployment itself. */
export function domainOfSettings(path: string): Domain | undefined {
  return (['schema', 'deployment'] as const).find((domain) => MARKS[domain].words.test(wordsOf(path)));
}
