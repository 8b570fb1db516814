import { child, children, nameOf, type Node } from './syntax.ts';

/** Transformers number the names that they must tell apart: `value` becomes `value2` or `_value`. */
function stable(name: string | undefined): string {
  return name?.replaceAll(/^_+|[$\d]+$/g, '') ?? '';
}

/** Starts the role of all that lies in a field's initializer, which lowering moves into the constructor. */
const FIELD = 'field ';
/** Starts the role of the descriptor that a lowered class keeps a member in: `{ key: 'area', value() {} }`. */
const MEMBER = 'member ';
/** swc exports through getters that bear the names of our functions. */
const EXPORT_GETTER = 'export getter';

function roleOfMember(node: Node, inherited: string): string {
  const name = node.computed ? '' : (nameOf(child(node, 'key')) ?? '');
  const isDescriptor = inherited.startsWith(MEMBER);
  const kind = isDescriptor ? name : node.kind;
  return `${kind === 'get' || kind === 'set' ? `${kind} ` : ''}.${isDescriptor ? inherited.slice(MEMBER.length) : name}`;
}

/** What a node calls the function at `key`; `inherited` is what the node itself is called. */
export function roleOfChild(node: Node, key: string, inherited: string): string {
  if (inherited.startsWith(FIELD) || inherited === EXPORT_GETTER) return inherited;
  switch (node.type) {
    case 'Property':
    case 'MethodDefinition':
      return roleOfMember(node, inherited);
    case 'PropertyDefinition':
    case 'StaticBlock':
      return FIELD + roleOfMember(node, '');
    case 'ObjectExpression': {
      const [first] = children(node, 'properties');
      const value = nameOf(child(first, 'key')) === 'key' ? child(first, 'value') : undefined;
      return value?.type === 'Literal' ? MEMBER + String(value.value) : '';
    }
    case 'ExportDefaultDeclaration':
      return 'default';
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
      if (callee === '_export') return EXPORT_GETTER;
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
  // Lowering names an accessor `get`, and may move a field's function away from its name.
  const isNamedByRole = role.startsWith(FIELD) || /^[gs]et \./.test(role);
  const name = (isNamedByRole ? '' : stable(nameOf(child(fn, 'id')))) || role;
  return `${fn.async ? 'async ' : ''}${fn.generator ? '*' : ''}${name}(${parameters.join()})`;
}
