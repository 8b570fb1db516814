import { createRequire } from 'node:module';

const SCALAR = String.raw`(?:'([^']*)'|"([^"\\]*)"|([A-Za-z_./][\w./*@-]*))`;
const ITEM = new RegExp(String.raw`^ *- +${SCALAR}(?: +#.*| *)$`);

/** Undefined where the text is not YAML. */
export function parseYaml(text: string): unknown {
  try {
    // Loading the library takes longer than all the rest of a verdict with nothing to run.
    return parseListsOfStrings(text) ?? (createRequire(import.meta.url)('yaml') as typeof import('yaml')).parse(text);
  } catch {
    return undefined;
  }
}

/** The usual `.borp.yaml` and `pnpm-workspace.yaml`. Undefined for anything more. */
function parseListsOfStrings(text: string): Record<string, string[]> | undefined {
  const lists = new Map<string, string[]>();
  let list: string[] | undefined;
  for (const line of text.split(/\r?\n/)) {
    const key = /^([\w-]+): *$/.exec(line)?.[1];
    const item = ITEM.exec(line);
    if (key) lists.set(key, (list = []));
    else if (item && list) list.push(item[1] ?? item[2] ?? item[3] ?? '');
    else if (!/^\s*(#|$)/.test(line)) return undefined;
  }
  return Object.fromEntries(lists);
}
