import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Place } from '../shared/run-command.ts';
import { cached, commitAll, forgetState, listFiles, restore, unpack } from '../subjects/prepare.ts';

/** A repository made of real npm packages: for each `name@version`, the folders whose code is taken. */
export interface Corpus {
  name: string;
  packages: Record<string, string[]>;
}

const CODE = '**/*.{js,jsx,mjs,ts,tsx,java,kt,cpp,h,m,mm,rb,swift}';

const small: Corpus['packages'] = {
  'webpack@5.99.9': ['lib'],
  'eslint@9.30.0': ['lib'],
  'three@0.178.0': ['src', 'examples'],
  'rxjs@7.8.2': ['src'],
  'zod@3.25.76': ['src'],
  'fastify@5.4.0': ['lib', 'test'],
  'lighthouse@12.7.1': ['core/audits'],
};

export const corpora: Corpus[] = [
  { name: 'small', packages: small },
  {
    name: 'large',
    packages: {
      ...small,
      'react-native@0.80.1': ['src', 'Libraries', 'React', 'ReactAndroid', 'ReactCommon'],
      '@wordpress/components@29.12.0': ['src', 'build-module'],
      '@wordpress/block-editor@14.21.0': ['src', 'build-module'],
      '@wordpress/block-library@9.26.0': ['src', 'build-module'],
      '@cesium/engine@18.3.0': ['Source'],
      'monaco-editor@0.52.2': ['esm/vs/base', 'esm/vs/editor', 'esm/vs/platform'],
      'antd@5.26.4': ['es', 'lib'],
      '@mui/material@7.2.0': ['esm'],
      '@fluentui/react@8.123.1': ['lib', 'lib-amd', 'lib-commonjs'],
      'date-fns@4.1.0': ['.'],
      'core-js@3.44.0': ['.'],
    },
  },
];

/** Tasks as people write them, from a few words to a report. */
export const QUERIES = [
  'hot module replacement loses the chunk hash after a failed compilation',
  'no-unused-vars reports a variable that is only used in a type annotation',
  'shadow map is blurred when the directional light moves',
  'switchMap does not unsubscribe from the inner observable on error',
  'the content type parser ignores the charset',
  [
    'Discriminated union gives the wrong error for a missing key',
    '',
    'When the discriminator is absent, `safeParse` reports `invalid_union` with no path, so a form cannot show the message.',
    '```js',
    'const schema = z.discriminatedUnion("kind", [z.object({ kind: z.literal("a") }), z.object({ kind: z.literal("b") })]);',
    'console.log(schema.safeParse({}).error.issues);',
    '```',
    'I expected an issue at the discriminator, which lists the options that are allowed.',
  ].join('\n'),
];

async function assemble({ name, packages }: Corpus, place: Place, scratch: string): Promise<void> {
  const unpacked = join(scratch, 'package');
  for (const [spec, folders] of Object.entries(packages)) {
    mkdirSync(unpacked);
    await unpack(spec, { ...place, cwd: unpacked }, scratch);
    const home = join(place.cwd, 'packages', spec.replace(/^@|@.*/g, '').replace('/', '-'));
    const globs = folders.map((folder) => `${folder}/${CODE}`);
    for (const file of listFiles(unpacked, globs)) cpSync(join(unpacked, file), join(home, file));
    rmSync(unpacked, { recursive: true });
  }
  await commitAll(place, name);
}

/** Hands the corpus over unedited, with nobody's index. */
export async function prepareCorpus(corpus: Corpus): Promise<Place> {
  const place = await cached(`context-${corpus.name}`, [corpus, CODE], (empty, scratch) =>
    assemble(corpus, empty, scratch),
  );
  await restore(place);
  forgetState(place);
  return place;
}
