// jsonc-parser's own edits reformat their neighbours and drop the comments beside them. These undo each other to the byte.
import { createScanner, findNodeAtLocation, parseTree, type JSONPath, type Node } from 'jsonc-parser/lib/esm/main.js';

const endOf = ({ offset, length }: Node): number => offset + length;
const splice = (text: string, from: number, to: number, put = ''): string => text.slice(0, from) + put + text.slice(to);

export function nodeAt(text: string, path: JSONPath): Node | undefined {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  return tree && findNodeAtLocation(tree, path);
}

function commaAfter(text: string, node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
}

/** Adds a last item to a list, or with `key` a last property to an object, in the file's own layout. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const step = /^([ \t]+)["{[]/m.exec(text)?.[1] ?? '  ';
  const last = container.children?.at(-1);
  const closing = endOf(container) - 1;
  const tail = text.slice(0, closing).trimEnd().length;
  const isOneLine = !text.slice(container.offset, closing).includes('\n');
  const outer = indentAt(text, container.offset);
  const startsLine = last !== undefined && text.slice(container.offset, last.offset).includes('\n');
  const newLine = eol + (startsLine ? indentAt(text, last.offset) : outer + step);
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const item =
    last && isOneLine
      ? ` ${label}${JSON.stringify(value)}`
      : `\n${label}${JSON.stringify(value, null, step)}`.replaceAll('\n', newLine);
  if (!last) return splice(text, tail, isOneLine ? closing : tail, isOneLine ? item + eol + outer : item);
  if (commaAfter(text, last) !== undefined) return splice(text, tail, tail, `${item},`);
  return splice(splice(text, tail, tail, item), endOf(last), endOf(last), ',');
}

/** Takes out a list's item, or the property that has this value, with its comma. Comments outside it stay. */
export function remove(text: string, value: Node): string {
  const node = value.parent?.type === 'property' ? value.parent : value;
  const { parent = node } = node;
  const siblings = parent.children ?? [];
  const own = commaAfter(text, node);
  const earlier = own === undefined ? commaAfter(text, siblings[siblings.indexOf(node) - 1]) : undefined;
  const head = text.slice(0, node.offset).trimEnd();
  const rest = (own === undefined ? text : splice(text, own, own + 1)).slice(endOf(node));
  if (head.length === parent.offset + 1 && /^\s*[\]}]/.test(rest)) return head + rest.trimStart();
  // What follows on its line must not be drawn into a comment on the line before.
  const sharesLine = text.slice(head.length, node.offset).includes('\n') && !/^[ \t]*\r?\n/.test(rest);
  const joined = (sharesLine ? text.slice(0, node.offset) : head) + rest;
  return earlier === undefined ? joined : splice(joined, earlier, earlier + 1);
}

/** Whether it holds neither an item nor a comment. */
export function isBare(text: string, node: Node): boolean {
  return /^[[{]\s*[\]}]$/.test(text.slice(node.offset, endOf(node)));
}
