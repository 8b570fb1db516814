// How a line that starts a definition looks. The line comes without its indentation; a pattern's one group is the name.

export interface Language {
  anywhere: RegExp[];
  /** Constants and variables, which only count outside functions. */
  outermost: RegExp[];
  /** A name and its opening bracket. It is a call or a declaration, unless `body` follows the closing one. */
  header?: { start: RegExp; body: RegExp };
  /** Between two of these lies text, not code. */
  longQuote?: RegExp;
}

const pattern = (parts: TemplateStringsArray, ...values: string[]): RegExp =>
  new RegExp(`^${String.raw(parts, ...values)}`);

const WORD = String.raw`[A-Za-z_$\u00c0-\uffff][\w$\u00c0-\uffff]*`;
const NAME = `(${WORD})`;
const NOT_STATEMENT = String.raw`(?!(?:if|else|for|foreach|while|do|switch|case|try|catch|return|throw|new|await|yield|function|with|using|lock|super|this|typeof|sizeof|delete|goto|assert|import|synchronized(?= ?\())\b)`;
const ANNOTATIONS = String.raw`(?:@[\w.]+(?:\([^()]*\))? )*`;
const MODIFIERS = String.raw`${ANNOTATIONS}(?:(?:export|default|declare|public|private|protected|internal|fileprivate|open|abstract|final|sealed|static|partial|readonly|async|override|virtual|unsafe|inline|data|case|value|inner|annotation|implicit|lazy|suspend|operator|infix|mutating|typedef|local|const)(?:\[\w+\])? )*`;
const TYPE = pattern`${MODIFIERS}(?:enum (?:class )?|(?:class|@?interface|struct|union|record|trait|object|protocol|actor|mixin|typealias|contract) )(?!extends\b|func\b|var\b)${NAME}(?= *$| *[{(<\[:=]| (?:extends|implements|with|final|where)\b)`;
const UPPER_CONSTANT = pattern`([A-Z][A-Z\d_]+) *(?::[^=]+)?=(?!=)`;
const ARROW = String.raw`(?:async )?(?:function\b|(?:<[^()]*>)?(?:\([^()]*\)|${WORD})(?:: [^=]+)? *=>|\(\{?$)`;

const script: Language = {
  anywhere: [
    pattern`${MODIFIERS}function\b[ *]*${NAME}`,
    TYPE,
    pattern`${MODIFIERS}(?:type|namespace) ${NAME} *[<={]`,
    pattern`${MODIFIERS}(?:let |var |#)?(?:[\w$]+\.)*${NAME}(?:: [^=]+)? *= *${ARROW}`,
    pattern`${NAME}: *(?:async )?(?:function\b|\([^()]*\) *=> *\{$)`,
  ],
  header: {
    start: pattern`${MODIFIERS}(?:[gs]et )?[*#]? ?${NOT_STATEMENT}${NAME} ?(?:<[^()]*>)?\(`,
    body: /^(?:: [^;\n]+?)? *\{/,
  },
  outermost: [pattern`(?:export )?(?:declare )?(?:const|let|var) ${NAME}(?![\w$]| *= *(?:require|await import)\()`],
};

const python: Language = {
  anywhere: [pattern`(?:async def|def|(?:cdef )?class) +${NAME}`, pattern`cp?def [\w *]*?${NAME}\(`],
  outermost: [pattern`${NAME} *(?::[^=]+)?=(?!=)`],
  longQuote: /"""|'''/g,
};

/** C and its heirs put a type before the name, and no keyword. */
const braces: Language = {
  anywhere: [
    TYPE,
    pattern`(?:public|protected|internal) [\w<>,.?\[\] ]+ ${NAME} *(?:\{ *get|=>)`,
    pattern`${MODIFIERS}(?:[\w<>,.?\[\]]+ )([A-Z][A-Z\d_]+) *=`,
    pattern`# *define +${NAME}`,
    pattern`[-+] ?\([^()]*\) ?${NAME}`,
  ],
  header: {
    start: pattern`${ANNOTATIONS}${NOT_STATEMENT}(?:[\w:<>,.?\[\]]+[ *&]+)*(?:\w+::)*~?${NOT_STATEMENT}${NAME}(?:<[\w, ]*>)? ?\(`,
    body: /^(?:[\w\s<>,.:*&-]*(?:\{|=>)|\s*: *\w+ ?[({])/,
  },
  outermost: [pattern`(?:\} *|typedef [^(]*[ *])${NAME};`, pattern`using ${NAME} =`],
};

/** Kotlin, Scala, Swift and PHP. */
const keywords: Language = {
  anywhere: [
    pattern`${MODIFIERS}(?:class )?(?:fun|func|def|function) (?:<[^()]*?> )?(?:[\w<>?, ]+\.)?&?${NAME}`,
    TYPE,
    pattern`${MODIFIERS}(?:const(?: val)?|type) ${NAME} *[:=\[]`,
  ],
  outermost: [pattern`${MODIFIERS}(?:val|let|var) ${NAME}`],
};

const go: Language = {
  anywhere: [pattern`func (?:\([^()]*\) )?${NAME}`, pattern`type ${NAME}`, pattern`([A-Z]\w*) +(?:[\w.]+ +)?= `],
  outermost: [pattern`(?:const|var) ${NAME}`],
};

const rust: Language = {
  anywhere: [
    pattern`(?:pub(?:\([^()]*\))? )?(?:(?:default|const|async|unsafe|export|inline|extern(?: "\w+")?) )*(?:fn|struct|enum|union|trait|type|const|static(?: mut)?|macro_rules!) ${NAME}`,
  ],
  outermost: [],
};

/** Ruby, Elixir, Lua, Julia and Perl. */
const blocks: Language = {
  anywhere: [
    pattern`(?:private |local |mutable )?(?:def(?:p|module|macrop?|protocol|guardp?|delegate)?|class|module|function|struct|macro|sub|package) +(?:\w+(?:\.|::?))*${NAME}`,
    UPPER_CONSTANT,
  ],
  outermost: [],
  longQuote: /"""/g,
};

const shell: Language = {
  anywhere: [pattern`function +([\w:.-]+)`, pattern`([\w:.-]+) *\(\)`],
  outermost: [UPPER_CONSTANT, pattern`(?:export|readonly) ([A-Z][A-Z\d_]+)=`],
};

const sql: Language = {
  anywhere: [
    /^create +(?:or +replace +)?(?:\w+ +){0,2}?(?:table|view|function|procedure|trigger|index|type|sequence) +(?:if +not +exists +)?(?:["`[]?\w+["`\]]?\.)*["`[]?(\w+)/i,
  ],
  outermost: [],
};

/** Protocol buffers, GraphQL, Prisma and Terraform. */
const schema: Language = {
  anywhere: [
    pattern`(?:message|service|rpc|enum|type|input|interface|union|model) ${NAME}`,
    pattern`(?:resource|data|module|variable|output) (?:"[\w-]+" )?"([\w-]+)"`,
  ],
  outermost: [],
};

/** Haskell, OCaml, Elm, Erlang, R and Clojure. */
const functional: Language = {
  anywhere: [],
  outermost: [
    pattern`(?:data|newtype|type(?: alias)?|class|module|let(?: rec)?) ${NAME}`,
    pattern`([\w.]+)(?: ::? | *(?:<-|=) *function|\(.*->)`,
    pattern`\(def[\w-]* ([\w?!*-]+)`,
  ],
};

const EXTENSIONS: [string, Language][] = [
  ['js jsx mjs cjs ts tsx mts cts vue svelte astro', script],
  ['py pyi pyx pxd bzl', python],
  ['c h cc cpp cxx hh hpp hxx cu m mm java cs dart groovy', braces],
  ['kt kts scala sc swift php sol', keywords],
  ['go', go],
  ['rs zig', rust],
  ['rb rake cr ex exs lua jl pl pm', blocks],
  ['sh bash zsh fish ps1', shell],
  ['sql', sql],
  ['proto graphql gql prisma tf', schema],
  ['hs ml elm erl r clj cljs', functional],
];
const LANGUAGES: ReadonlyMap<string, Language> = new Map(
  EXTENSIONS.flatMap(([names, language]) => names.split(' ').map((name) => [name, language] as const)),
);

export function languageOf(path: string): Language | undefined {
  const dot = path.lastIndexOf('.');
  return dot < 0 ? undefined : LANGUAGES.get(path.slice(dot + 1).toLowerCase());
}
