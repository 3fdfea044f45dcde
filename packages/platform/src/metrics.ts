export type Labels = Readonly<Record<string, string | number>>;

export interface Sample {
  readonly labels: Labels;
  readonly value: number;
}

export interface MetricDefinition {
  readonly name: string;
  readonly help: string;
  readonly labelNames?: readonly string[];
}

export interface Histogram {
  observe(value: number): void;
}

/** Gauges and counters are read at each scrape, so that the data path only adds to plain numbers. */
export interface Metrics {
  gauge(definition: MetricDefinition, read: () => number | readonly Sample[]): void;
  counter(definition: MetricDefinition, read: () => number | readonly Sample[]): void;
  /** Returns a function that gives the series for some labels. Keep the series: looking it up is slow. */
  histogram(definition: MetricDefinition, buckets: readonly number[]): (labels: Labels) => Histogram;
  /** For a figure that has to be fetched: each scrape awaits `prepare`, which must end soon and not reject. */
  beforeRender(prepare: () => Promise<void>): void;
  /** Prometheus's text format, without the metrics that `isWithheld` picks. */
  render(isWithheld?: (definition: MetricDefinition) => boolean): Promise<string>;
}
