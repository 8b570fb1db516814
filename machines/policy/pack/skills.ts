import type { Budget } from '../../contracts/budget.ts';
import { mostRelevant } from './relevance.ts';
import { linesOf, shorten, sizeOf } from './rows.ts';

export interface Skill {
  name: string;
  description: string;
  /** Of its SKILL.md, as an agent would open it. */
  path: string;
  body: string;
}

const CONSTRAINT = /\b(?:must|never|always|do not|don['’]t|shall|required?|forbidden|only)\b/i;
const CONSTRAINT_HEADING = /^#+ .*\b(?:constraints?|rules?|requirements?|safety|guardrails?|never|must|don['’]ts?)\b/i;
const DESCRIPTION_CHARS = 200;
/** The capsule's own heading. */
const HEADING_CHARS = 12;

interface Block {
  text: string;
  isConstraint: boolean;
}

/** Paragraphs, list items and fenced code, each whole: half of a rule may say its opposite. */
function blocksOf(body: string): Block[] {
  const blocks: string[][] = [];
  let isFenced = false;
  let isOpen = false;
  for (const line of linesOf(body)) {
    const isFence = /^\s*(?:```|~~~)/.test(line);
    const follows = isFenced || isFence || (isOpen && !/^(?:#|[-*+] |\d+[.)] )/.test(line));
    if (follows && blocks.length > 0 && (isFenced || line.trim())) blocks.at(-1)?.push(line);
    else if (line.trim()) blocks.push([line]);
    if (isFence) isFenced = !isFenced;
    isOpen = line.trim() !== '' && !line.startsWith('#');
  }
  let isUnderRules = false;
  // What follows "Never:" says what never to do.
  let isIntroduced = false;
  return blocks.map((lines) => {
    const text = lines.join('\n');
    if (text.startsWith('#')) isUnderRules = CONSTRAINT_HEADING.test(text);
    const isItem = /^(?:[-*+] |\d+[.)] )/.test(text);
    const isConstraint = isUnderRules || (isIntroduced && isItem) || (!text.startsWith('#') && CONSTRAINT.test(text));
    if (!isItem) isIntroduced = isConstraint && text.endsWith(':');
    return { text, isConstraint };
  });
}

/** One capsule within the budget. A skill comes with all of its constraints, or as a pointer alone. */
export function skillCapsule(
  task: string,
  skills: Skill[],
  budget: Budget['skillBudget'],
): { names: string[]; rows: string[] } {
  const ranked = mostRelevant(task, skills, ({ name, description }) => [name, description], budget.maxSkills);
  let left = budget.capsuleChars - HEADING_CHARS;
  const chosen = ranked.flatMap((skill) => {
    const blocks = blocksOf(skill.body);
    const heading = `### ${skill.name} (${skill.path})`;
    const constraints = blocks.filter(({ isConstraint }) => isConstraint);
    const pointer = `Read it before you start; its rules do not fit here. ${shorten(skill.description, DESCRIPTION_CHARS)}`;
    const fits = sizeOf([heading, ...constraints.map(({ text }) => text)]) <= left;
    const kept = new Set(fits ? constraints : [{ text: pointer, isConstraint: true }]);
    const size = sizeOf([heading, ...[...kept].map(({ text }) => text)]);
    if (size > left) return [];
    left -= size;
    return [{ name: skill.name, heading, blocks: fits ? blocks : [...kept], kept }];
  });
  for (const [index, { blocks, kept }] of chosen.entries()) {
    let share = left / (chosen.length - index);
    for (const block of blocks.filter((one) => !kept.has(one))) {
      if ((share -= block.text.length + 1) < 0) break;
      left -= block.text.length + 1;
      kept.add(block);
    }
  }
  return {
    names: chosen.map(({ name }) => name),
    rows: chosen.flatMap(({ heading, blocks, kept }) => [
      heading,
      ...blocks.filter((block) => kept.has(block)).map(({ text }) => text),
    ]),
  };
}
