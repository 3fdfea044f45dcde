import type { VNode } from 'preact';
import { conditionOfBroker } from '@odradek/observer';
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

export const RECONNECT_FIRST = 'Reconnect it first: a broker that is cut off can neither hand over nor join.';

function whyNot(action: BrokerAction, broker: BrokerView): string {
  const needsLinks = action === 'restart' || (action === 'stop' && broker.status !== 'down');
  return needsLinks && broker.actions.includes('reconnect')
    ? RECONNECT_FIRST
    : `Not while it is ${conditionOfBroker(broker)}.`;
}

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
    <div class="actions">
      {shown.map((action, place) => {
        const label = `${capitalize(action)} broker ${id}`;
        return (
          <ActionButton
            key={place}
            label={label}
            hint={actions.includes(action) ? HINTS[action] : whyNot(action, broker)}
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
