import type { VNode } from 'preact';
import type { ClusterView, Failover, LoadSample } from '../../messages.ts';
import { formatCount } from '../format.ts';
import type { Perform } from '../live/perform.ts';
import { PLOT_SPAN_MS } from '../live/state.ts';
import { ActionButton } from '../widgets/action-button.tsx';
import { Badge } from '../widgets/badge.tsx';
import { Alarm, Figure } from '../widgets/figure.tsx';
import { Plot } from './plot.tsx';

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
          This dashboard is read-only. It writes nothing, so it measures no throughput or latency.
        </p>
      </section>
    );
  }
  const fromMs = nowMs - PLOT_SPAN_MS;
  const plotted = {
    samples: samples.filter(({ atMs }) => atMs >= fromMs),
    failovers: failovers.filter(({ startedAtMs }) => startedAtMs >= fromMs),
    nowMs,
  };
  const verb = load.isRunning ? 'Stop' : 'Start';
  return (
    <section class="card stack load" aria-label="Load">
      <div class="row">
        <h2>Load</h2>
        <span class="muted">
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
      {load.isRunning || plotted.samples.length > 0 ? (
        <>
          <Plot title="Records per second" series={THROUGHPUT} {...plotted} />
          <Plot title="Latency in ms" series={LATENCY} {...plotted} />
          <small class="time-axis muted" aria-hidden="true">
            <span>{PLOT_SPAN_MS / 1000} s ago</span>
            <span>now</span>
          </small>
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
