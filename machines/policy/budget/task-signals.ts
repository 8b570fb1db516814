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

const PROSE = String.raw`(?:readme|changelog|licen[cs]e|docs?|documentation|docstrings?|jsdoc|comments?|[\w./-]+\.(?:md|rst|adoc|txt))`;
const SHAPES = {
  typo: /\b(?:typos?|mis-?spel\w+|spelling (?:mistake|error)s?|(?:fix|correct) (?:the )?(?:spelling|grammar)|tippfehler|faute de frappe|errata)\b|опечатк|错别字|拼写错误|誤字|タイポ|오타|chính tả/iu,
  prose: new RegExp(
    String.raw`^(?:docs(?:\(.*\))?:|(?:please )?(?:document|reword|rephrase|proofread)\b(?![.(])|(?:please )?(?:update|edit|improve|clarify|correct|rewrite|expand|write|fix|add)(?: (?:the|an?|some|our))? ${PROSE}(?:$|[.,:;]| (?:to|for|in|on|of|with|about|so|that|above|section|entry|wording)\b)|(?:please )?(?:add|mention|explain|describe|clarify|update|remove) .{1,120} (?:to|in|from) (?:the )?(?:readme(?:\.md)?|changelog(?:\.md)?|docs|documentation|[\w./-]+\.(?:md|rst|adoc))\.?$)`,
    'i',
  ),
  'version-bump':
    /\bversion bump\b|\b(?:bump|raise|increment|update|set) (?:the )?(?:(?:package|project|patch|minor|major) )?version(?: number)?(?:$|\.| (?:to|from|in)\b)|\bbump to v?\d/i,
} as const;
/** A second piece of work, or a report of wrong behaviour: a typo that crashes the server is a bug. */
const MORE_THAN_ITS_SHAPE =
  /\b(?:and|also|then) (?:also )?(?:implement|refactor|rewrite|redesign|migrate|optimi[sz]e|add support)\b|\b(?:crash(?:es|ing)?|throws|hangs|deadlock|leaks?)\b/i;
const HARD =
  /\b(?:urgent|critical|emergency|outage|catastroph\w+|complex|refactor\w*|migrat\w+|rewrite|redesign|overhaul|race condition|deadlock|memory leak|intermittent\w*|vulnerab\w+|data loss|across|end[- ]to[- ]end|breaking change)\b/i;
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
