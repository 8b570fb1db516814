// Where what TypeScript reports for one file depends on which others it has checked.
import type { Program } from './api.ts';

/** Circularities, limits of depth and size, and missing helpers. TypeScript reports each once, where it first meets it. */
const REPORTED_ONCE = new Set([
  2303, 2310, 2313, 2321, 2343, 2354, 2456, 2502, 2506, 2563, 2577, 2589, 2590, 2615, 2716, 2751, 2799, 2800, 2807,
  2859, 4109, 4110, 7022, 7023, 7024,
]);
const PRIVATE_MEMBER = /\bprivate\s+(?:(?:static|readonly|override|async|accessor|get|set)\s+)*([\w$]+)/g;
const QUOTED_MEMBER = /\[\s*['"`]([\w$]+)['"`]\s*\]/g;
const SUPPRESSED_LINE = /@ts-(?:ignore|expect-error).*\r?\n(.*)/g;
const DOTTED_MEMBER = /\.([\w$]+)/g;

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

/**
 * A private member counts as used if a file that is checked before its own reads it: as `one['name']`, or as `one.name`
 * with the error suppressed.
 */
export function mayUsePrivateMemberEarly(program: Program): boolean {
  if (!program.getCompilerOptions().noUnusedLocals) return false;
  const namesIn = (text: string, pattern: RegExp): string[] =>
    Array.from(text.matchAll(pattern), ([, name = '']) => name);
  const read = new Set<string>();
  for (const { text, isDeclarationFile } of program.getSourceFiles()) {
    if (isDeclarationFile) continue;
    if (namesIn(text, PRIVATE_MEMBER).some((name) => read.has(name))) return true;
    const suppressed = namesIn(text, SUPPRESSED_LINE).join('\n');
    for (const name of [...namesIn(text, QUOTED_MEMBER), ...namesIn(suppressed, DOTTED_MEMBER)]) read.add(name);
  }
  return false;
}
