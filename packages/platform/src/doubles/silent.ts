import type { Logger } from '../logger.ts';
import type { Metrics } from '../metrics.ts';

const ignore = (): void => undefined;

export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  child: () => silentLogger,
};

export const silentMetrics: Metrics = {
  gauge: ignore,
  counter: ignore,
  histogram: () => () => ({ observe: ignore }),
  beforeRender: ignore,
  render: () => Promise.resolve(''),
};
