// A use of an import can change how its module loads, even from a function that never runs.
import type { Link } from '../../../machines/contracts/outline.ts';
import { child, children, holds, isFunction, type Node } from './syntax.ts';

/** Whether an identifier may name something new, or no variable at all. */
function mayBind(name: Node, parent: Node | undefined, grandparent: Node | undefined): boolean {
  const type = parent?.type ?? '';
  if (type === 'Property') return grandparent?.type === 'ObjectPattern';
  if (type === 'AssignmentPattern') return holds(parent, 'left', name);
  if (/^JSX(?:Opening|Closing)Element$/.test(type)) return /^[a-z]/.test(String(name.name));
  return (
    /^(?:TS.*|ArrayPattern|RestElement|JSXAttribute|JSXNamespacedName)$/.test(type) ||
    ['id', 'param', 'label'].some((key) => child(parent, key) === name) ||
    children(parent, 'params').includes(name)
  );
}

export class ImportUses {
  /** For each import, the scopes around each mention of its name: the top-level statement, then the functions. */
  readonly #mentions: Map<string, Node[][]>;
  /** The scopes that may bind an import's name to something else. */
  readonly #shadows = new Map<string, Set<Node | undefined>>();
  readonly #lifted = new Set<string>();

  constructor(imports: Link[]) {
    this.#mentions = new Map(imports.map(({ name }) => [name, []]));
  }

  note(variable: Node, ancestors: Node[]): void {
    const name = String(variable.name);
    const mentions = this.#mentions.get(name);
    if (!mentions) return;
    const parent = ancestors.at(-1);
    const isOwnName = child(parent, 'id') === variable;
    const scopes = ancestors.filter(
      (node, depth) => depth === 0 || (isFunction(node) && !(isOwnName && node === parent)),
    );
    mentions.push(scopes);
    if (mayBind(variable, parent, ancestors.at(-2)))
      this.#shadows.set(name, (this.#shadows.get(name) ?? new Set()).add(scopes.at(-1)));
    if (parent?.type === 'PropertyDefinition' || holds(parent, 'superClass', variable)) this.#lifted.add(name);
  }

  /** Vite reads a class's parent and its fields' values just before the top-level statement that holds the class. */
  takeLifted(): string[] {
    const names = [...this.#lifted];
    this.#lifted.clear();
    return names;
  }

  /** TypeScript drops an import that no value uses. If each mention may mean a namesake, these scopes decide. */
  scopesInDoubt(names: string[]): Node[] {
    const shadows = names.flatMap((name) =>
      (this.#mentions.get(name) ?? []).map((scopes) => scopes.find((scope) => this.#shadows.get(name)?.has(scope))),
    );
    return shadows.every((scope) => scope !== undefined) ? [...new Set(shadows)] : [];
  }
}
