// What the code after `node -e` or `python -c` opens and runs, where it says so in plain strings.
import { quote } from '../scripts/words.ts';

const OPENED =
  /(?:open|(?:[rR]ead|[wW]rite|append|rm|unlink|copy)\w{0,20}|remove|Path|file_get_contents|dotenv_values)\(\s*(?:\w+=)?(["'`])([^"'`\n]{1,300})\1/g;
const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/g;
const STARTED = new RegExp(
  String.raw`\b(?:(?:exec|spawn)\w*|system|[pP]open|shell_exec|check_(?:call|output)|subprocess\.\w+)\(((?:[\s,[\]]|f?(?:${STRING.source}))+)`,
  'g',
);

export function filesOpenedBy(code: string): string[] {
  const named = [...code.matchAll(OPENED)].map(([, , path = '']) => path);
  return code.includes('dotenv_values()') ? [...named, '.env'] : named;
}

/** As shell text. A call gives either a whole command, or a program and its arguments. */
export function commandsRunBy(code: string): string[] {
  return [...code.matchAll(STARTED)].map(([, given = '']) => {
    const strings = (given.match(STRING) ?? []).map((text) => text.slice(1, -1).replaceAll(/\\(["'\\])/g, '$1'));
    return strings.map((text, at) => (at === 0 ? text : quote(text))).join(' ');
  });
}
