import type * as Prometheus from 'prom-client';
import type { Histogram, Labels, MetricDefinition, Metrics, Sample } from '../metrics.ts';
import { load } from './lazy.ts';

type Read = () => number | readonly Sample[];

const EVENT_LOOP_RESOLUTION_MS = 20;

function samplesOf(read: Read): readonly Sample[] {
  const reading = read();
  return typeof reading === 'number' ? [{ labels: {}, value: reading }] : reading;
}

class HistogramSeries implements Histogram {
  readonly #labels: Labels;
  readonly #bounds: readonly number[];
  readonly #counts: Float64Array;
  #sum = 0;

  constructor(labels: Labels, buckets: readonly number[]) {
    this.#labels = labels;
    this.#bounds = [...buckets, Infinity];
    this.#counts = new Float64Array(this.#bounds.length);
  }

  observe(value: number): void {
    let bucket = 0;
    while (value > (this.#bounds[bucket] ?? Infinity)) bucket++;
    this.#counts[bucket] = (this.#counts[bucket] ?? 0) + 1;
    this.#sum += value;
  }

  values(name: string): object[] {
    let count = 0;
    const buckets = this.#bounds.map((bound, index) => ({
      metricName: `${name}_bucket`,
      labels: { ...this.#labels, le: bound === Infinity ? '+Inf' : bound },
      value: (count += this.#counts[index] ?? 0),
    }));
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels: this.#labels, value: this.#sum },
      { metricName: `${name}_count`, labels: this.#labels, value: count },
    ];
  }
}

/** prom-client is loaded by the first scrape, and is never on the data path: it only reads and renders. */
class NodeMetrics implements Metrics {
  readonly #definitions: MetricDefinition[] = [];
  readonly #collectors: object[] = [];
  readonly #preparations: (() => Promise<void>)[] = [];
  #registry: Prometheus.Registry | undefined;

  gauge(definition: MetricDefinition, read: Read): void {
    this.#add(definition, 'gauge', () => samplesOf(read));
  }

  counter(definition: MetricDefinition, read: Read): void {
    this.#add(definition, 'counter', () => samplesOf(read));
  }

  histogram(definition: MetricDefinition, buckets: readonly number[]): (labels: Labels) => Histogram {
    const allSeries = new Map<string, HistogramSeries>();
    this.#add(definition, 'histogram', () =>
      [...allSeries.values()].flatMap((series) => series.values(definition.name)),
    );
    return (labels) => {
      const key = JSON.stringify(labels);
      const series = allSeries.get(key) ?? new HistogramSeries(labels, buckets);
      allSeries.set(key, series);
      return series;
    };
  }

  beforeRender(prepare: () => Promise<void>): void {
    this.#preparations.push(prepare);
  }

  async render(isWithheld: (definition: MetricDefinition) => boolean = () => false): Promise<string> {
    const registry = (this.#registry ??= this.#createRegistry());
    for (const collector of this.#collectors.splice(0))
      registry.registerMetric(collector as Prometheus.Metric);
    await Promise.all(this.#preparations.map((prepare) => prepare()));
    const withheld = new Set(this.#definitions.filter(isWithheld).map(({ name }) => name));
    const shown = registry.getMetricsAsArray().filter(({ name }) => !withheld.has(name));
    const texts = await Promise.all(shown.map(({ name }) => registry.getSingleMetricAsString(name)));
    return `${texts.join('\n\n')}\n`;
  }

  #add(definition: MetricDefinition, type: string, values: () => readonly object[]): void {
    const { name, help } = definition;
    this.#definitions.push(definition);
    this.#collectors.push({ name, get: () => ({ name, help, type, values: values() }) });
  }

  #createRegistry(): Prometheus.Registry {
    const { Registry, collectDefaultMetrics } = load('prom-client') as typeof Prometheus;
    const register = new Registry();
    collectDefaultMetrics({ register, eventLoopMonitoringPrecision: EVENT_LOOP_RESOLUTION_MS });
    // These gauges are named like counters, which Prometheus's linter refuses.
    for (const kind of ['handles', 'requests', 'resources'])
      register.removeSingleMetric(`nodejs_active_${kind}_total`);
    return register;
  }
}

export function createNodeMetrics(): Metrics {
  return new NodeMetrics();
}
