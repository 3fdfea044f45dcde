import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Failover, FailoverStep } from '../../messages.ts';
import { formatMs, formatTime } from '../format.ts';

const STATUS_TEXT = {
  observed: 'observed',
  pending: 'waiting…',
  'not-observed': 'not observed',
  'not-needed': 'not needed',
};

const titleOf = ({ startedAtMs, brokerId, wasController }: Failover) =>
  `${formatTime(startedAtMs)} · broker ${brokerId}${wasController ? ', the controller' : ''}`;

export function Timeline({ failovers, nowMs }: { failovers: readonly Failover[]; nowMs: number }): VNode {
  const [newest] = failovers;
  // A choice from the history lasts until the next failover.
  const [choice, setChoice] = useState<{ id: number; newestId: number }>();
  const chosenId = choice?.newestId === newest?.id ? choice?.id : undefined;
  const shown = failovers.find(({ id }) => id === chosenId) ?? newest;
  return (
    <section class="card stack timeline" aria-label="Failover timeline">
      <div class="row title">
        <h2>Failover timeline</h2>
        {newest && (
          <select
            class="push"
            aria-label="Failover"
            value={shown?.id}
            onChange={(event) => setChoice({ id: Number(event.currentTarget.value), newestId: newest.id })}
          >
            {failovers.map((failover) => (
              <option key={failover.id} value={failover.id}>
                {titleOf(failover)}
              </option>
            ))}
          </select>
        )}
      </div>
      {shown ? (
        <Steps failover={shown} nowMs={nowMs} />
      ) : (
        <p class="empty">
          No failover yet.
          <br />
          When a broker goes, each step of the recovery is timed here.
        </p>
      )}
    </section>
  );
}

function Steps({ failover, nowMs }: { failover: Failover; nowMs: number }): VNode {
  const { steps, origin, isComplete, startedAtMs } = failover;
  const spanMs = Math.max(1, ...steps.map(({ elapsedMs }) => elapsedMs ?? 0));
  return (
    <>
      <ol class="steps">
        {steps.map((step) => (
          <Step key={step.name} step={step} spanMs={spanMs} />
        ))}
      </ol>
      <small class="row">
        <span class="muted">At 0 ms {origin}.</span>
        {!isComplete && (
          <b class="push elapsed">Under way for {formatMs(Math.max(0, nowMs - startedAtMs))}</b>
        )}
      </small>
    </>
  );
}

function Step({ step, spanMs }: { step: FailoverStep; spanMs: number }): VNode {
  const { label, detail, status, elapsedMs } = step;
  return (
    <li class={status}>
      <span>
        <b>{label}</b> <small class="muted">{detail}</small>
      </span>
      <span class="track" aria-hidden="true">
        {elapsedMs !== null && <span style={{ width: `${(100 * Math.max(0, elapsedMs)) / spanMs}%` }} />}
      </span>
      <span class="elapsed">{elapsedMs === null ? STATUS_TEXT[status] : formatMs(elapsedMs)}</span>
    </li>
  );
}
