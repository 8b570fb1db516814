import ElkModule, { type ELK, type ElkExtendedEdge, type ElkNode } from 'elkjs/lib/elk-api.js';
import { statesOf, type ArrowShape, type ChartShape, type StateShape } from '../chart-shape.ts';
import { addressOf } from './address.ts';
import { entryFor } from './steps.ts';

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Drawing {
  width: number;
  height: number;
  /** Outermost first. */
  states: { state: StateShape; box: Box; isRegion: boolean }[];
  /** The dots that mark where each compound state starts. */
  dots: Box[];
  /** One without a shape leaves a dot. */
  arrows: { arrow: ArrowShape | undefined; points: { x: number; y: number }[]; label: Box | undefined }[];
}

/** The style sheet has the same fonts. */
const FONTS = { name: '600 14px system-ui, sans-serif', detail: '12px system-ui, sans-serif' };
export const TEXT = { nameHeight: 18, lineHeight: 15, padX: 10, padY: 6 };
const DOT = 9;

const SPACING = {
  'elk.spacing.nodeNode': '16',
  'elk.spacing.edgeNode': '12',
  'elk.spacing.edgeEdge': '8',
  'elk.spacing.nodeSelfLoop': '14',
  'elk.layered.spacing.nodeNodeBetweenLayers': '12',
  'elk.layered.spacing.edgeNodeBetweenLayers': '12',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '7',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
};

const boxOf = ({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box> = {}): Box => ({ x, y, width, height });

export function titleOf({ name, kind }: StateShape): string {
  return kind === 'parallel' ? `${name} (parallel)` : name;
}

/** Lays charts out with ELK, in a worker, each once. */
export class Layouter {
  readonly #elk: ELK = new ElkModule({ workerUrl: addressOf('elk-worker.js') });
  readonly #ruler = document.createElement('canvas').getContext('2d');
  readonly #drawings = new Map<ChartShape, Promise<Drawing[]>>();

  /** One that runs down, and one that runs across. */
  drawingsOf(chart: ChartShape): Promise<Drawing[]> {
    return entryFor(this.#drawings, chart, () => Promise.all([this.#draw(chart, 'DOWN'), this.#draw(chart, 'RIGHT')]));
  }

  #widthOf(font: keyof typeof FONTS, lines: string[]): number {
    const ruler = this.#ruler;
    if (!ruler) throw new Error('This browser cannot measure text.');
    ruler.font = FONTS[font];
    return Math.ceil(Math.max(0, ...lines.map((line) => ruler.measureText(line).width)));
  }

  #nodeOf(state: StateShape, direction: string): ElkNode {
    const { path, details, children, initial } = state;
    const width = Math.max(this.#widthOf('name', [titleOf(state)]), this.#widthOf('detail', details)) + 2 * TEXT.padX;
    const height = TEXT.nameHeight + details.length * TEXT.lineHeight + 2 * TEXT.padY;
    if (children.length === 0) return { id: `state ${path}`, width, height };
    const dot = initial === undefined ? [] : [{ id: `dot ${path}`, width: DOT, height: DOT }];
    return {
      id: `state ${path}`,
      children: [...dot, ...children.map((child) => this.#nodeOf(child, direction))],
      layoutOptions: {
        ...SPACING,
        'elk.padding': `[top=${height + 2},left=12,bottom=12,right=12]`,
        'elk.nodeSize.constraints': 'MINIMUM_SIZE',
        // ELK applies a nested minimum before it turns the layout.
        'elk.nodeSize.minimum': direction === 'DOWN' ? `(${height},${width})` : `(${width},${height})`,
      },
    };
  }

  #edgeOf({ source, target, labels }: ArrowShape, at: number): ElkExtendedEdge {
    const size = { width: this.#widthOf('detail', labels) + 8, height: labels.length * TEXT.lineHeight + 2 };
    const label = {
      text: labels.join(),
      ...size,
      layoutOptions: { 'elk.edgeLabels.inline': String(source !== target) },
    };
    return {
      id: String(at),
      sources: [`state ${source}`],
      targets: [`state ${target}`],
      labels: labels.length > 0 ? [label] : [],
    };
  }

  async #draw({ root, arrows }: ChartShape, direction: string): Promise<Drawing> {
    const states = statesOf(root);
    const starts = states.flatMap(({ path, initial }) =>
      initial === undefined ? [] : { id: `start ${path}`, sources: [`dot ${path}`], targets: [`state ${initial}`] },
    );
    const graph = await this.#elk.layout<ElkNode>({
      id: 'graph',
      children: [this.#nodeOf(root, direction)],
      edges: [...starts, ...arrows.map((arrow, at) => this.#edgeOf(arrow, at))],
      layoutOptions: {
        ...SPACING,
        'elk.algorithm': 'layered',
        'elk.direction': direction,
        'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
        'elk.padding': '[top=3,left=3,bottom=3,right=3]',
        'elk.json.shapeCoords': 'ROOT',
        'elk.json.edgeCoords': 'ROOT',
      },
    });
    const within = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(within)];
    const nodes = new Map(within(graph).map((node) => [node.id, node]));
    const regions = new Set(states.flatMap(({ kind, children }) => (kind === 'parallel' ? children : [])));
    return {
      ...boxOf(graph),
      states: states.map((state) => ({
        state,
        box: boxOf(nodes.get(`state ${state.path}`)),
        isRegion: regions.has(state),
      })),
      dots: starts.map(({ sources: [id = ''] }) => boxOf(nodes.get(id))),
      arrows: (graph.edges ?? []).map(({ id, sections = [], labels: [label] = [] }) => ({
        arrow: arrows[Number(id)],
        points: sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint]),
        label: label && boxOf(label),
      })),
    };
  }
}
