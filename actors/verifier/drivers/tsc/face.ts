import type { Binding, Node, SourceFile, TypeScript } from './api.ts';

const TYPESCRIPT_SOURCE = /\.(?:[cm]?ts|tsx)$/;

function mentions(ts: TypeScript, node: Node, names: { has(name: string): boolean }): boolean {
  const visit = (one: Node): boolean =>
    one.kind === ts.SyntaxKind.Identifier ? names.has(one.escapedText ?? '') : ts.forEachChild(one, visit) === true;
  return visit(node);
}

/**
 * A signature can name what the body declares, as in `f(): typeof x { const x = 1 }`. And an assignment in the body
 * decides whether a default value sees another parameter narrowed.
 */
function shapesSignature(ts: TypeScript, body: Node, owner: Node): boolean {
  const { locals = new Map<string, Binding>(), parameters = [] } = owner;
  const ofBody = { has: (name: string) => locals.get(name)?.declarations?.some(({ pos }) => pos > body.pos) === true };
  return (
    ts.forEachChild(owner, (child) => child !== body && mentions(ts, child, ofBody)) === true ||
    parameters.some(({ type, initializer }) => !type && initializer && mentions(ts, initializer, locals))
  );
}

/**
 * The text of a file that other files' types can follow from: all but the bodies of top-level functions and members
 * that state their return type. A declaration file would not do: it drops the types of private members, for one.
 * The file must be bound.
 */
export function faceOf(ts: TypeScript, file: SourceFile): string {
  const { text, statements } = file;
  if (file.isDeclarationFile || !TYPESCRIPT_SOURCE.test(file.fileName)) return text;
  const kinds = ts.SyntaxKind;
  const lists = statements.flatMap(({ declarationList }) => declarationList ?? []);
  // An assignment in a body decides whether another function, and so its inferred type, sees a variable narrowed.
  const mutable = new Set(
    lists
      .filter(({ flags }) => (flags & ts.NodeFlags.Const) === 0)
      .flatMap(({ declarations }) => declarations.map(({ name }) => name?.escapedText)),
  );
  if (mutable.has(undefined)) return text;
  const arrowIn = ({ initializer }: Node): Node[] => (initializer?.kind === kinds.ArrowFunction ? [initializer] : []);
  const functions = statements.flatMap((statement) => {
    if (statement.kind === kinds.FunctionDeclaration) return [statement];
    if (statement.kind !== kinds.ClassDeclaration)
      return statement.declarationList?.declarations.flatMap(arrowIn) ?? [];
    return statement.members?.flatMap((member) => [member, ...arrowIn(member)]) ?? [];
  });

  let [face, from] = ['', 0];
  for (const one of functions) {
    const { type, body } = one;
    if (!type || !body || (mutable.size > 0 && mentions(ts, body, mutable)) || shapesSignature(ts, body, one)) continue;
    face += `${text.slice(from, body.pos)}\0`;
    from = body.end;
  }
  return face + text.slice(from);
}
