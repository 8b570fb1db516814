// Python, Go and Rust are read by patterns, which rely on their usual layout.
import type { DeclaredTest } from '../../../machines/contracts/baseline.ts';
import { digest } from '../digest.ts';

interface Language {
  comment: RegExp;
  /** Its groups are `marks` (what stands before the function), `name` and `body`. */
  test: RegExp;
  skip: RegExp;
  guard: RegExp;
  assertion: RegExp;
  /** Marks that hold for many tests of the file. */
  shared?: RegExp;
}

const LANGUAGES: Record<string, Language> = {
  py: {
    comment: /^[ \t]*#.*$/gm,
    test: /^(?<marks>(?:[ \t]*@.*\n(?:(?![ \t]*(?:@|def |async def |class ))[ \t)\]].*\n)*)*)(?<indent>[ \t]*)(?:async )?def (?<name>test\w*)(?<body>.*\n(?:\k<indent>[ \t)].*\n|\n)*)/gm,
    skip: /@(?:\w+\.)*(?:skip|xfail|expectedFailure)\b|pytestmark.*\.(?:skip|xfail)\b/,
    guard: /\b(?:skipif|skipIf|skipUnless|importorskip|skipTest|pytest\.(?:skip|xfail))\(.*/g,
    assertion: /\b(?:assert|raises|warns|fail|check|verify|expect).*/g,
    shared: /^(?:pytestmark\b.*|@.*(?=\nclass ))/gm,
  },
  go: {
    comment: /^[ \t]*\/\/(?!go:build).*$|^\/\*[^]*?\*\//gm,
    test: /^func (?:\([^)]*\) )?(?<name>(?:Test|Fuzz|Example)\w*)\([^)]*\)(?<body>.*\}$|[^]*?^\})/gm,
    skip: /^\/\/go:build ignore|^\t\w+\.Skip(?:f|Now)?\(/m,
    guard: /\.Skip(?:f|Now)?\(|^\/\/go:build/gm,
    assertion: /(?:\.(?:Error|Fatal|Fail)|\b(?:assert|require)\.|\(t[,)]).*/g,
    shared: /^\/\/go:build.*/gm,
  },
  rs: {
    comment: /^[ \t]*\/\/.*$|^[ \t]*\/\*[^]*?\*\//gm,
    test: /(?<marks>(?:#\[.*\]\s*)*#\[(?:\w+::)?(?:test|rstest)\b.*?\]\s*?(?:#\[.*\]\s*?|\s*\n)*)(?<indent>[ \t]*)(?:pub )?(?:async )?fn (?<name>\w+)(?<body>.*\}$|[^]*?^\k<indent>\})/gm,
    skip: /#\[ignore\b/,
    guard: /#\[cfg(?:_attr)?\(.*/g,
    assertion: /(?:assert|panic|unreachable|\.unwrap|\.expect|check|\?;).*/g,
  },
};

export function testsByPattern(extension: string, source: string): DeclaredTest[] {
  const language = LANGUAGES[extension];
  if (!language) return [];
  const text = `${source.replaceAll(language.comment, '')}\n`;
  const shared = (language.shared && text.match(language.shared)?.join('\n')) ?? '';
  const compact = (code: string): string => digest(code.replaceAll(/\s+/g, ''));
  return [...text.matchAll(language.test)].map(({ groups: { marks = '', name = '', body = '' } = {} }) => {
    const whole = [shared, marks, body].join('\n');
    const assertions = body.match(language.assertion) ?? [];
    const called = [...body.matchAll(/\w+(?=\()/g)].map(([word]) => word);
    return {
      titles: [name],
      body: compact(body),
      expectations: compact(assertions.join()),
      mode: language.skip.test(whole) ? 'skipped' : 'runs',
      guards: (whole.match(language.guard) ?? []).map(compact),
      assertions: assertions.length,
      helpers: [],
      isEmpty: false,
      isTable: /parametrize|range |#\[case/.test(whole),
      subjects: [...new Set(called)],
      words: [...new Set(`${name.replaceAll('_', ' ')} ${body}`.match(/\w+/g))],
    };
  });
}
