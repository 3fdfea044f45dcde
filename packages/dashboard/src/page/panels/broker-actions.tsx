import type { VNode } from 'preact';
import type { BrokerAction, BrokerView } from '../../messages.ts';
import { capitalize } from '../format.ts';
import type { Perform } from '../live/perform.ts';
import { ActionButton } from '../widgets/action-button.tsx';

const HINTS: Record<BrokerAction, string> = {
  kill: 'End the process at once, as kill -9 does',
  stop: 'Shut down after moving its leadership away',
  pause: 'Freeze the process; its connections stay open',
  resume: 'Let the frozen process run again',
  isolate: 'Cut it off from the rest of the cluster',
  reconnect: 'End its isolation',
  restart: 'Start it again with the same data',
};

export function BrokerActions({ broker, perform }: { broker: BrokerView; perform: Perform }): VNode {
  const { id, actions } = broker;
  // An action and its undoing share a button, so that the keyboard's focus stays where it is.
  const shown: BrokerAction[] = [
    'kill',
    'stop',
    actions.includes('resume') ? 'resume' : 'pause',
    actions.includes('reconnect') ? 'reconnect' : 'isolate',
    'restart',
  ];
  return (
    <div class="row actions">
      {shown.map((action, place) => {
        const label = `${capitalize(action)} broker ${id}`;
        return (
          <ActionButton
            key={place}
            label={label}
            hint={HINTS[action]}
            isEnabled={actions.includes(action)}
            run={() => perform(label, 'act', { action, brokerId: id })}
          >
            {capitalize(action)}
          </ActionButton>
        );
      })}
    </div>
  );
}
