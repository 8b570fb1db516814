import { readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Skill } from '../../machines/policy/pack/skills.ts';
import { statOf } from '../shared/paths.ts';
import { readShowable } from './search/read-text.ts';

const SHARED = ['.agents/skills', '.claude/skills', '.codex/skills', '.cursor/skills', '.gemini/skills'];
const IN_PROJECT = [...SHARED, '.pi/skills', '.github/skills', 'skills'];
const IN_HOME = [...SHARED, '.pi/agent/skills'];
const FRONT_MATTER = /^\s*---[ \t]*\r?\n([^]*?)\r?\n---[ \t]*(?:\r?\n|$)/;

const FrontMatter = z.object({
  name: z.catch(z.string(), ''),
  description: z.catch(z.string(), ''),
  'disable-model-invocation': z.catch(z.boolean(), false),
});

function skillFilesIn(base: string, folders: string[]): string[] {
  return folders.flatMap((folder) => {
    const names = statOf(path.join(base, folder))?.isDirectory() ? readdirSync(path.join(base, folder)).sort() : [];
    return names.map((name) => `${folder}/${name}/SKILL.md`).filter((file) => statOf(path.join(base, file))?.isFile());
  });
}

async function parseSkill(file: string, text: string | undefined): Promise<Skill[]> {
  if (text === undefined) return [];
  const [header = '', yaml = ''] = FRONT_MATTER.exec(text) ?? [];
  // People write a colon in a plain description, which is not YAML. The words are all that ranking needs.
  const document = (await import('yaml')).parseDocument(yaml);
  const fields = document.errors.length > 0 ? undefined : FrontMatter.safeParse(document.toJS()).data;
  if (fields?.['disable-model-invocation']) return [];
  const body = text.slice(header.length);
  const description = fields?.description || yaml || (/^[^#\s].*/m.exec(body)?.[0] ?? '');
  return [{ name: fields?.name || path.basename(path.dirname(file)), description, path: file, body }];
}

/** The project's skills, then the user's. Of two with one name, the first holds. */
export async function readSkills(root: string, env: Environment): Promise<Skill[]> {
  const home = env.HOME ?? env.USERPROFILE ?? '';
  const own = skillFilesIn(root, IN_PROJECT).map((file) => parseSkill(file, readShowable(root, file)));
  // The user's may be links into a folder of dotfiles. A repository's may not lead out of it.
  const personal = (path.isAbsolute(home) ? skillFilesIn(home, IN_HOME) : []).map((name) => {
    const real = realpathSync.native(path.join(home, name));
    return parseSkill(path.join(home, name), readShowable(path.dirname(real), path.basename(real)));
  });
  const skills = (await Promise.all([...own, ...personal])).flat();
  return skills.filter((skill) => skills.find(({ name }) => name === skill.name) === skill);
}
