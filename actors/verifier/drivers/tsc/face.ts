import type { Node, SourceFile, TypeScript } from './api.ts';

const TYPESCRIPT_SOURCE = /\.(?:[cm]?ts|tsx)$/;

/**
 * The text of a file that other files' types can follow from: all but the bodies of top-level functions and members
 * that state their return type. A declaration file would not do: it drops the types of private members, for one.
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
  const namesMutable = (node: Node): boolean =>
    node.kind === kinds.Identifier ? mutable.has(node.escapedText) : ts.forEachChild(node, namesMutable) === true;
  const arrowIn = ({ initializer }: Node): Node[] => (initializer?.kind === kinds.ArrowFunction ? [initializer] : []);
  const functions = statements.flatMap((statement) => {
    if (statement.kind === kinds.FunctionDeclaration) return [statement];
    if (statement.kind !== kinds.ClassDeclaration)
      return statement.declarationList?.declarations.flatMap(arrowIn) ?? [];
    return statement.members?.flatMap((member) => [member, ...arrowIn(member)]) ?? [];
  });

  let [face, from] = ['', 0];
  for (const { type, body } of functions) {
    if (!type || !body || (mutable.size > 0 && namesMutable(body))) continue;
    face += `${text.slice(from, body.pos)}\0`;
    from = body.end;
  }
  return face + text.slice(from);
}
