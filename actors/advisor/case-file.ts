import type { ConsultRequest, Fingerprints } from '../../machines/contracts/advisor.ts';
import type { EvidenceAmount } from '../../machines/policy/advisor/decide.ts';
import { compileDossier, type Dossier, type Wanted } from '../../machines/policy/advisor/evidence.ts';
import { composePacket, type Held, type Sections } from '../../machines/policy/advisor/packet.ts';
import { messageCharsFor } from '../../machines/policy/advisor/rotation.ts';
import type { Row } from '../../machines/policy/advisor/rows.ts';
import { sectionsOf } from '../../machines/policy/advisor/sections.ts';
import { PACKET_CHARS } from '../../machines/policy/budget/turns.ts';
import type { Settings } from '../shared/actor.ts';
import { digest } from '../shared/digest.ts';
import type { Redactor } from '../shared/redactor.ts';
import { contentsOf, type Contents } from './contents.ts';
import { findEvidence } from './evidence.ts';
import { gatherMaterial } from './material.ts';
import { Outbound } from './outbound.ts';
import type { Message } from './session.ts';

const digestOf = (value: unknown): string => digest(JSON.stringify(value));

/** The repository as one consultation found it, from which its messages are written. */
export class CaseFile {
  readonly contents: Contents;
  readonly now: Fingerprints;
  readonly #settings: Settings;
  readonly #request: ConsultRequest;
  readonly #outbound: Outbound;
  readonly #sections: Sections;

  private constructor(settings: Settings, request: ConsultRequest, outbound: Outbound, sections: Sections) {
    const { changed, baseline, verification } = request.brief;
    this.#settings = settings;
    this.#request = request;
    this.#outbound = outbound;
    this.#sections = sections;
    this.contents = contentsOf(settings.root, changed);
    const failures = verification?.failures.map(({ gate, file, test, message }) => [gate, file, test, message]);
    this.now = {
      evidence: digestOf([verification?.reasons.map(({ code }) => code), failures, request.brief.toolOutput]),
      workspace: digestOf([settings.root, baseline, [...this.contents]]),
    };
  }

  static async open(
    settings: Settings,
    redactor: Redactor,
    request: ConsultRequest,
    signal: AbortSignal,
  ): Promise<CaseFile> {
    const outbound = await Outbound.open(settings, redactor, request.brief, signal);
    const sections = sectionsOf(await gatherMaterial(request.brief, outbound, signal), request.allowance.role);
    return new CaseFile(settings, request, outbound, sections);
  }

  /** The task's first row. */
  get subject(): string {
    return this.#sections.task[0]?.text ?? '';
  }

  /** Covers every row, whether or not it finds room, and every changed byte, whether or not it may be sent. */
  cacheKey(circumstances: unknown): string {
    const { role, tier, mode } = this.#request.allowance;
    return digestOf([this.#sections, this.now, role, tier, mode, circumstances]);
  }

  async collect(wanted: Wanted[], room: EvidenceAmount, windowTokens: number, signal: AbortSignal): Promise<Dossier> {
    const scene = { settings: this.#settings, brief: this.#request.brief, outbound: this.#outbound, signal };
    const items = await Promise.all(wanted.map(async (one) => ({ ...one, found: await findEvidence(one, scene) })));
    // The other half is the packet's.
    const chars = Math.min(room.chars, Math.floor(messageCharsFor(windowTokens) / 2));
    return this.#sealed(chars, (maxChars) => compileDossier(items, { ...room, chars: maxChars }));
  }

  write(held: Held, capsule: Row[], evidence: string, windowTokens: number): Message {
    const limit = Math.min(PACKET_CHARS[this.#request.allowance.tier], messageCharsFor(windowTokens) - evidence.length);
    const packet = this.#sealed(limit, (maxChars) =>
      composePacket({ ...this.#sections, resume: capsule }, held, maxChars),
    );
    return { ...packet, text: packet.text + evidence, packetChars: packet.text.length };
  }

  /** The last scan, of the very text that leaves. A marker may be longer than what it hides, and then less must go. */
  #sealed<Draft extends { text: string }>(limit: number, compose: (maxChars: number) => Draft): Draft {
    for (let maxChars = limit; ;) {
      const draft = compose(maxChars);
      const text = this.#outbound.text(draft.text);
      if (text.length <= Math.max(limit, draft.text.length) || maxChars <= 0) return { ...draft, text };
      maxChars -= Math.max(text.length - limit, limit - maxChars);
    }
  }
}
