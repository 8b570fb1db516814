import Elk, { type ElkNode } from 'elkjs/lib/elk-api.js';
import { statesOf, type ArrowShape, type ChartShape, type StateShape } from '../chart-shape.ts';
import { addressOf } from './address.ts';
import { Graph, type Flow, type Ruler, type Words } from './graph.ts';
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
  states: { state: StateShape; box: Box; words: Words[]; isRegion: boolean }[];
  /** They mark where each compound state starts. */
  dots: Box[];
  /** One without a shape leaves a dot. */
  arrows: {
    arrow: ArrowShape | undefined;
    points: { x: number; y: number }[];
    label: { box: Box; lines: string[] } | undefined;
  }[];
}

/** The style sheet has the same fonts. */
const FONTS = { name: '600 15px system-ui, sans-serif', detail: '12px system-ui, sans-serif' };

const boxOf = ({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box> = {}): Box => ({ x, y, width, height });
const within = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(within)];

function canvasRuler(): Ruler {
  const canvas = document.createElement('canvas').getContext('2d');
  if (!canvas) throw new Error('This browser cannot measure text.');
  return (font, text) => {
    canvas.font = FONTS[font];
    return Math.ceil(canvas.measureText(text).width);
  };
}

/** Lays charts out with ELK, in a worker, each once. */
export class Layouter {
  readonly #elk = new Elk({ workerUrl: addressOf('elk-worker.js') });
  readonly #ruler = canvasRuler();
  readonly #drawings = new Map<ChartShape, Promise<Drawing[]>>();

  /** In several flows, so that one suits the window. */
  drawingsOf(chart: ChartShape): Promise<Drawing[]> {
    const isNested = chart.root.children.some(({ children }) => children.length > 0);
    const flows: Flow[] = isNested ? ['DOWN', 'RIGHT', 'MIXED'] : ['DOWN', 'RIGHT'];
    return entryFor(this.#drawings, chart, () => Promise.all(flows.map((flow) => this.#draw(chart, flow))));
  }

  async #draw(chart: ChartShape, flow: Flow): Promise<Drawing> {
    const graph = new Graph(chart, flow, this.#ruler);
    const laid: ElkNode = await this.#elk.layout(graph.build());
    const nodes = within(laid);
    const states = statesOf(chart.root);
    const regions = new Set(states.flatMap(({ kind, children }) => (kind === 'parallel' ? children : [])));
    return {
      ...boxOf(laid),
      states: states.map((state) => {
        const id = `state ${state.path}`;
        const box = boxOf(nodes.find((node) => node.id === id));
        return { state, box, words: graph.words.get(id) ?? [], isRegion: regions.has(state) };
      }),
      dots: nodes.filter(({ id }) => id.startsWith('dot ')).map(boxOf),
      arrows: nodes
        .flatMap(({ edges = [] }) => edges)
        .map(({ id, sections = [], labels: [label] = [] }) => ({
          arrow: graph.arrows.get(id),
          points: sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [
            startPoint,
            ...bendPoints,
            endPoint,
          ]),
          label: label && { box: boxOf(label), lines: label.text?.split('\n') ?? [] },
        })),
    };
  }
}
