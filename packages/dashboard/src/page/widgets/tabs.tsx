import type { ComponentChildren, VNode } from 'preact';

interface TabsProps<Name extends string> {
  readonly names: readonly Name[];
  readonly selected: Name;
  readonly onSelect: (name: Name) => void;
  readonly children: ComponentChildren;
}

/** The list is one stop of the Tab key; the arrows, Home and End move within it. */
export function Tabs<Name extends string>({ names, selected, onSelect, children }: TabsProps<Name>): VNode {
  function onKeyDown(event: KeyboardEvent) {
    const index = names.indexOf(selected);
    const targets: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
    const target = targets[event.key];
    const name = target === undefined ? undefined : names.at(target % names.length);
    if (name === undefined) return;
    event.preventDefault();
    onSelect(name);
    document.getElementById(`tab-${name}`)?.focus();
  }

  return (
    <section class="card" id="details" aria-label="Details">
      <div role="tablist" onKeyDown={onKeyDown}>
        {names.map((name) => (
          <button
            key={name}
            id={`tab-${name}`}
            role="tab"
            aria-selected={name === selected}
            tabIndex={name === selected ? 0 : -1}
            onClick={() => onSelect(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={`tab-${selected}`}>
        {children}
      </div>
    </section>
  );
}
