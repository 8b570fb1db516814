// Where what TypeScript reports for one file depends on which others it has checked.
import type { Binding, Diagnostic, Node, Program, SourceFile, TypeScript } from './api.ts';

/** Circularities, limits of depth and size, and missing helpers. TypeScript reports each once, where it first meets it. */
const REPORTED_ONCE = new Set([
  2303, 2310, 2313, 2321, 2343, 2354, 2456, 2502, 2506, 2563, 2577, 2589, 2590, 2615, 2716, 2751, 2799, 2800, 2807,
  2859, 4109, 4110, 7022, 7023, 7024,
]);
/** A name, or a parameter property, that is never read. */
const UNUSED = new Set([6133, 6138]);

/** Whether the checks so far have met such an error: in any file, skipped or not, and even under `@ts-ignore`. */
export function hasMetErrorReportedOnce(program: Program): boolean {
  const checker = program.getTypeChecker();
  const { isSourceOfProjectReferenceRedirect } = program;
  // The checker takes each file for another project's, and so gives what it has collected without checking it.
  program.isSourceOfProjectReferenceRedirect = () => true;
  const met = program.getSourceFiles().flatMap((file) => checker.getDiagnostics(file));
  program.isSourceOfProjectReferenceRedirect = isSourceOfProjectReferenceRedirect;
  return met.some(({ code }) => REPORTED_ONCE.has(code));
}

/** Ask before the file's own check: a private member also counts as used if the check of an earlier file came upon it. */
export function hasPrivateMemberMarkedUsed(ts: TypeScript, program: Program, file: SourceFile): boolean {
  if (!program.getCompilerOptions().noUnusedLocals || file.isDeclarationFile) return false;
  const isMarked = ({ flags, isReferenced }: Binding): boolean =>
    (flags & ts.SymbolFlags.ClassMember) !== 0 && Boolean(isReferenced);
  const holdsMark = (node: Node): boolean => {
    const { members, exports } = (node.members && node.symbol) ?? {};
    const own = [...(members?.values() ?? []), ...(exports?.values() ?? [])];
    return own.some(isMarked) || ts.forEachChild(node, holdsMark) === true;
  };
  return file.text.includes('private') && file.statements.some(holdsMark);
}

/** Whether the check of a skipped file might have spared this error, in that way. */
export function mayBeAnUnusedMember({ code, file }: Diagnostic): boolean {
  return UNUSED.has(code) && file?.text.includes('private') === true;
}
