import type { VNode } from 'preact';
import type { ClusterView, Failover, LoadSample } from '../../messages.ts';
import { formatCount } from '../format.ts';
import type { Perform } from '../live/perform.ts';
import { PLOT_SPAN_MS } from '../live/state.ts';
import { ActionButton } from '../widgets/action-button.tsx';
import { Badge } from '../widgets/badge.tsx';
import { Alarm, Figure } from '../widgets/figure.tsx';
import { Plot, TimeAxis } from './plot.tsx';

const THROUGHPUT = [{ name: 'acknowledged', read: (sample: LoadSample) => sample.recordsPerSecond }];
const LATENCY = [
  { name: 'median', read: (sample: LoadSample) => sample.medianLatencyMs },
  { name: 'slowest', read: (sample: LoadSample) => sample.maxLatencyMs },
];

interface LoadPanelProps {
  readonly cluster: ClusterView;
  readonly samples: readonly LoadSample[];
  readonly failovers: readonly Failover[];
  readonly perform: Perform;
}

export function LoadPanel({ cluster: { load, nowMs }, samples, failovers, perform }: LoadPanelProps): VNode {
  if (!load) {
    return (
      <section class="card stack" aria-label="Load">
        <h2>Load</h2>
        <p class="empty">
          This dashboard is read-only. Start it with <code>--allow-load</code> to measure throughput and
          latency.
        </p>
      </section>
    );
  }
  const plotted = { samples, failovers, nowMs, isStopped: !load.isRunning };
  const hasSamples = samples.some(({ atMs }) => atMs >= nowMs - PLOT_SPAN_MS);
  const verb = load.isRunning ? 'Stop' : 'Start';
  return (
    <section class="card stack load" aria-label="Load">
      <div class="row title">
        <h2>Load</h2>
        <span class="muted line">
          {load.isRunning ? `writing to ${load.topic} and reading it back` : 'not running'}
        </span>
        <span class="push">
          <ActionButton run={() => perform(`${verb} the load`, 'load', { isRunning: !load.isRunning })}>
            {verb} the load
          </ActionButton>
        </span>
      </div>
      <dl class="figures">
        <Figure name="Acknowledged">{formatCount(load.acknowledged)}</Figure>
        <Figure name="Read">{formatCount(load.read)}</Figure>
        <Figure name="Lost">
          <Alarm count={load.lost} tone="bad" />
        </Figure>
        <Figure name="Duplicated">
          <Alarm count={load.duplicated} tone="warn" />
        </Figure>
      </dl>
      {load.isRunning || hasSamples ? (
        <>
          <Plot title="Records per second" series={THROUGHPUT} {...plotted} />
          <Plot title="Latency in ms" series={LATENCY} {...plotted} />
          <TimeAxis />
        </>
      ) : (
        <p class="empty">Start the load to plot throughput and latency, and to count every record.</p>
      )}
      {load.problem && (
        <small>
          <Badge tone="warn">Retrying</Badge> {load.problem}
        </small>
      )}
    </section>
  );
}
