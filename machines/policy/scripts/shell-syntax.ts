// shell-quote forgets quoting, newlines and positions, and all three decide what a script means here.

export type Operator = '&&' | '||' | '|' | ';' | '&' | '';

/** One command of a script, as written. Compound commands are flattened into their parts. */
export interface Command {
  /** Reserved words and brackets before the program: `if`, `do`, `(`, `)`, `done`... */
  keywords: string[];
  words: string[];
  redirections: string[];
  /** What follows. A newline is `;`. Empty before a bracket and at the end. */
  operator: Operator;
  /** Offset just past the command's last token. */
  end: number;
}

export interface ParsedScript {
  commands: Command[];
  /** The text inside each `$(...)` and pair of backticks. */
  substitutions: string[];
  /** False where the script uses more of the shell than words, quotes, `$NAME` and operators. */
  plain: boolean;
}

const KEYWORD = /^(if|then|elif|else|fi|while|until|do|done|esac|[{}!])$/;
const REDIRECTION = /^(\d*(>>|<<-?|[<>]&|>\||[<>])|&>>?)[ \t]*/;
const SIMPLE_VARIABLE = /^\$([A-Za-z_]\w*|\{[A-Za-z_]\w*\})/;

export function parseScript(text: string): ParsedScript {
  const script: ParsedScript = { commands: [], substitutions: [], plain: true };
  let command = emptyCommand();
  const finish = (operator: Operator): void => {
    if (!isEmpty(command)) script.commands.push({ ...command, operator });
    command = emptyCommand();
  };

  for (let at = 0; at < text.length;) {
    const rest = text.slice(at);
    const blank = /^([ \t\r]+|\\\n|#.*)/.exec(rest)?.[0];
    const redirection = REDIRECTION.exec(rest)?.[0];
    const operator = /^(&&|\|\||[|;&\n])/.exec(rest)?.[0];
    if (blank) {
      at += blank.length;
    } else if (redirection) {
      command.end = endOfWord(text, at + redirection.length, script);
      command.redirections.push(text.slice(at, command.end).replace(/[ \t]+/, ''));
      at = command.end;
    } else if (operator) {
      if (isEmpty(command) && operator !== '\n') script.plain = false;
      finish(operator === '\n' ? ';' : (operator as Operator));
      at += operator.length;
    } else {
      const isBracket = /^[()]/.test(rest);
      const end = isBracket ? at + 1 : endOfWord(text, at, script);
      const word = text.slice(at, end);
      if (isBracket && command.words.length > 0) finish('');
      const isKeyword = isBracket || (command.words.length === 0 && KEYWORD.test(word));
      (isKeyword ? command.keywords : command.words).push(word);
      if (isKeyword) script.plain = false;
      command.end = at = end;
    }
  }
  finish('');
  if (!['', ';'].includes(script.commands.at(-1)?.operator ?? '')) script.plain = false;
  return script;
}

function emptyCommand(): Command {
  return { keywords: [], words: [], redirections: [], operator: '', end: 0 };
}

function isEmpty(command: Command): boolean {
  return command.keywords.length + command.words.length + command.redirections.length === 0;
}

function endOfWord(text: string, start: number, script: ParsedScript): number {
  let quote = '';
  let at = start;
  for (; at < text.length; at++) {
    const char = text.charAt(at);
    if (quote === "'") {
      if (char === "'") quote = '';
    } else if (char === '\\') {
      at++;
    } else if (char === '"' || (char === "'" && !quote)) {
      quote = quote ? '' : char;
    } else if (char === '`' || text.startsWith('$(', at)) {
      const open = char === '`' ? at + 1 : at + 2;
      at = endOfSubstitution(text, open, char === '`' ? '`' : ')');
      script.substitutions.push(text.slice(open, at));
      script.plain = false;
    } else if (char === '$') {
      if (/^\$[\w{@*#?$!'-]/.test(text.slice(at)) && !SIMPLE_VARIABLE.test(text.slice(at))) script.plain = false;
    } else if (!quote) {
      if (/[ \t\r\n;&|()<>]/.test(char)) break;
      if (char === '~' && (at === start || /[=:]/.test(text.charAt(at - 1)))) script.plain = false;
    }
  }
  if (quote || at > text.length) script.plain = false;
  return Math.min(at, text.length);
}

function endOfSubstitution(text: string, start: number, closer: string): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === closer && depth === 0) return at;
    if (closer === ')' && text[at] === '(') depth++;
    if (closer === ')' && text[at] === ')') depth--;
  }
  return text.length;
}
