const SHORTAGE = /^E(?:MFILE|NFILE|NOMEM|AGAIN|IO)$/;

/** Such an error tells of the machine, and nothing of the file or the program that was asked for. */
export function isShortage(error: unknown): boolean {
  return error instanceof Error && 'code' in error && SHORTAGE.test(String(error.code));
}
