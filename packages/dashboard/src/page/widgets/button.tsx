import type { ComponentChildren, VNode } from 'preact';

export interface ButtonProps {
  readonly children: ComponentChildren;
  readonly onPress: (event: MouseEvent) => void;
  readonly isEnabled?: boolean;
  /** The full name, where the text alone is ambiguous. */
  readonly label?: string;
  readonly hint?: string | undefined;
}

/** `disabled` would take the keyboard's focus away from a button that has just done its work. */
export function Button({ children, onPress, isEnabled = true, label, hint }: ButtonProps): VNode {
  return (
    <button
      type="button"
      aria-disabled={!isEnabled}
      aria-label={label}
      title={hint}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      onClick={isEnabled ? onPress : undefined}
    >
      {children}
    </button>
  );
}
