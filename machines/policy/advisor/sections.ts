import type { AdvisorRole } from '../../contracts/budget.ts';
import { MATERIAL } from './bounds.ts';
import { INSTRUCTIONS, ROLE_REQUESTS, VERIFICATION } from './instructions.ts';
import type { Sections } from './packet.ts';
import { fromBothEnds, inOrder, inTurns, proseRows, sentencesOf } from './rows.ts';

/** What a packet is made of. All of it has been contained and redacted, each source as a whole. */
export interface Material {
  task: string;
  /** The repository's instructions for agents. */
  houseRules: string;
  /** These hold the rows of one file, or one failure, each. */
  context: string[][];
  diff: string[][];
  failures: string[][];
}

const CONSTRAINT =
  /\b(?:do not|don['’]t|never|must not|mustn['’]t|should not|may not|avoid|without|only|unchanged|always|constraints?)\b/i;
const REQUIREMENT = /\b(?:must|shall|should|needs? to|ha(?:s|ve) to|required?|requirements?|expected|ensure)\b/i;

/** A sentence that is wrapped over lines is one statement. One too long for a row is none. */
function statementsOf(text: string): string[] {
  const paragraphs = text.split(/\n(?=[ \t]{0,16}(?:[-*+#|>`]|\d+[.)] |\r?\n))/);
  const sentences = paragraphs.flatMap((paragraph) => sentencesOf(paragraph.replaceAll(/\s+/g, ' ').trim()));
  const statements = sentences.filter(({ length }) => length < MATERIAL.rowChars);
  return [...new Set(statements.map((statement) => `- ${statement.replace(/^[-*+] /, '')}`))];
}

export function sectionsOf(material: Material, role: AdvisorRole): Sections {
  const { task, houseRules, context, diff, failures } = material;
  const statements = statementsOf(task);
  const isConstraint = (statement: string): boolean => CONSTRAINT.test(statement);
  return {
    instructions: inOrder(INSTRUCTIONS),
    verification: inOrder([VERIFICATION]),
    constraints: inOrder([...statements, ...statementsOf(houseRules)].filter(isConstraint)),
    requirements: inOrder(statements.filter((one) => REQUIREMENT.test(one) && !isConstraint(one))),
    task: fromBothEnds(proseRows(task)),
    context: inTurns(context),
    resume: [],
    diff: inTurns(diff),
    failures: inTurns(failures),
    request: inOrder([`Your role: ${role}. ${ROLE_REQUESTS[role]}`]),
  };
}
