import { isBuiltin } from 'node:module';
import {
  CALLED,
  LOADS_MODULES,
  TOUCHES_BUILT_INS,
  type Link,
  type Mentions,
} from '../../../machines/contracts/outline.ts';
import { ImportUses } from './import-uses.ts';
import { BUILT_INS } from './inertia.ts';
import { boundNames, child, children, holds, isFunction, nameOf, type Node } from './syntax.ts';

/** As a variable, a property or a string, these load modules in a way that no import statement shows. */
const LOADER = /^(?:importActual|importMock|doMock|resetModules|__vite|__vi_)/;
/** An inert declaration may call `Set.prototype.add` and `Symbol.for`. */
const HAS_REPLACEABLE_PARTS = new Set(['Set', 'Symbol']);
/** Vitest gives a module its own namespace under these names. */
const OWN_NAMESPACE = new Set(['exports', 'module']);
/** Where a member stands for its value, whichever child of these it is. Anywhere else it may be written to. */
const READS_CHILDREN =
  /^(?:(?:Call|New|Member|Binary|Logical|Conditional|Array|ArrowFunction|Await|Chain|Sequence)Expression|(?:Return|If|Expression|Throw|Switch)Statement|VariableDeclarator|TemplateLiteral|SpreadElement|SwitchCase|Class\w+|PropertyDefinition|ExportDefaultDeclaration)$/;

export interface Mentioned {
  names: Set<string>;
  uses: Set<string>;
}

export function mentionsOf({ names, uses }: Mentioned): Mentions {
  return { names: [...names].join(' '), uses: [...uses].join(' ') };
}

function isOnlyRead(node: Node, parent: Node | undefined, grandparent: Node | undefined): boolean {
  if (parent?.type === 'Property') return grandparent?.type === 'ObjectExpression' || holds(parent, 'key', node);
  if (parent?.type === 'UnaryExpression') return parent.operator !== 'delete';
  return READS_CHILDREN.test(parent?.type ?? '') || holds(parent, 'right', node);
}

/** Some of the variables that a function or a block binds. To miss one only makes an import seem more used. */
function bindingsOf(node: Node): string[] {
  if (isFunction(node)) return children(node, 'params').flatMap(boundNames);
  if (node.type !== 'BlockStatement') return [];
  return children(node, 'body').flatMap((one) => (one.type.endsWith('Declaration') ? boundNames(one) : []));
}

/** Follows a walk over a module, and notes what each piece of it can reach. */
export class References {
  /** The nodes above the one that is being visited. */
  readonly ancestors: Node[] = [];
  /** The functions that can see their `this`. */
  readonly sighted = new Set<Node | undefined>();
  readonly returnCounts = new Map<Node | undefined, number>();
  /** Variables that may be assigned to, or declared again. */
  readonly written = new Set<string>();
  readonly importUses: ImportUses;
  readonly #imports: Map<string, Link>;

  constructor(imports: Link[]) {
    this.importUses = new ImportUses(imports);
    this.#imports = new Map(imports.map((link) => [link.name, link]));
  }

  note(node: Node, { uses }: Mentioned): void {
    switch (node.type) {
      case 'Identifier':
      case 'Literal': {
        const name = nameOf(node) ?? '';
        const isGlob = name === 'glob' && child(this.ancestors.at(-1), 'object')?.type === 'MetaProperty';
        if (isGlob || LOADER.test(name)) uses.add(LOADS_MODULES);
        if (BUILT_INS.has(name) && !this.#isPlainUse(node)) uses.add(TOUCHES_BUILT_INS);
        return;
      }
      case 'ImportExpression':
      case 'TSExternalModuleReference':
        return void uses.add(LOADS_MODULES);
      case 'ThisExpression':
        return void this.sighted.add(this.ancestors.findLast(({ type }) => type.startsWith('Function')));
      case 'ReturnStatement': {
        const owner = this.ancestors.findLast(isFunction);
        return void this.returnCounts.set(owner, (this.returnCounts.get(owner) ?? 0) + 1);
      }
    }
  }

  noteVariable(variable: Node, { names, uses }: Mentioned): void {
    const name = String(variable.name);
    const parent = this.ancestors.at(-1);
    names.add(name);
    this.importUses.note(variable, this.ancestors);
    const isDeclared = holds(parent, 'id', variable);
    if (isDeclared ? parent?.type === 'VariableDeclarator' : !isOnlyRead(variable, parent, this.ancestors.at(-2)))
      this.written.add(name);
    const link = this.#imports.get(name);
    if (link ? isBuiltin(link.from ?? '') : !OWN_NAMESPACE.has(name)) return;
    if (this.ancestors.some((ancestor) => bindingsOf(ancestor).includes(name))) return;
    uses.add(link ? name + this.#pathFrom(variable) : LOADS_MODULES);
  }

  /** The members that are read from a variable, one after another, and whether the last is called. */
  #pathFrom(variable: Node): string {
    let [node, path] = [variable, ''];
    for (let depth = this.ancestors.length - 1; ; depth--) {
      const [parent, above, top] = [0, 1, 2].map((up) => this.ancestors[depth - up]);
      if (parent?.type === 'ChainExpression') {
        node = parent;
      } else if (parent?.type === 'MemberExpression' && !parent.computed && isOnlyRead(parent, above, top)) {
        [node, path] = [parent, `${path}.${nameOf(child(parent, 'property'))}`];
      } else {
        const isCalled =
          (parent?.type === 'CallExpression' && holds(parent, 'callee', node)) || holds(parent, 'tag', node);
        return isCalled ? path + CALLED : path;
      }
    }
  }

  /** `new Map()`, `a instanceof Set`, `Symbol.iterator`: nothing that could replace the built-in or a part of it. */
  #isPlainUse(node: Node): boolean {
    const [parent, above, top] = [1, 2, 3].map((up) => this.ancestors.at(-up));
    if (node.type === 'Literal') return !/^(?:CallExpression|MemberExpression|Property)$/.test(parent?.type ?? '');
    if (holds(parent, 'property', node) || holds(parent, 'key', node) || holds(parent, 'id', node)) return false;
    if (!HAS_REPLACEABLE_PARTS.has(String(node.name))) return isOnlyRead(node, parent, above);
    if (holds(parent, 'callee', node) || holds(parent, 'superClass', node)) return true;
    if (parent?.type !== 'MemberExpression') return /^(?:Binary|Unary)Expression$/.test(parent?.type ?? '');
    const member = parent.computed ? 'prototype' : nameOf(child(parent, 'property'));
    return member !== 'prototype' && isOnlyRead(parent, above, top);
  }
}
