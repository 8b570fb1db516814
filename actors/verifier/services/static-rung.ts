import { deservesHints } from '../../../machines/policy/hints.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import type { Settings } from '../../shared/actor.ts';
import { fromRoot } from '../../shared/paths.ts';
import type { Findings } from '../findings.ts';
import type { GateLedger, GateStatus } from '../gate-ledger.ts';
import type { Problem, SourceText } from './dialect.ts';
import type { Services } from './services.ts';
import type { SourceScan } from './source-scan.ts';

interface RungContext {
  settings: Settings;
  services: Services;
  findings: Findings;
  /** Called with the gate that a hint is about, before the hint is told. */
  onHint: (gate: string) => void;
}

/**
 * The effects of the ladder's static rung. They report progress and nothing else: no failure, doubt or receipt.
 * Each signal aborts when the gates end, and whatever is found after that is dropped.
 */
export class StaticRung {
  readonly #context: RungContext;
  readonly #edits = new Map<GateLedger, SourceText[]>();
  readonly #told = new Set<string>();
  #scan: SourceScan = new Map();

  constructor(context: RungContext) {
    this.#context = context;
  }

  /** Returns whether a typecheck gate has sources that changed since its receipt. */
  async findEdits(statuses: Map<GateLedger, GateStatus>): Promise<boolean> {
    const lapsed = [...statuses].flatMap(([ledger, { unproven }]) => {
      const [unit] = [...unproven].find(([, differences]) => deservesHints(ledger.sources.gate, differences)) ?? [];
      return unit ? { ledger, provenAtMs: ledger.provenAtMs(unit) } : [];
    });
    if (lapsed.length === 0) return false;
    const [{ scanSources }, { editedSources }] = await Promise.all([
      import('./source-scan.ts'),
      import('./edited-sources.ts'),
    ]);
    this.#scan = await scanSources(this.#context.settings.root);
    for (const { ledger, provenAtMs } of lapsed) {
      const sources = await editedSources(this.#scan, ledger.cwd, provenAtMs);
      if (sources.length > 0) this.#edits.set(ledger, sources);
    }
    return this.#edits.size > 0;
  }

  /** Returns whether every edited source parses. */
  async parse(signal: AbortSignal): Promise<boolean> {
    const { syntaxErrorsIn } = await import('./syntax-errors.ts');
    for (const [ledger, sources] of this.#edits) {
      for (const source of sources) this.#tell(ledger, source, syntaxErrorsIn(source), signal);
    }
    return this.#told.size === 0;
  }

  async diagnose(signal: AbortSignal): Promise<void> {
    const { settings, services } = this.#context;
    const [{ findLanguageServer }, pool] = await Promise.all([
      import('./language-server.ts'),
      services.languageServers(),
    ]);
    for (const [ledger, sources] of this.#edits) {
      signal.throwIfAborted();
      const spec = findLanguageServer(settings.root, ledger.cwd, ledger.sources.node.file);
      if (!spec) continue;
      await pool.serviceFor(spec).ask(async (server) => {
        await server.catchUp(this.#scan);
        for (const source of sources) {
          // The first file is asked about even when it is too late: that loads the project for next time.
          this.#tell(ledger, source, await server.errorsIn(source), signal);
          if (signal.aborted) return;
        }
      });
    }
  }

  #tell(ledger: GateLedger, { file }: SourceText, problems: Problem[], signal: AbortSignal): void {
    const { settings, findings, onHint } = this.#context;
    const gate = ledger.sources.gate.name;
    for (const { message, line, column } of signal.aborted ? [] : problems) {
      const location = { file: fromRoot(settings.root, file), line, column };
      // Two gates may check the same file.
      const hint = JSON.stringify([location, message]);
      if (this.#told.has(hint) || this.#told.size >= LIMITS.hints) continue;
      this.#told.add(hint);
      onHint(gate);
      void findings.report({ type: 'diagnostic', gate, location, message: message.slice(0, LIMITS.messageChars) });
    }
  }
}
