// What the task's words say for each file.
import { add, raise, rarity, saturate, scaled, type Column } from './bm25.ts';
import type { Catalog } from './catalog.ts';
import type { Corpus } from './corpus.ts';
import type { Query, QueryTerm } from './query.ts';
import { isShaped } from './symbols.ts';
import { inDefinition } from './terms.ts';

export type TextSignal = 'words' | 'marked' | 'chunk' | 'name' | 'folder' | 'defines' | 'compounds';

export interface TextEvidence {
  signals: Record<TextSignal, Column>;
  chunkScores: Column;
  /** The task's words, the most telling first, and the names that some file defines. For reasons. */
  words: QueryTerm[];
  definitions: { word: string; chunks: Uint32Array }[];
}

const IN_FILE = { halfway: 2.5, sizeShare: 0.75 };
const IN_CHUNK = { halfway: 1.2, sizeShare: 0.5 };
/** What a word adds to a chunk by being in the name that it defines. */
const IN_NAME = 0.5;

/** Rarity and size are measured among source files: the tests' own vocabulary would blur them. */
function sourceTotals(
  { fileSizes, chunkFiles }: Corpus,
  isSource: Column,
): { files: number; chunks: number; meanSize: number } {
  let [files, size, chunks] = [0, 0, 0];
  for (let file = 0; file < fileSizes.length; file++) {
    if (!isSource[file] || !fileSizes[file]) continue;
    files++;
    size += fileSizes[file] ?? 0;
  }
  for (let chunk = 0; chunk < chunkFiles.length; chunk++) chunks += isSource[Math.max(0, chunkFiles[chunk] ?? 0)] ?? 0;
  return { files, chunks, meanSize: size / files };
}

export function weighText(catalog: Catalog, corpus: Corpus, query: Query, isSource: Column): TextEvidence {
  const column = (): Column => new Float32Array(catalog.paths.length);
  const [words, marked, chunk, name, folder, defines, compounds] = [
    column(),
    column(),
    column(),
    column(),
    column(),
    column(),
    column(),
  ];
  const { chunkFiles, chunkSizes, fileSizes, totals } = corpus;
  const chunkScores = new Float32Array(chunkFiles.length);
  const source = sourceTotals(corpus, isSource);
  const meanChunk = totals.size / totals.chunks;
  const meanFile = source.meanSize || totals.size / totals.files;
  const sourceIn = (files: number[]): number => files.reduce((sum, file) => sum + (isSource[file] ?? 0), 0);

  const telling = query.words.map((word) => {
    const { chunks, counts, files, fileCounts } = corpus.hitsOf(word.term);
    let sourceChunks = 0;
    for (let index = 0; index < chunks.length; index++)
      sourceChunks += isSource[chunkFiles[chunks[index] ?? 0] ?? 0] ?? 0;
    const rare = rarity(sourceIn(files), source.files);
    const inChunks = word.weight * rarity(sourceChunks, source.chunks);
    for (let index = 0; index < chunks.length; index++) {
      const at = chunks[index] ?? 0;
      add(chunkScores, at, inChunks * saturate(counts[index] ?? 0, (chunkSizes[at] ?? 0) / meanChunk, IN_CHUNK));
    }
    for (const at of corpus.hitsOf(inDefinition(word.term)).chunks) add(chunkScores, at, inChunks * IN_NAME);
    for (let index = 0; index < files.length; index++) {
      const file = files[index] ?? 0;
      const value = word.weight * rare * saturate(fileCounts[index] ?? 0, (fileSizes[file] ?? 0) / meanFile, IN_FILE);
      add(words, file, value);
      if (word.isQuoted) add(marked, file, (value * word.stress) / word.weight);
    }
    for (const file of catalog.withNameTerm(word.term))
      add(name, file, (word.stress * rare) / Math.sqrt(catalog.nameTerms(file).length));
    const inFolder = catalog.withFolderTerm(word.term);
    const ofFolder = word.stress * Math.min(rare, rarity(sourceIn(inFolder), source.files));
    for (const file of inFolder) add(folder, file, ofFolder);
    return { ...word, weight: word.weight * rare };
  });
  for (let at = 0; at < chunkScores.length; at++)
    if (chunkScores[at]) raise(chunk, chunkFiles[at] ?? 0, chunkScores[at] ?? 0);

  const definitions = query.names.flatMap(({ term, word, weight, isQuoted, isCalled }) => {
    const { chunks, files } = corpus.hitsOf(term);
    const isCode = isQuoted || isCalled || isShaped(word);
    const share = 1 / Math.max(1, sourceIn(files));
    if (isCalled || (query.isShort && isCode)) for (const file of files) add(defines, file, share);
    return files.length > 0 && (isCode || query.isShort) ? { word, chunks, value: weight * share } : [];
  });
  for (const { term, weight } of query.compounds) {
    const { files } = corpus.hitsOf(term);
    const value = weight * rarity(sourceIn(files), source.files);
    for (const file of files) add(compounds, file, value);
  }

  const signals = { words, marked, chunk, name, folder, defines, compounds };
  for (const each of Object.values(signals)) scaled(each, isSource);
  return {
    signals,
    chunkScores,
    words: telling.sort((a, b) => b.weight - a.weight),
    definitions: definitions.sort((a, b) => b.value - a.value),
  };
}
