import type { Finder } from '../../machines/policy/redaction/redact.ts';
import type { Span } from '../../machines/policy/redaction/shapes.ts';

/**
 * Comments in the text must not switch a rule off, and the GCP rule reads files. The two rules for URLs
 * take the host and what follows it too; the pattern that replaces them finds more, and takes only the password.
 */
const LEFT_OUT = /-(?:filter-comments|gcp|basicauth|database-connection-string)$/;

/** The part of secretlint's interface that the remaining rules use. */
interface Message {
  id: string;
  data: Record<string, string>;
}
interface Rule {
  meta: { id: string };
  create(
    context: {
      createTranslator(): (id: string, data: Message['data']) => Message;
      report(finding: { message: Message; range: Span }): void;
    },
    options: { enableIDScanRule: boolean },
  ): { file(source: { content: string }): void };
}

/** Runs the preset's rules directly: secretlint's engine is asynchronous, and keeps a profile of every call for ever. */
export async function loadSecretlint(): Promise<Finder> {
  const { rules } = (await import('@secretlint/secretlint-rule-preset-recommend')) as unknown as { rules: Rule[] };
  let findings: { message: Message; range: Span }[] = [];
  const context: Parameters<Rule['create']>[0] = {
    createTranslator: () => (id, data) => ({ id, data }),
    report: (finding) => void findings.push(finding),
  };
  const scanners = rules
    .filter(({ meta }) => !LEFT_OUT.test(meta.id))
    .map((rule) => rule.create(context, { enableIDScanRule: true }));

  return (content) => {
    for (const scanner of scanners) scanner.file({ content });
    const found = findings.filter(({ message }) => message.id !== 'AWSAccountID');
    findings = [];
    return found.map(({ message: { data }, range: [start, end] }) => {
      // Some rules give the secret's length, but the start of the name before it.
      const secret = data.KEY ?? data.TOKEN;
      const at = secret === undefined ? start : Math.max(start, content.indexOf(secret, start));
      return [at, at + end - start];
    });
  };
}
