import type { VNode } from 'preact';
import { useId } from 'preact/hooks';

interface TextBoxProps {
  readonly label: string;
  readonly value: string;
  readonly placeholder?: string | undefined;
  readonly suggestions?: readonly string[] | undefined;
  readonly onEdit: (value: string) => void;
}

/** A box under its label. It takes any text, whatever it suggests. */
export function TextBox({ label, value, placeholder, suggestions = [], onEdit }: TextBoxProps): VNode {
  const listId = useId();
  return (
    <>
      <label class="field">
        {label}
        <input
          list={suggestions.length > 0 ? listId : undefined}
          placeholder={placeholder}
          spellcheck={false}
          value={value}
          onInput={(event) => onEdit(event.currentTarget.value)}
        />
      </label>
      <datalist id={listId}>
        {suggestions.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </>
  );
}
