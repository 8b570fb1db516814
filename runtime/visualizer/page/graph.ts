import type { ElkExtendedEdge, ElkNode } from 'elkjs/lib/elk-api.js';
import { statesOf, type ArrowShape, type ChartShape, type StateShape } from '../chart-shape.ts';

export type Ruler = (font: 'name' | 'detail', text: string) => number;

/** `MIXED` runs down, but for the longer self-contained groups, which run across. */
export type Flow = 'DOWN' | 'RIGHT' | 'MIXED';

/** A line of text, from the corner of its state. */
export interface Words {
  font: 'name' | 'detail';
  text: string;
  x: number;
  y: number;
}

export const LINE_HEIGHT = 15;
const [PAD_X, PAD_Y, DOT] = [9, 6, 9];
/** Where room runs out downwards, this many characters share a line. */
const JOINED_CHARS = 20;
const LEAST_TURNED_STATES = 3;

const SPACING = {
  'elk.spacing.nodeNode': '12',
  'elk.spacing.edgeNode': '9',
  'elk.spacing.edgeEdge': '7',
  'elk.spacing.nodeSelfLoop': '14',
  'elk.layered.spacing.nodeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeNodeBetweenLayers': '9',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '5',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
};

/** One chart, as ELK takes it. */
export class Graph {
  /** By the id of their node. */
  readonly words = new Map<string, Words[]>();
  readonly arrows = new Map<string, ArrowShape>();
  readonly #chart: ChartShape;
  readonly #flow: Flow;
  readonly #ruler: Ruler;

  constructor(chart: ChartShape, flow: Flow, ruler: Ruler) {
    this.#chart = chart;
    this.#flow = flow;
    this.#ruler = ruler;
  }

  build(): ElkNode {
    const { root, arrows } = this.#chart;
    const direction = this.#flow === 'RIGHT' ? 'RIGHT' : 'DOWN';
    const turned = statesOf(root).flatMap((state) =>
      this.#isTurned(state) ? state.children.map(({ path }) => path) : [],
    );
    return {
      id: 'graph',
      children: [this.#nodeOf(root, direction)],
      edges: arrows.filter(({ source }) => !turned.includes(source)).map((arrow) => this.#edgeOf(arrow, direction)),
      layoutOptions: {
        ...SPACING,
        'elk.algorithm': 'layered',
        'elk.direction': direction,
        'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
        'elk.padding': '[top=3,left=3,bottom=3,right=3]',
        'elk.json.shapeCoords': 'ROOT',
        'elk.json.edgeCoords': 'ROOT',
      },
    };
  }

  /** Only a flat group that no arrow enters or leaves can be laid out apart. */
  #isTurned({ path, children }: StateShape): boolean {
    const isInside = (end: string): boolean => children.some((child) => child.path === end);
    return (
      this.#flow === 'MIXED' &&
      path !== '' &&
      children.length > LEAST_TURNED_STATES &&
      children.every((child) => child.children.length === 0) &&
      this.#chart.arrows.every(({ source, target }) => isInside(source) === isInside(target))
    );
  }

  #wordsOf({ name, kind, details, children }: StateShape, direction: string): Words[] {
    const title: Words = { font: 'name', text: kind === 'parallel' ? `${name} (parallel)` : name, x: PAD_X, y: PAD_Y };
    const isBeside = direction === 'DOWN' && (children.length > 0 || (details[0] ?? '').length <= JOINED_CHARS);
    const x = PAD_X + (isBeside ? this.#ruler('name', title.text) + PAD_X : 0);
    const lines = details.map((text, at): Words => {
      const isBelow = !isBeside || (at > 0 && children.length === 0);
      return { font: 'detail', text, x: isBelow ? PAD_X : x, y: PAD_Y + (at + Number(!isBeside)) * (LINE_HEIGHT + 1) };
    });
    return [title, ...lines];
  }

  #nodeOf(state: StateShape, outer: string): ElkNode {
    const { path, children, initial } = state;
    const [id, words] = [`state ${path}`, this.#wordsOf(state, outer)];
    this.words.set(id, words);
    const width = Math.max(...words.map(({ font, text, x }) => x + this.#ruler(font, text))) + PAD_X;
    const height = Math.max(...words.map(({ y }) => y)) + LINE_HEIGHT + PAD_Y;
    if (children.length === 0) return { id, width, height };

    const isTurned = this.#isTurned(state);
    const direction = isTurned ? 'RIGHT' : outer;
    const dots = initial === undefined ? [] : [{ id: `dot ${path}`, width: DOT, height: DOT }];
    const own = this.#chart.arrows.filter(({ source }) => isTurned && children.some((child) => child.path === source));
    return {
      id,
      children: [...dots, ...children.map((child) => this.#nodeOf(child, direction))],
      edges: [
        ...dots.map((dot) => ({ id: `start ${path}`, sources: [dot.id], targets: [`state ${initial}`] })),
        ...own.map((arrow) => this.#edgeOf(arrow, direction)),
      ],
      layoutOptions: {
        ...SPACING,
        ...(isTurned && { 'elk.hierarchyHandling': 'SEPARATE_CHILDREN', 'elk.direction': direction }),
        'elk.padding': `[top=${height},left=9,bottom=9,right=9]`,
        'elk.nodeSize.constraints': 'MINIMUM_SIZE',
        // ELK applies a nested minimum before it turns the layout.
        'elk.nodeSize.minimum': direction === 'DOWN' ? `(${height},${width})` : `(${width},${height})`,
      },
    };
  }

  #edgeOf(arrow: ArrowShape, direction: string): ElkExtendedEdge {
    const { source, target, labels } = arrow;
    const id = `arrow ${source} ${target}`;
    this.arrows.set(id, arrow);
    const joined = labels.join(', ');
    const isShort = direction === 'DOWN' && joined.length <= JOINED_CHARS;
    const breaks = direction === 'DOWN' ? /(?<=&&) / : /(?<=&&) | (?=\[)/;
    const lines = isShort ? [joined] : labels.flatMap((one) => (one.length > JOINED_CHARS ? one.split(breaks) : one));
    const label = {
      text: lines.join('\n'),
      width: Math.max(...lines.map((line) => this.#ruler('detail', line))) + 8,
      height: lines.length * LINE_HEIGHT + 2,
      layoutOptions: { 'elk.edgeLabels.inline': String(source !== target) },
    };
    return { id, sources: [`state ${source}`], targets: [`state ${target}`], labels: joined ? [label] : [] };
  }
}
