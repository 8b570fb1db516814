import { child, children, nameOf, type Node } from './syntax.ts';

/** Transformers number the names that they must tell apart: `value` becomes `value2` or `_value`. */
function stable(name: string | undefined): string {
  return name?.replaceAll(/^_+|[$\d]+$/g, '') ?? '';
}

/** What a node calls the function at `key`; `inherited` is what the node itself is called. */
export function roleOfChild(node: Node, key: string, inherited: string): string {
  switch (node.type) {
    case 'Property':
    case 'MethodDefinition':
    case 'PropertyDefinition': {
      const accessor = node.kind === 'get' || node.kind === 'set' ? `${node.kind} ` : '';
      return `${accessor}.${node.computed ? '' : (nameOf(child(node, 'key')) ?? '')}`;
    }
    case 'VariableDeclarator':
      return stable(nameOf(child(node, 'id')));
    case 'AssignmentExpression': {
      const target = child(node, 'left');
      return target?.type === 'MemberExpression' && !target.computed
        ? `=${nameOf(child(target, 'property'))}`
        : stable(nameOf(target));
    }
    case 'CallExpression':
    case 'NewExpression': {
      const callee = nameOf(child(node, 'callee')) ?? '';
      // esbuild wraps functions in `__name`. Other helpers' arguments are theirs, and must pair with none of ours.
      if (callee === '__name') return inherited;
      return key === 'arguments' && callee.startsWith('__') ? callee : '()';
    }
    default:
      return '';
  }
}

export function labelOf(fn: Node, role: string): string {
  const parameters = children(fn, 'params')
    .map((parameter) => child(parameter, 'parameter') ?? parameter)
    .map((parameter) => nameOf(child(parameter, 'left') ?? child(parameter, 'argument') ?? parameter))
    .filter((name) => name !== 'this')
    .map(stable);
  const name = stable(nameOf(child(fn, 'id'))) || role;
  return `${fn.async ? 'async ' : ''}${fn.generator ? '*' : ''}${name}(${parameters.join()})`;
}
