export type FaultCode =
  | 'BAD_MESSAGE'
  | 'BAD_OPTION'
  | 'MAILBOX_FULL'
  | 'TOO_MANY_RUNS'
  | 'DEADLINE'
  | 'WORKER_DIED'
  | 'RESTART_LIMIT'
  | 'CLOSED'
  | 'ADVISOR_FAILED'
  | 'INTERNAL';

/** A call that the runtime could not complete. A failed check is never a fault: it is a result. */
export class Fault extends Error {
  override readonly name = 'Fault';
  readonly code: FaultCode;

  constructor(code: FaultCode, message: string) {
    super(message);
    this.code = code;
  }

  static from(error: unknown): Fault {
    return error instanceof Fault ? error : new Fault('INTERNAL', messageOf(error));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
