import { render } from 'preact';
import type { ChartShape } from '../chart-shape.ts';
import { addressOf } from './address.ts';
import { App } from './app.tsx';
import { Layouter } from './layout.ts';

const charts = (await (await fetch(addressOf('charts.json'))).json()) as ChartShape[];
render(<App charts={charts} layouter={new Layouter()} />, document.body);
