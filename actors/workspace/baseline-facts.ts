// Runs on the pool's threads.
import { posix } from 'node:path';
import type { FileFacts } from '../../machines/contracts/baseline.ts';
import { isScriptFile } from '../../machines/policy/paths.ts';
import { isTestCode, moduleOf } from '../../machines/policy/weakening-files.ts';
import { digest } from '../shared/digest.ts';
import { testsByPattern } from '../shared/parsing/test-declarations-patterns.ts';

export interface FactsTask {
  /** POSIX, from the root. */
  path: string;
  text: string;
}

const DECLARES_TESTS = /(?<![.\w])(?:test|it|describe|suite)(?:\.\w+)*\(|['"](?:node:)?assert(?:\/strict)?['"]/;
const SUPPRESSION =
  /@ts-(?:ignore|nocheck|expect-error)|(?:es|ox)lint-disable|biome-ignore|(?:istanbul|[cv]8) ignore|type: ignore|\bnoqa\b|\bnolint\b|#!?\[allow\b/g;
const DEFINITION =
  /^(?:export )?(?:default )?(?:abstract )?(?:async )?(?:function\*?|class|const|let|var|enum) (\w+)|\bexports\.(\w+) =|\b(?:def|fn) (\w+)|^func (?:\([^)]*\) )?(\w+)/gm;
const METHOD = /^[ \t]+(?:(?:public|static|async|override) )*(?!(?:if|for|while|switch|catch)\b)(\w+)(?:<.*>)?\(.*\{/gm;
const RELATIVE_PATH = /(?<=['"`])\.\.?\/[^'"`\n]*/g;

/** Facts are stored, and a test's words include its string literals. They are only ever compared. */
export async function factsOf(task: FactsTask): Promise<FileFacts> {
  const facts = await readFacts(task);
  return { ...facts, tests: facts.tests?.map((test) => ({ ...test, words: test.words.map(digest) })) ?? null };
}

async function readFacts({ path, text: raw }: FactsTask): Promise<FileFacts> {
  const text = raw.replaceAll('\r\n', '\n');
  const facts: FileFacts = {
    tests: testsByPattern(posix.extname(path).slice(1), text),
    hasFocus: false,
    functions: [],
    defines: [
      ...[...text.matchAll(DEFINITION)].map((match) => match.slice(1).join('')),
      ...[...text.matchAll(METHOD)].map(([, name]) => `.${name}`),
    ],
    mentions: (text.match(RELATIVE_PATH) ?? []).map((one) => moduleOf(posix.join(posix.dirname(path), one))),
    suppressions: text.match(SUPPRESSION) ?? [],
  };
  if (!isScriptFile(path) || !(isTestCode(path) || DECLARES_TESTS.test(text))) return facts;
  const { declarationsOf } = await import('../shared/parsing/test-declarations.ts');
  try {
    return { ...facts, ...declarationsOf(path, text) };
  } catch (error) {
    // It nests too deeply to walk.
    if (error instanceof RangeError) return { ...facts, tests: null };
    throw error;
  }
}
