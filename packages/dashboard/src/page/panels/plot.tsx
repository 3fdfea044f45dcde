import type { VNode } from 'preact';
import type { Failover } from '../../messages.ts';
import { formatCompact, UNKNOWN } from '../format.ts';
import { PLOT_SPAN_MS } from '../live/state.ts';
import {
  currentSample,
  percentAcross,
  roundUp,
  tracePath,
  type Reading,
  type Timed,
} from './plot-geometry.ts';

interface PlotProps<Sample> {
  readonly title: string;
  /** The first is drawn solid, the second dotted. */
  readonly series: readonly { readonly name: string; readonly read: Reading<Sample> }[];
  readonly samples: readonly Sample[];
  readonly failovers: readonly Failover[];
  readonly nowMs: number;
  /** Its key then gives no present value. */
  readonly isStopped?: boolean;
}

export function TimeAxis(): VNode {
  return (
    <small class="time-axis muted" aria-hidden="true">
      <span>{PLOT_SPAN_MS / 1000} s ago</span>
      <span>now</span>
    </small>
  );
}

export function Plot<Sample extends Timed>({
  title,
  series,
  nowMs,
  isStopped,
  ...all
}: PlotProps<Sample>): VNode {
  const fromMs = nowMs - PLOT_SPAN_MS;
  const samples = all.samples.filter(({ atMs }) => atMs >= fromMs);
  const failovers = all.failovers.filter(({ startedAtMs }) => startedAtMs >= fromMs);
  const peak = Math.max(0, ...series.flatMap(({ read }) => samples.map((sample) => read(sample) ?? 0)));
  const top = roundUp(peak);
  const latest = isStopped ? undefined : currentSample(samples, nowMs);
  return (
    <figure class="plot">
      <figcaption class="row">
        <b>{title}</b>
        {series.map(({ name, read }, index) => {
          const value = latest ? read(latest) : null;
          return (
            <span key={name} class={`key series-${index}`}>
              {name} {value === null ? UNKNOWN : formatCompact(value)}
            </span>
          );
        })}
        {failovers.length > 0 && <span class="marker-key push muted">failover</span>}
      </figcaption>
      <div class="axis" aria-hidden="true">
        <span>{formatCompact(top)}</span>
        <span>0</span>
      </div>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}, at most ${formatCompact(peak)} in the last minute`}
      >
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        {failovers.map(({ id, startedAtMs }) => (
          <path key={id} class="marker" d={`M${percentAcross(startedAtMs, nowMs)} 0V100`} />
        ))}
        {series.map(({ name, read }, index) => (
          <path key={name} class={`trace series-${index}`} d={tracePath(samples, read, top, nowMs)} />
        ))}
      </svg>
    </figure>
  );
}
