import { Fault } from '../../../machines/contracts/fault.ts';
import type { Client } from '../../../machines/contracts/service.ts';
import type { codeService, Places, Position, Relation, SymbolRequest } from '../../../machines/contracts/tools.ts';
import { linesOf } from '../../../machines/policy/pack/rows.ts';
import { definitionsOf } from '../../../machines/policy/search/definitions.ts';
import { kindOf } from '../../../machines/policy/search/file-kinds.ts';
import { TOOL_BOUNDS } from '../../../machines/policy/tools/bounds.ts';
import { memoize } from '../../shared/memoize.ts';
import { lineWithin, readSource, type Source } from '../read-source.ts';
import type { View } from '../view.ts';

/** Where the name stands as a whole word, once for each line. */
function occurrencesIn({ path, text }: Source, name: string): Position[] {
  if (!text.includes(name)) return [];
  const whole = new RegExp(String.raw`(?<![\p{L}\p{N}_$])${name.replaceAll('$', '\\$')}(?![\p{L}\p{N}_$])`, 'u');
  return linesOf(text).flatMap((code, index) => {
    const at = code.search(whole);
    return at < 0 ? [] : { path, line: index + 1, column: at + 1 };
  });
}

function definitionsIn(source: Source, name: string): Position[] {
  const occurrences = occurrencesIn(source, name);
  const defined = occurrences.length > 0 ? definitionsOf(source.path, source.text) : [];
  return occurrences.filter(({ line }) => defined.some((one) => one.name === name && one.start === line));
}

/** Of `Cart.total()`, `total`. */
function nameOf(symbol: string): string {
  const name = symbol
    .replace(/\(.*/s, '')
    .match(/[\p{L}\p{N}_$]+/gu)
    ?.at(-1);
  if (name === undefined) throw new Fault('BAD_OPTION', `${JSON.stringify(symbol)} is not the name of a symbol.`);
  return name;
}

/** Definitions and references: from the project's language server where one answers, and otherwise from the index. */
export class Navigation {
  readonly #root: string;
  readonly #verifier: Client<typeof codeService>;
  readonly #indexed: (signal: AbortSignal) => Promise<View>;

  constructor(root: string, verifier: Client<typeof codeService>, indexed: (signal: AbortSignal) => Promise<View>) {
    this.#root = root;
    this.#verifier = verifier;
    this.#indexed = indexed;
  }

  async places(relation: Relation, request: SymbolRequest, signal: AbortSignal): Promise<Places> {
    const name = nameOf(request.symbol);
    const given = this.#anchorOf(request, name);
    const served = given && (await this.#serve(relation, given, signal));
    if (served) return served;

    const sources = await this.#sourcesWith(name, signal);
    const definitions = sources.flatMap((source) => definitionsIn(source, name));
    if (relation === 'definition') return this.#answer('index', definitions);
    // One definition leaves no doubt which symbol is meant.
    const [only] = !given && definitions.length === 1 ? definitions : [];
    const uses = (): Position[] => sources.flatMap((source) => occurrencesIn(source, name));
    return (only && (await this.#serve(relation, only, signal))) ?? this.#answer('index', uses());
  }

  #anchorOf({ path, line }: SymbolRequest, name: string): Position | undefined {
    if (path === undefined && line !== undefined)
      throw new Fault('BAD_OPTION', `"line" needs "path": name the file that has ${name} on line ${line}.`);
    if (path === undefined) return undefined;
    const source = readSource(this.#root, path);
    const all = [...definitionsIn(source, name), ...occurrencesIn(source, name)];
    const anchor = all.find((one) => line === undefined || one.line === line);
    if (anchor) return anchor;
    const elsewhere = all[0] ? ` It is on line ${all[0].line}.` : '';
    const where = line === undefined ? source.path : `${source.path}:${line}`;
    throw new Fault('BAD_OPTION', `${name} does not appear in ${where}.${elsewhere}`);
  }

  async #serve(relation: Relation, anchor: Position, signal: AbortSignal): Promise<Places | undefined> {
    const found = await this.#verifier.navigate(
      { ...anchor, ...readSource(this.#root, anchor.path), relation },
      signal,
    );
    return found && found.length > 0 ? this.#answer('language-server', found) : undefined;
  }

  /** The product's own code comes first. */
  async #sourcesWith(name: string, signal: AbortSignal): Promise<Source[]> {
    const view = await this.#indexed(signal);
    const known = view.survey.filesWith(name);
    // The index leaves out names that are too short or too common to rank by.
    const files = known.length > 0 ? known : view.layout.paths;
    return files
      .toSorted((a, b) => Number(kindOf(b) === 'source') - Number(kindOf(a) === 'source'))
      .slice(0, TOOL_BOUNDS.searchedFiles)
      .map((path) => ({ path, text: view.text(path) ?? '' }));
  }

  #answer(source: Places['source'], all: Position[]): Places {
    const linesIn = memoize((file: string) => this.#linesOf(file));
    const places = all.slice(0, TOOL_BOUNDS.places).map((place) => ({
      ...place,
      text: lineWithin(linesIn(place.path)[place.line - 1] ?? '', TOOL_BOUNDS.placeChars),
    }));
    return { source, places, omitted: all.length - places.length };
  }

  #linesOf(file: string): string[] {
    try {
      return linesOf(readSource(this.#root, file).text);
    } catch {
      // A server may point into an installed package.
      return [];
    }
  }
}
