import type { PartsReport } from '../../../../machines/contracts/parts.ts';
import type { Diagnostic, Program, SourceFile, TypeScript } from './api.ts';
import { hasMetErrorReportedOnce, hasPrivateMemberMarkedUsed, mayBeAnUnusedMember } from './order.ts';
import { survey } from './survey.ts';

export interface Outcome extends Omit<PartsReport, 'log'> {
  diagnostics: Diagnostic[];
}

/** What `tsc --noEmit` does with a program, less the files that are proven. Undefined where only a check of all can tell. */
export function check(ts: TypeScript, program: Program, known: Set<string>): Outcome | undefined {
  const options = program.getCompilerOptions();
  const checkFile = program.getSemanticDiagnostics.bind(program);
  const declareFile = program.getDeclarationDiagnostics.bind(program);
  const checked = new Set<SourceFile>();
  let parts: ReturnType<typeof survey> | undefined;
  let passed: string[] = [];
  // An error that is reported once may belong to later files too, so no pass counts after the first.
  let hasFailed = false;
  const isChecked = (file: SourceFile): boolean => !ts.skipTypeChecking(file, options, program);

  function run(file: SourceFile, diagnose: (file: SourceFile) => Diagnostic[], proof?: string): Diagnostic[] {
    const found = diagnose(file);
    hasFailed ||= found.length > 0;
    if (!hasFailed && proof) passed.push(proof);
    if (isChecked(file)) checked.add(file);
    return found;
  }

  program.getSemanticDiagnostics = () =>
    [...(parts ??= survey(ts, program, known))].flatMap(([file, part]) => {
      passed.push(part.face);
      if (!part.isProven)
        return run(file, checkFile, hasPrivateMemberMarkedUsed(ts, program, file) ? undefined : part.checked);
      passed.push(part.checked);
      return program.getProgramDiagnostics(file);
    });
  program.getDeclarationDiagnostics = () =>
    [...(parts ?? [])].flatMap(([file, { declared }]) => {
      if (file.isDeclarationFile) return [];
      if (!known.has(declared)) return run(file, declareFile, declared);
      passed.push(declared);
      return [];
    });
  // Even with `noEmit` it would write the project's build info.
  program.emit = () => ({ emitSkipped: true, diagnostics: [] });

  const diagnostics: Diagnostic[] = [];
  const exitCode = ts.emitFilesAndReportErrorsAndGetExitStatus(program, (one) => void diagnostics.push(one));
  const dependsOnOrder = parts && hasMetErrorReportedOnce(program);
  if (known.size > 0 && (dependsOnOrder || diagnostics.some(mayBeAnUnusedMember))) return undefined;
  // After a syntax error nothing is checked, and what was known still describes an earlier program.
  if (!parts) passed = [...known];
  return {
    exitCode,
    diagnostics,
    passed: dependsOnOrder ? [] : passed,
    checked: Array.from(checked, ({ fileName }) => fileName),
    skipped: [...(parts?.keys() ?? [])].filter(isChecked).length - checked.size,
  };
}
