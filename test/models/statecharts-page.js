import fs from 'node:fs';

export const DOCUMENT = new URL('../../docs/statecharts.md', import.meta.url);

export const builtCharts = () =>
  JSON.parse(fs.readFileSync(new URL('../../dist/visualizer/charts.json', import.meta.url), 'utf8'));

const INTRODUCTION = `# Statecharts

These diagrams are generated from the machines by \`npm run docs:charts\`, and a test fails when they are stale.
[\`ues inspect\`](inspect.md) shows the same charts as they run.

| Mark | Meaning |
| --- | --- |
| \`EVENT [guard]\` | Taken on that event if the guard holds. With no event, it is taken as soon as the guard holds |
| \`done\`, \`error\` | The effect that the state \`runs\` has ended |
| \`takes\` | Events that the state handles without moving |
| A dot; a double border | Where a group starts; a final state |
| (parallel) | Every child is active at once |`;

const idOf = (path) => `_${path.replaceAll(/\W/g, '_')}`;
const quoted = (lines) =>
  `"${lines.map((line) => line.replaceAll(/["#&<>`|]/g, (sign) => `#${sign.codePointAt(0)};`)).join('<br>')}"`;

/** A flowchart, because Mermaid's state diagrams cannot join states that are in different groups. */
function stateLines({ path, name, kind, initial, details, children }) {
  const id = idOf(path);
  if (children.length === 0)
    return [kind === 'final' ? `${id}[[${quoted([name])}]]` : `${id}(${quoted([name, ...details])})`];
  const title = [kind === 'parallel' ? `${name} (parallel)` : name, details.join(' ')].filter(Boolean).join(': ');
  const start = initial === undefined ? [] : [`start${id}((" ")) --> ${idOf(initial)}`];
  const inner = [...start, ...children.flatMap(stateLines)].map((line) => `  ${line}`);
  return [`subgraph ${id}[${quoted([title])}]`, ...inner, 'end'];
}

function arrowLines({ source, target, labels }) {
  const arrow = labels.length > 0 ? `-->|${quoted(labels)}|` : '-->';
  const isInward = source !== target && (source === '' || target.startsWith(`${source}.`));
  return isInward ? [] : [`${idOf(source)} ${arrow} ${idOf(target)}`];
}

function section({ id, file, about, root, arrows }) {
  // Nor can it draw from a group to a state inside it.
  const inward = arrows.filter((arrow) => arrowLines(arrow).length === 0);
  const sentences = inward.map(
    ({ source, target, labels }) =>
      `From anywhere in \`${source || id}\`, \`${labels.join('` or `')}\` leads to \`${target}\`.`,
  );
  const diagram = ['```mermaid', 'flowchart TB', ...stateLines(root), ...arrows.flatMap(arrowLines), '```'].join('\n');
  return [`## ${id}`, `[\`${file}\`](../${file}). ${about}`.trim(), diagram, ...sentences];
}

export function statechartsPage(charts = builtCharts()) {
  const contents = charts.map(({ id }) => `[${id}](#${id.toLowerCase()})`).join(' · ');
  return `${[INTRODUCTION, contents, ...charts.flatMap(section)].join('\n\n')}\n`;
}
