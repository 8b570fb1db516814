import type { Definition } from '../../machines/contracts/search.ts';
import { Layout } from '../../machines/policy/layout.ts';
import { definitionsOf } from '../../machines/policy/search/definitions.ts';
import { holdsPrivateKey } from '../../machines/policy/secret-files.ts';
import { memoize } from '../shared/memoize.ts';
import type { Survey } from './search/finder.ts';
import { readShowable } from './search/read-text.ts';

/** The repository as the requests that waited together see it: one listing, and each file read once. */
export class View {
  readonly root: string;
  readonly survey: Survey;
  readonly layout: Layout;
  readonly #read = memoize((file: string) => readShowable(this.root, file));

  /** `earlier` lends its layout, where the listing is the same. */
  constructor(root: string, survey: Survey, earlier: Layout | undefined) {
    const { paths } = survey;
    const isSame =
      earlier?.paths.length === paths.length && earlier.paths.every((file, index) => file === paths[index]);
    this.root = root;
    this.survey = survey;
    this.layout = isSame ? earlier : new Layout(paths);
  }

  /** Undefined for what cannot or must not be shown. */
  text(file: string): string | undefined {
    return this.isKeyFile(file) ? undefined : this.#read(file);
  }

  isKeyFile(file: string): boolean {
    return holdsPrivateKey(this.#read(file) ?? '');
  }

  definitions(file: string): Definition[] {
    return definitionsOf(file, this.text(file) ?? '');
  }
}
