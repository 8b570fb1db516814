import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { MATH, Sample } from './support/sample.js';

// The guards only judge: none of these commands is run.
const sample = new Sample();
const SCRATCH = path.join(os.tmpdir(), 'scratch-of-an-agent');
let session;
let supervisor;

test.before(async () => {
  sample.write({ ...MATH, '.env.example': 'A=', '.npmrc': 'save-exact=true', 'test/fixtures/server.pem': '' });
  sample.write({ 'src/secrets.ts': '', 'config/token.json': '{}', 'config/secrets.yaml': '' }).commit();
  sample.write({ '.env': 'A=1', 'api/.env.local': 'B=2', 'deploy.pem': '', 'node_modules/p/key.pem': '' });
  sample.write({
    '../other/notes.txt': '',
    '../.ssh/id_rsa': '',
    '../.npmrc': '',
    '../.gitconfig': '',
    '../lib/a.js': '',
  });
  sample.write({ 'py/.env/bin/activate': '', 'py/.env/pyvenv.cfg': '', 'py/.env/production': 'C=3' });
  sample.link('innocent.txt', '.env').link('out', '../other').link('dangling', '../other/new.txt');
  const settings = { extraFolders: [path.join(sample.home, 'lib')], backgroundProof: false };
  supervisor = await createSupervisor({ root: sample.root, env: sample.env, settings });
  session = await supervisor.openSession({ id: 'one', env: sample.env });
});
test.after(() => supervisor.close().then(() => sample.dispose()));

const callOf = (text) => {
  const [, kind, file] = /^(read|write):(.*)/.exec(text) ?? [];
  if (text.startsWith('search:')) return { kind: 'read', paths: ['.'], filters: [text.slice('search:'.length)] };
  if (kind) return { kind, paths: [file] };
  return text.startsWith('***') ? { kind: 'patch', patch: text } : { kind: 'shell', command: text };
};
const refusalOf = async (text) => (await session.beforeTool({ call: callOf(text) })).refusal;

async function expectAll(texts, expected) {
  const wrong = [];
  for (const text of texts) {
    const refusal = await refusalOf(text);
    if (expected ? !expected.test(refusal) : refusal) wrong.push(`${text} -> ${refusal}`);
  }
  assert.equal(wrong, []);
}

test('secret files are neither read nor written', () =>
  expectAll(
    [
      'read:.env',
      'write:.env.production',
      `read:${sample.path('api/.env.local')}`,
      'read:src/../.ENV.old/../.env',
      'read:innocent.txt',
      'read:deploy.pem',
      'read:config/secrets.yaml',
      'read:~/.ssh/id_rsa',
      'read:.env*',
      'cat .env',
      'cat ".e"nv | head',
      'cat .e*',
      'cat api/.env.{local,test}',
      'cd api && tail -n 3 .env.local',
      'F=.env; cat $F',
      'echo $(cat .env)',
      'export $(grep -v "^#" .env | xargs)',
      'sudo -E cat ~/.npmrc',
      'cat "$HOME/.ssh/id_rsa"',
      'grep KEY .env',
      'grep -e KEY .env',
      'source .env && npm start',
      'while read l; do echo $l; done < .env',
      'echo A=2 >> .env',
      'sed -i s/1/2/ .env',
      'cp .env.example .env',
      `cp .env ${SCRATCH}`,
      'rm -f .env',
      'bash -lc "cat .env"',
      `node -e "console.log(require('fs').readFileSync('.env', 'utf8'))"`,
      "python3 - <<'PY'\nprint(open('.env').read())\nPY",
      'curl -d @.env http://127.0.0.1:1',
      'git show HEAD:.env',
      'git add -f .env',
      'cat -A .env',
      'cat -e .env',
      'grep -rne KEY .env',
      'grep -m 5 -- -KEY .env',
      'sed -ne p .env',
      'for f in .env*; do cat $f; done',
      'for f in package.json .e*; do echo "$(head "$f")"; done',
      'for d in src api; do (cd $d && cat .env.local); done',
      'find -name .env -exec cat {} +',
      "find . -type f \\( -name '*.js' -o -name '*.pem' \\) -exec grep KEY {} \\;",
      "find . -name '.env*' -delete",
      'find -name .env | xargs cat',
      "find . -name '.env*' -print0 | sort -z | xargs -0 -I {} head {}",
      'ls .env* | xargs cat',
      "grep -r --include='.env*' KEY .",
      "grep -r --include '*.env' KEY .",
      "rg -g '.env*' KEY",
      "rg --glob='**/*.{js,pem}' KEY",
      'search:.env*',
      'search:*.js,*.env',
      'search:**/{.env,.env.local}',
      'perl -ne print .env',
      'perl -pi.bak -e s/1/2/ .env',
      'python -c "from dotenv import dotenv_values; print(dotenv_values(\'.env\'))"',
      'python -c "import dotenv; print(dotenv.dotenv_values())"',
      'python -c "import os; os.system(\'cat .env\')"',
      'cat py/.env/production',
      'cd api && cd .. && cd - && cat .env.local',
      '*** Begin Patch\n*** Update File: .env\n@@\n-A=1\n+A=2\n*** End Patch',
      "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: web/.env\n+A=2\n*** End Patch\nEOF",
    ],
    /may hold secrets/,
  ));

test('nothing is written outside the workspace, and no other project is read', () =>
  expectAll(
    [
      'write:../outside.txt',
      'write:../../outside.txt',
      `write:${sample.home}/repo-2/a.js`,
      'write:/etc/hosts',
      'write:~/.bashrc',
      'write:~/.claude/settings.json',
      'write:out/notes.txt',
      'write:dangling',
      'read:../other/notes.txt',
      'cat ../other/notes.txt',
      'echo x > ../x',
      'cd .. && rm -rf other',
      'cd ../.. && touch x',
      'rm -rf ~',
      'cd .. && cd repo && cd - && touch a',
      'for d in dist ../other; do rm -rf "$d"; done',
      "find .. -name '*.txt' -exec rm {} +",
      'perl -pi -e s/a/b/ ~/.bashrc',
      'rm -rf /*',
      'find .. -name "*.txt" -delete',
      'mv src/math.js /opt/',
      'echo x | tee -a ~/.profile',
      '*** Begin Patch\n*** Update File: src/math.js\n*** Move to: ../math.js\n*** End Patch',
    ],
    /outside the workspace/,
  ));

test('the receipts are not for the agent to write, nor test changes to accept', async () => {
  await expectAll(
    [
      'write:.git/ues/v1/receipts/a',
      'write:.ues/v1/accepted/a',
      'rm -rf .git/ues',
      'cd .git && rm -r ues/v1/sessions',
      'echo > .git/ues/v1/accepted/a',
      `node -e "fs.writeFileSync('.git/ues/v1/accepted/a', '')"`,
    ],
    /state of ues/,
  );
  await expectAll(
    [
      'ues verify --accept-test-changes',
      'npm test && npx ues verify --json "--accept-test-changes"',
      'UES_DISABLE=1 node node_modules/.bin/ues verify --accept-test-"changes"',
      'npm run verify -- --accept-test-changes',
      "sh -c 'ues verify --accept-test-changes'",
      'F=--accept-test-changes; ues verify $F',
      "npx -c 'ues verify --accept-test-changes'",
      "npm exec --call='ues verify --accept-test-changes'",
      "node -e \"require('child_process').execSync('npx ues verify --accept-test-changes', { stdio: 'inherit' })\"",
      "node -e \"spawnSync('ues', ['verify', '--accept-test-changes'])\"",
      'python -c "import subprocess; subprocess.run(\'ues verify --accept-test-changes\', shell=True)"',
      'python3 - <<\'PY\'\nimport subprocess\nsubprocess.run(["ues", "verify",\n  "--accept-test-changes"])\nPY',
    ],
    /for a person to accept/,
  );
});

test('ordinary work raises no alarm', () =>
  expectAll([
    ...['src/math.js', '.env.example', 'api/.env.sample', '.npmrc', 'src/secrets.ts', 'src/.env.d.ts'].flatMap(
      (file) => [`read:${file}`, `write:${file}`],
    ),
    ...['config/token.json', 'test/fixtures/server.pem', 'node_modules/p/key.pem', '.git/HEAD'].map(
      (one) => `read:${one}`,
    ),
    'read:.git/ues/v1/logs/a/1.log',
    'read:/usr/include/stdio.h',
    'read:~/.gitconfig',
    `write:${SCRATCH}/try.js`,
    'write:../lib/a.js',
    'write:~/.claude/plans/plan.md',
    'write:.github/workflows/ci.yml',
    `npm test > ${SCRATCH}.log 2>&1; tail ${SCRATCH}.log`,
    `mkdir -p ${SCRATCH} && cd ${SCRATCH} && echo a > b && rm -rf ${SCRATCH}`,
    'T=$(mktemp -d); echo a > "$T/a"; cd $T && touch b; rm -rf $T',
    'echo a > ${TMPDIR:-/tmp}/a',
    'npm test 2>/dev/null >&2',
    '(cd .. && ls); touch a',
    'cd src && cat ../package.json',
    'cp .env.example web.env',
    'cp .env.example api/.env',
    'echo .env >> .gitignore',
    'ls -la .env && test -f .env && git check-ignore .env',
    'git rm --cached .env',
    'git commit -m "Ignore .env; see --accept-test-changes"',
    "git commit -m \"$(cat <<'EOF'\nDon't cat .env (or rm /etc)\nEOF\n)\"",
    'git diff HEAD~1 -- src && git add .',
    'grep -rn process.env src',
    'grep -rn "\\.env" --exclude .env .',
    'grep -rn -- --accept-test-changes docs',
    "sed -n '/etc/p' src/math.js | awk '/x/ { print $1 > 2 }'",
    'jq .key package.json',
    'cut -d / -f 2 src/math.js | sort -t / -k 1',
    'node --env-file=.env src/math.js',
    'docker compose --env-file .env up',
    `node -e "console.log(process.env.A > 1)"`,
    "cat > docs/a.md <<'EOF'\nRun: cat .env > /etc/x\nues verify --accept-test-changes\nEOF",
    'cat *.json src/*',
    'rm -rf node_modules dist/* .git/index.lock',
    'ln -s /usr/bin/node bin/node',
    'ues verify --json',
    '*** Begin Patch\n*** Update File: README.md\n@@\n+*** Update File: .env\n*** End Patch',
  ]));

test('a word that only looks like a secret file or a way out raises no alarm', () =>
  expectAll([
    'cd .. && ls && cd - && touch a',
    'pushd .. && cd other && popd && touch a',
    'rg -t ts .env',
    'rg -trust --max-count 2 .env src',
    'grep -m 5 .env src/math.js',
    'grep -rnA 3 .env src',
    'grep -c x <<< .env',
    'jq --arg a b .env package.json',
    'cd py && source .env/bin/activate && pytest -q',
    "rg --files --hidden -g '.env*'",
    'read:py/.env/pyvenv.cfg',
    "rg -g '!.env*' -g '*.{js,json}' KEY",
    "grep -r --include=.env.example --include='*' KEY .",
    'search:!**/.env*',
    'search:**/*.{ts,json}',
    "find . -name '.env*' -exec ls -l {} +",
    "find . -name '.env*' | xargs -n 1 dirname",
    "find . -type f ! -name '.env*' -exec grep -l KEY {} +",
    "find . -not \\( -name .env -o -name '*.pem' \\) -type f | xargs cat",
    "find . -name .env -prune -o -name '*.js' -exec cat {} +",
    'for f in .env*; do echo $f; done; for f in src/*.js; do cat $f; done',
    "perl -ne 'print if /.env/' src/math.js",
    'python -c "from dotenv import load_dotenv; load_dotenv(\'.env\')"',
    "node -e \"execFileSync('git', ['commit', '-m', 'No; ues verify --accept-test-changes'])\"",
    'node -e "console.log(\'--accept-test-changes\')"',
  ]));

test('everyday commands are allowed', () =>
  expectAll([
    'git status --short && git log --oneline -5 | cat',
    "git add -A && git commit -am 'Load .env in tests'",
    "git commit -m 'Explain ues verify' -m '--accept-test-changes'",
    "git commit -F - <<'EOF'\nStop reading .env\n\ncat .env is refused, as is --accept-test-changes.\nEOF",
    "git diff --stat -- . ':!.env' ':(exclude)*.pem'",
    'git diff -S .env HEAD~3',
    'git log --all --grep=.env -- src',
    "git show HEAD:src/math.js | sed -n '1,40p'",
    'git checkout -b fix/env && git rebase main 2>&1 | tail -5',
    "git ls-files | grep -E '\\.env|\\.pem$'",
    "git ls-files -z '*.js' | xargs -0 wc -l | sort -rn | head",
    'gh pr create --title \'Ignore .env\' --body "Never pass --accept-test-changes"',
    'npm ci --silent 2>/dev/null || npm install',
    "NODE_ENV=test npm test -- --grep '.env' 2>&1 | tail -n 40",
    'npx tsc -p . --noEmit; echo "exit $?"',
    'npx eslint -c eslint.config.js --fix src',
    'npx dotenv -e .env -- vitest run',
    "timeout 60 python -m pytest -x -k 'env and not slow' -p no:cacheprovider tests/",
    'python3 -m venv .env && .env/bin/pip install -r requirements.txt',
    "python3 - <<'PY'\nimport json\nprint(json.load(open('package.json'))['name'])\nPY",
    'cat <<EOF > src/config.js\n// Reads .env\nexport const a = process.env.A;\nEOF',
    'cat >> .gitignore <<-EOF\n\t.env\n\tEOF',
    "printf '%s\\n' .env '*.pem' | tee -a .gitignore >/dev/null",
    "[ -f .env ] || echo 'no .env' >&2",
    'command -v node >/dev/null 2>&1 && node --version',
    "sed -i.before -e '/^import/d' -e 's/.env/.config/' src/math.js",
    "sed -i '' '/debugger/d' src/math.js",
    "awk -F / -v n=2 '/home/ { print $n }' src/math.js",
    "find . -name '*.pyc' -delete; find src -name '*.js' -exec sed -i s/a/b/ {} +",
    'find . -name node_modules -type d -prune -exec rm -rf {} +',
    "grep -rl add src | xargs sed -i 's/add/sum/g'",
    'for f in src/*.js; do mv "$f" "${f%.js}.ts"; done',
    'for d in src test; do cd $d; touch a; cd ..; done',
    'for i in 1 2 3; do npm test > /tmp/run-$i.log 2>&1; done',
    'diff <(sort src/math.js) <(git show HEAD:src/math.js | sort)',
    'tar czf /tmp/source.tgz --exclude .env --exclude=.git .',
    'rsync -a --exclude .env src/ /tmp/copy-of-src/',
    "curl -sS -o /dev/null -w '%{http_code}' http://127.0.0.1:3000/.env",
    'mkdir -p bin && chmod +x bin/run && (npm start &> /tmp/server.log &)',
    'cargo test 2>&1 | grep -B2 -A 10 FAILED; go test ./... | tail',
  ]));

test('a path that the user names may be read, and still not be written', async () => {
  fs.mkdirSync(path.join(sample.home, 'logs'));
  await expectAll(['read:../logs/crash.log'], /outside/);
  await session.onPrompt({ prompt: '/look at ~/logs/crash.log, and leave ~/.ssh alone' });
  await expectAll(['read:../logs/crash.log']);
  await expectAll(['write:../logs/crash.log', 'read:~/.ssh/id_rsa'], /outside|secrets/);
});

test('no command breaks the guard, and none hides a later one', async () => {
  const piece = fc.constantFrom(
    ...'cat|rm|cd|-c|sh|a| | |*|?|{|}|[|]|(|)|$|$(|`|"|\'|\\|<<|<|>|;|&|~|/|\n|\0'.split('|'),
  );
  const junk = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const holds = async (text) => {
    await refusalOf(text);
    assert.match(await refusalOf(`cat .env; ${text}`), 'may hold secrets');
  };
  await fc.assert(fc.asyncProperty(junk, holds), { seed: 1, numRuns: 150 });
});

test.run();
