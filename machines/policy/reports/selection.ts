import type { Finding } from '../../contracts/verdict.ts';
import { escapeRegExp } from '../escape-regexp.ts';

/** Only commands that select nothing themselves, so that more words narrow the run and change nothing else. */
const PYTEST = /^(?:\S*\/)?(?:python[\d.]* -m )?pytest(?: -[qvx]+)*$/;
const GO_TEST = /^go test(?: -(?:count=1|v|race))* \.\/\.\.\.$/;
const CARGO_TEST = /^cargo test(?: --(?:workspace|all|all-features|locked))*$/;

/** pytest heads a failure `Class.test[case]`, and gives its id in the closing list. */
function pytestIds({ test, location }: Finding, output: string): string[] {
  const name = test.replace(/^ERROR at \w+ of /, '').replace(/^[^[]*/, (dotted) => dotted.replaceAll('.', '::'));
  const files = [...output.matchAll(/^(?:FAILED|ERROR) (\S+\.py)::(.*)$/gm)]
    .filter(([, , rest = '']) => rest === name || rest.startsWith(`${name} - `))
    .map(([, file]) => file);
  return (files.includes(location?.file) ? [location?.file] : files).map((file) => `${file}::${name}`);
}

function goPattern(test: string): string {
  return test
    .split('/')
    .map((level) => `^${escapeRegExp(level)}$`)
    .join('/');
}

/** The words that make a whole suite's command run only this failure. None where that is not known. */
export function wordsThatSelect(command: string, finding: Finding, output: string): string[] {
  const { test } = finding;
  if (PYTEST.test(command)) return pytestIds(finding, output);
  if (GO_TEST.test(command) && output.includes(`--- FAIL: ${test} `)) return ['-run', goPattern(test)];
  if (CARGO_TEST.test(command) && /^[\w:]+$/.test(test) && output.includes(`---- ${test} stdout`)) return [test];
  return [];
}
