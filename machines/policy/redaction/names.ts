import { LENGTHS, MARKER } from './shapes.ts';

const SECRET_WORD =
  /(?:secrets?|token|passw(?:or)?ds?|passphrase|passcode|credentials?|(?:api|access|private|secret)key)(?:_|\d|$)|(?:^|_)(?:keys?|pass|pw|pat|pin|auth|authorization|creds?|salt|pepper|cookie|dsn|mnemonic|jwt|bearer)(?:_|\d|$)|_pwd(?:_|$)/;
/** As a name's last word, these say that the value describes something, as in `TOKEN_TTL` or `APP_NAME`. */
const SETTING_WORD = new RegExp(
  '(?:^|_)(?:files?|paths?|dir|folder|home|root|pwd|sock|socket|urls?|uri|endpoint|origins?|hosts?|hostname|domain|port|' +
    'names?|user|username|email|title|description|message|type|mode|method|provider|driver|strategy|algorithm|alg|format|' +
    'env|environment|stage|level|region|zone|tz|timezone|lang|language|locale|model|version|branch|ref|sha\\d*|commit|' +
    'integrity|resolved|bucket|database|db|schema|table|prefix|header|scopes?|issuer|audience|ttl|timeout|expiry|' +
    'expiration|in|ms|seconds|length|size|count|limit|rounds|enabled|disabled|required|options|opts|flags|args|colors|' +
    'agent|script|command|event|id|repository|project|app|service|image|tag|debug)$',
);
const STOCK_VALUE = new RegExp(
  '^(?:true|false|yes|none|null|undefined|enabled?|disabled?|auto|always|never|default|optional|required|string|' +
    'local|localhost|development|production|staging|test|testing|debug|info|warn|error|example|sample|dummy|fake|mock|todo|' +
    'pass|password|secret|token|changeme|root|admin|user|guest|postgres|mysql|redis|mongo|basic|bearer|oauth2?|\\*+|x+)$',
  'i',
);
const REFERENCE = /^(?:\$\{[^}]*\}+|\$[A-Z_][A-Z\d_]*|\$\(.*\)|\{\{.*\}\}|\{\w+\}|<[\w -]+>|%\w+%)$/;

function inSnakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z\d]+/g, '_')
    .toLowerCase();
}

export function isSettingName(name: string): boolean {
  const words = inSnakeCase(name);
  return SETTING_WORD.test(words) && !/._pwd$|secret_id$/.test(words);
}

export function mentionsSecret(name: string): boolean {
  return SECRET_WORD.test(inSnakeCase(name)) && !name.startsWith('GIT_CONFIG_KEY_');
}

export function isSecretName(name: string): boolean {
  return mentionsSecret(name) && !isSettingName(name);
}

/** Too short or too common to tell anything: removing it would only shred the text. */
export function isPlaceholder(value: string): boolean {
  const least = /^\d+$/.test(value) ? LENGTHS.namedNumber : LENGTHS.named;
  return value.length < least || STOCK_VALUE.test(value) || REFERENCE.test(value) || value === MARKER;
}
