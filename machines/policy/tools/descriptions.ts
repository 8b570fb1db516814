// Shorter descriptions of tools. They only ever lose whole sentences, and never one that protects.
import type { DescriptionProfile, ToolInfo } from '../../contracts/tools.ts';
import { DISPATCHER } from './capabilities.ts';

/** Prohibitions, permissions, containment, failures, limits, and the duty to read again. */
const PROTECTIVE =
  /\b(?:never|must|only|not|no|cannot|always|avoid|unless|before|require\w*|important|warn\w*|caution|careful\w*|danger\w*|destructive|irreversibl\w+|permanent\w*|delet\w+|overwrit\w+|permi\w+|approv\w+|confirm\w*|consent|refus\w+|reject\w*|den(?:y|ied|ies)|forbid\w*|secrets?|credentials?|untrusted|sandbox\w*|outside|within|contain\w*|fail\w*|errors?|truncat\w+|limit\w*|re-?read\w*|stale)\b|n['’]t\b|\.env\b/i;
/** No pattern here reads another language, so its every sentence may protect. */
const FOREIGN = /[^\P{L}a-z]/iu;
/** It makes no sense without the sentence before it. */
const REFERS_BACK = /^(?:It|Its|They|This|That|These|Those|Otherwise|If so|Then|Such)\b/;
const EXAMPLES = /```[\s\S]*?(?:```|$)|<example>[\s\S]*?(?:<\/example>|$)/gi;
const ASIDE =
  /^(?:[-*•] +)?(?:for example|for instance|examples?\b|e\.g\.|tips?\b|hint\b|see also|useful (?:for|when))/i;
const ITEM = /^(?:[-*•]|\d+[.)]) /;
/** Sentences that a profile keeps besides those that protect. */
const PLAIN_SENTENCES = { compact: 3, minimal: 1 };

/** A sentence or an item of a list, whose wrapped lines are joined. */
function unitsOf(text: string): string[] {
  return text
    .split(/\n\s*\n|\n(?=[ \t]*(?:[-*•#]|\d+[.)]) )/)
    .map((block) => block.replaceAll(/\s+/g, ' ').trim())
    .flatMap((block) => (ITEM.test(block) ? block : block.split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc)\.) (?=[^a-z])/)))
    .filter(Boolean);
}

const protects = (unit: string): boolean => PROTECTIVE.test(unit) || FOREIGN.test(unit);

function shorten(description: string, profile: keyof typeof PLAIN_SENTENCES): string {
  const units = unitsOf(description.replaceAll(EXAMPLES, '\n\n'));
  let [plain, isUnderRule] = [PLAIN_SENTENCES[profile], false];
  const isKept = units.map((unit, at) => {
    // "Never use it for:" protects through its items.
    isUnderRule = ITEM.test(unit) ? isUnderRule : unit.endsWith(':') && protects(unit);
    if (at > 0 && (isUnderRule || protects(unit))) return true;
    return !(at > 0 && ASIDE.test(unit)) && plain-- > 0;
  });
  let isListKept = false;
  for (let at = units.length - 1; at > 0; at--) {
    const unit = units[at] ?? '';
    // An item keeps the line that leads its list.
    if (!ITEM.test(unit)) isKept[at] ||= isListKept;
    isListKept = ITEM.test(unit) && (isListKept || isKept[at] === true);
    if (isKept[at] && REFERS_BACK.test(unit)) isKept[at - 1] = true;
  }
  return units
    .filter((_, at) => isKept[at])
    .map((unit, at) => (at === 0 ? '' : ITEM.test(unit) ? '\n' : ' ') + unit)
    .join('');
}

/** The safety audit: the protective sentences of the original, in its examples too, that the shorter text lacks. */
export function droppedProtections(original: string, shorter: string): string[] {
  const text = shorter.replaceAll(/\s+/g, ' ');
  return unitsOf(original.replaceAll(/```\w*|<\/?example>/gi, '\n\n')).filter(
    (unit) => protects(unit) && !text.includes(unit),
  );
}

export function describeTool(
  { name, description }: ToolInfo,
  profile: DescriptionProfile,
): { description: string; fellBack: boolean } {
  // The dispatcher is the way to every other tool.
  if (profile === 'full' || name === DISPATCHER) return { description, fellBack: false };
  const shorter = shorten(description, profile);
  const fellBack = droppedProtections(description, shorter).length > 0;
  return { description: fellBack || shorter === '' ? description : shorter, fellBack };
}
