// All that the budget takes from a task's words. They can lower spending, and raise the score by one point at most.

export interface TaskSignals {
  /** Work whose result leaves nothing to judge. */
  shape: 'typo' | 'prose' | 'version-bump' | undefined;
  soundsHard: boolean;
  isArchitecture: boolean;
  hasPhases: boolean;
  isQuestion: boolean;
}

/** Longer than this, a task has more to say than its shape. */
const SHAPED_CHARS = 400;
const READ_CHARS = 8000;
const PHASES = 3;

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'iu');

const DOCUMENT = String.raw`(?:readme|changelog|licen[cs]e|docs|documentation|[\w./-]+\.(?:md|rst|adoc))`;
const REMARKS = String.raw`(?:docstrings?|jsdoc|(?:code|doc|inline|header) comments?)`;
const EDIT = String.raw`^(?:please )?(?:update|edit|improve|clarify|correct|rewrite|expand|write|fix|add|remove|mention|explain|describe)`;
const VERSION = String.raw`v?\d+\.\d[\w.+-]*`;

// A closed list, in which a word needs its setting: "typo tolerance" and "comments on blog posts" are features.
const SHAPES = {
  typo: anyOf(
    String.raw`\b(?:typos?|misspellings?)(?:$|[.,:;!)]| (?:in|on|at|near|inside|across|throughout|from|of|fix\w*|and|there|here|where|that|\W))`,
    String.raw`\b(?:fix\w*|correct\w*) (?:[\w-]+ ){0,2}(?:typos?|spelling|grammar)\b(?! (?:toleran|check|detect|suggest|correct|rule|pars))`,
    String.raw`\b(?:misspel(?:led|t)|spel(?:led|t) (?:wrong|incorrectly)|spelling (?:mistake|error)s?)\b`,
    String.raw`^["'\x60]\p{L}+["'\x60] (?:should (?:be|read)|->) ["'\x60]\p{L}+["'\x60]\.?$`,
    String.raw`tippfehler|faute de frappe|errata|опечатк|错别字|拼写错误|誤字|タイポ|오타|chính tả`,
  ),
  prose: anyOf(
    String.raw`^docs(?:\(.*\))?:`,
    String.raw`^(?:please )?(?:reword|rephrase|proofread)\b(?![.(])`,
    String.raw`^(?:please )?document (?:the|how|what|why|all|our|\S*[(\x60])`,
    String.raw`${EDIT}(?: (?:the|an?|some|our))? (?:${DOCUMENT}|${REMARKS})(?:$|[.,:;]| (?:to|for|in|on|of|with|about|so|that|above|section|entry|wording)\b)`,
    String.raw`${EDIT}(?: [\w-]+){0,2} comments? (?:above|explaining|(?:to|in|on|for|of) \S*(?:[(\x60/]|\.\w))`,
    String.raw`${EDIT} .{1,120} (?:to|in|from|of) (?:the )?${DOCUMENT}\.?$`,
  ),
  'version-bump': anyOf(
    String.raw`\bversion bump\b|\bbump to ${VERSION}|^(?:prepare )?release ${VERSION}$`,
    String.raw`\b(?:bump|increment) (?:the )?(?:(?:package|project|patch|minor|major) )?version(?: number)?(?:$|\.| (?:to|from|in|for)\b)`,
    String.raw`\b(?:raise|update|set|change) (?:the )?(?:(?:package|project) )?version(?: number)?(?: in \S+)? (?:to|from) ${VERSION}`,
  ),
};
/** A second piece of work, or a report of wrong behaviour: a typo that crashes the server is a bug. */
const MORE_THAN_ITS_SHAPE = anyOf(
  String.raw`\b(?:and|also|then) (?:also )?(?:implement|refactor|rewrite|redesign|migrate|optimi[sz]e|add support)\b`,
  String.raw`^implement\b|\b(?:crash(?:es|ing)?|throws|hangs|fails|deadlock|leaks?|not \w+ing)\b`,
);
const HARD = anyOf(
  String.raw`\b(?:urgent\w*|critical|emergency|outage|catastroph\w+|disaster|severe|breach|asap|immediately|vulnerab\w+|data loss)\b|!!`,
  String.raw`\b(?:complex|refactor\w*|migrat\w+|rewrite|redesign|overhaul|race condition|deadlock|memory leak|intermittent\w*|across|end[- ]to[- ]end|breaking change)\b`,
);
const ARCHITECTURE =
  /\b(?:architect\w+|redesign|restructur\w+|re-?architect|decouple|modulari[sz]e|design (?:an?|the) |split .{1,60} into )/i;
const PHASE = /^\W*(?:phase|stage|milestone) +\d|\b(?:first|then|after that|finally),/gim;
const QUESTION = /^(?:how|what|why|which|where|when|should|is|are|can|could|does|do)\b.*\?$|[？?]$/i;

/** The first line that says something. */
export function headlineOf(task: string): string {
  return /\S.*/.exec(task)?.[0].trim() ?? '';
}

export function signalsOf(task: string): TaskSignals {
  const text = task.trim().slice(0, READ_CHARS);
  const headline = headlineOf(text);
  // What is quoted is the subject of the work, not a description of it.
  const unquoted = text.replaceAll(/"[^"\n]*"|`[^`\n]*`|(?<!\w)'[^'\n]*'/g, '""');
  const isShaped = text.length <= SHAPED_CHARS && !MORE_THAN_ITS_SHAPE.test(unquoted);
  const shapes = Object.keys(SHAPES) as (keyof typeof SHAPES)[];
  const shape = isShaped ? shapes.find((name) => SHAPES[name].test(headline)) : undefined;
  return {
    shape,
    soundsHard: !shape && HARD.test(unquoted),
    isArchitecture: !shape && ARCHITECTURE.test(headline),
    hasPhases: (text.match(PHASE)?.length ?? 0) >= PHASES,
    isQuestion: QUESTION.test(headline),
  };
}
