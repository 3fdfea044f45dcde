import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { FaultsView, FaultView } from '../../trace-messages.ts';
import { formatCount } from '../format.ts';
import type { Perform } from '../live/perform.ts';
import { ActionButton } from '../widgets/action-button.tsx';
import { Table } from '../widgets/table.tsx';
import { TextBox } from '../widgets/text-box.tsx';
import { FAULT_KINDS, toChange } from './fault-kinds.ts';
import { showRequests } from './requests.tsx';

export function Faults({ view: { count, faults }, perform }: { view: FaultsView; perform: Perform }): VNode {
  return (
    <>
      <NewFault perform={perform} />
      {count === 0 ? (
        <p class="empty">No fault is in force on a request, a link or a disk.</p>
      ) : (
        <Table label="Faults in force" columns={['Fault', 'Does', 'To', 'Has struck', 'End it']}>
          {faults.map((fault) => (
            <Fault key={`${fault.name} ${fault.target}`} fault={fault} perform={perform} />
          ))}
        </Table>
      )}
      <p class="muted">
        {count > faults.length && `These are the first ${faults.length} of ${formatCount(count)}. `}A fault on
        requests passes over the built-in load, and leaves this list once it has struck its count.{' '}
        <a href="#details" onClick={() => showRequests({ show: 'struck' })}>
          Show the requests that were struck
        </a>
      </p>
    </>
  );
}

function Fault({ fault, perform }: { fault: FaultView; perform: Perform }): VNode {
  const { id, name, target, hits, undo } = fault;
  const label = `Clear ${name.toLowerCase()}${id === null ? ` ${target}` : ''}`;
  return (
    <tr>
      <th scope="row">{name}</th>
      <td class="unbroken">{fault.effect}</td>
      <td class="prose">{target}</td>
      <td>
        {id !== null && (
          <a href="#details" onClick={() => showRequests({ fault: String(id) })}>
            {hits}
          </a>
        )}
      </td>
      <td>
        <ActionButton label={label} run={() => perform(label, 'changeFaults', undo)}>
          Clear
        </ActionButton>
      </td>
    </tr>
  );
}

function NewFault({ perform }: { perform: Perform }): VNode {
  const [kind, setKind] = useState(FAULT_KINDS[0]);
  const [typed, setTyped] = useState<Readonly<Record<string, string>>>({});
  return (
    <div class="row fields" role="group" aria-label="New fault">
      <label class="field">
        New fault
        <select onChange={(event) => setKind(FAULT_KINDS[event.currentTarget.selectedIndex] ?? kind)}>
          {FAULT_KINDS.map(({ label }) => (
            <option key={label}>{label}</option>
          ))}
        </select>
      </label>
      {kind.fields.map(({ name, initial = '', ...field }) => (
        <TextBox
          key={name}
          {...field}
          value={typed[name] ?? initial}
          onEdit={(value) => setTyped({ ...typed, [name]: value })}
        />
      ))}
      <ActionButton run={() => perform('Adding the fault', 'changeFaults', toChange(kind, typed))}>
        Add the fault
      </ActionButton>
    </div>
  );
}
