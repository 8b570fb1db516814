// An agent is shown placeholders for secrets, and must not write one over the real value.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { answerHook } from '../dist/index.js';
import { HOSTS } from './support/hook-hosts.js';
import { withSession } from './support/sessions.js';

const FILE = 'src/settings.js';
const KEY_LINE = "export const key = 'zq81mvb27xk4pw90';";
const files = { [FILE]: `${KEY_LINE}\nexport const name = 'checkout';\nexport const mask = '[REDACTED]';\n` };
const patchOf = (file, line) =>
  `*** Begin Patch\n*** Update File: ${file}\n@@\n-${KEY_LINE}\n+${line}\n*** End Patch\n`;

test(
  'a placeholder is refused where it would replace a value, and only there',
  withSession(
    async ({ sample, session }) => {
      const refusalOf = async (call) => (await session.beforeTool({ call })).refusal ?? 'allowed';
      for (const [file, text, expected] of [
        [FILE, '(secret)', '(secret) only stands for a secret'],
        [FILE, '1: (secret)', 'would destroy the real value'],
        [FILE, "export const key = '[REDACTED]';", '[REDACTED] only stands for a secret'],
        [FILE, "key = '[REDACTED]'", 'would destroy the real value'],
        [FILE, "export const mask = '[REDACTED]';", 'allowed'],
        [FILE, "export const name = '[REDACTED]';", 'allowed'],
        [FILE, "export const hide = (secret) => '[REDACTED]';", 'allowed'],
        ['src/new.js', '(secret)', 'allowed'],
      ]) {
        assert.match(
          await refusalOf({ kind: 'write', paths: [file], text: `// Settings\r\n${text}\r\n` }),
          expected,
          text,
        );
        assert.match(await refusalOf({ kind: 'patch', patch: patchOf(file, text) }), expected, text);
      }
      const twoFiles = patchOf(FILE, KEY_LINE) + patchOf('src/new.js', '(secret)');
      assert.is(await refusalOf({ kind: 'patch', patch: twoFiles }), 'allowed');

      const host = HOSTS.claude(sample.root);
      for (const [tool, input] of Object.entries({
        Write: { content: '(secret)\n' },
        Edit: { old_string: KEY_LINE, new_string: '(secret)' },
        MultiEdit: { edits: [{ old_string: KEY_LINE, new_string: '(secret)' }] },
      })) {
        const payload = host.tool('PreToolUse', tool, { file_path: sample.path(FILE), ...input });
        const { output } = await answerHook({ host: 'claude', input: JSON.stringify(payload), env: sample.env });
        assert.match(host.refusalOf(output), 'would destroy', tool);
      }
    },
    { files },
  ),
);

test.run();
